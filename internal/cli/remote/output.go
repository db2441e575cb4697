package remote

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

// format is the value of --output.
type format string

const (
	formatTable format = "table"
	formatJSON  format = "json"
	formatYAML  format = "yaml"
)

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(value string) error {
	if *f = format(value); *f != formatTable && *f != formatJSON && *f != formatYAML {
		return errors.New("must be table, json or yaml")
	}
	return nil
}

// table writes aligned, escaped cells under a header such as "NAME STATE".
func (t *terminal) table(header string, rows [][]string) error {
	_, err := io.WriteString(t, strings.Join(align(slices.Insert(rows, 0, strings.Fields(header))), "\n")+"\n")
	return err
}

// section writes a heading and indented rows, or nothing if there are none.
func (t *terminal) section(c color, heading string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	t.line(plain, "")
	t.line(c, "%s", heading)
	for _, line := range align(rows) {
		t.line(plain, "  %s", line)
	}
}

// align returns a line of escaped cells for each row.
func align(rows [][]string) []string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(escape(cell), "-")
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // A Builder never fails.
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}

// print writes a message as the REST API spells it: in JSON if that was asked for, else in YAML.
func (s *session) print(m proto.Message) error {
	data, err := protojson.Marshal(m)
	if err != nil {
		return err
	}
	return s.printJSON(data)
}

// printList writes messages as a table, or whole in JSON or YAML.
func printList[M proto.Message](s *session, messages []M, header string, row func(M) []string) error {
	if s.format != formatTable {
		return printAll(s, messages)
	}
	var rows [][]string
	for _, m := range messages {
		rows = append(rows, row(m))
	}
	return s.out.table(header, rows)
}

// printAll writes messages as one JSON array, or as YAML documents.
func printAll[M proto.Message](s *session, messages []M) error {
	items := make([][]byte, len(messages))
	for i, m := range messages {
		var err error
		if items[i], err = protojson.Marshal(m); err != nil {
			return err
		}
	}
	if s.format == formatJSON {
		return s.printJSON(fmt.Appendf(nil, "[%s]", bytes.Join(items, []byte(","))))
	}
	for _, item := range items {
		fmt.Fprintln(s.out, "---")
		if err := s.printJSON(item); err != nil {
			return err
		}
	}
	return nil
}

// printJSON is print for anything that is JSON already.
func (s *session) printJSON(data []byte) error {
	var text bytes.Buffer
	if err := json.Indent(&text, safeJSON(data), "", "  "); err != nil {
		return err
	}
	if s.format == formatJSON {
		_, err := fmt.Fprintln(s.out, &text)
		return err
	}
	var document yaml.Node // A node keeps the order of the fields.
	if err := yaml.Unmarshal(text.Bytes(), &document); err != nil {
		return err
	}
	if err := restyle(&document); err != nil {
		return err
	}
	encoded, err := encodeYAML(&document)
	if err != nil {
		return err
	}
	// YAML leaves bidirectional controls as they are. restyle kept them in double quotes, where JSON's escapes hold.
	lines := bytes.Split(encoded, []byte("\n"))
	for i, line := range lines {
		lines[i] = safeJSON(line)
	}
	_, err = s.out.Write(bytes.Join(lines, []byte("\n")))
	return err
}

func encodeYAML(document *yaml.Node) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(document), encoder.Close())
	return text.Bytes(), err
}

// safeJSON escapes the control characters that JSON allows in strings. data must be on one line.
func safeJSON(data []byte) []byte {
	return []byte(replaceControls(string(data), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
}

// restyle turns JSON's style into YAML's usual one, keeping the quotes that "no" or "1.30" need.
func restyle(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode && node.Tag == "!!str" {
		if escape(node.Value) != node.Value || yamlfile.NeedsQuotes(node.Value) {
			return nil
		}
		return node.Encode(node.Value)
	}
	node.Style = 0
	for _, child := range node.Content {
		if err := restyle(child); err != nil {
			return err
		}
	}
	return nil
}
