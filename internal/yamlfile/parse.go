package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Parse returns the documents in content, leaving out empty ones. The content
// is UTF-8, or UTF-16 with a byte-order mark. Errors call the file name.
func Parse(name string, content []byte) ([]Node, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i, line := range bytes.Split(content, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: is not UTF-8 text; save the file as UTF-8", name, i+1)
		}
	}
	values, isJSON := parseJSON(content)
	if !isJSON {
		if values, err = parseYAML(content); err != nil {
			return nil, syntaxError(name, content, err)
		}
	}
	var documents []Node
	for _, value := range values {
		if root := (Node{file: name}).child("", value); !root.IsNull() {
			documents = append(documents, root)
		}
	}
	return documents, nil
}

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError finds the line itself, as the first up to which the file fails in
// the same way. The parser names none, or the one where the enclosing block starts.
func syntaxError(name string, content []byte, cause error) error {
	lines := bytes.SplitAfter(content, []byte("\n"))
	sound := sort.Search(len(lines), func(i int) bool {
		_, err := parseYAML(bytes.Join(lines[:i+1], nil))
		return err != nil && err.Error() == cause.Error()
	})
	return fmt.Errorf("%s:%d: %s%s", name, sound+1, parserPrefix.ReplaceAllString(cause.Error(), ""), hint(content))
}

// slips are the causes of syntax errors that the parser's own words do not give away.
var slips = []struct {
	pattern *regexp.Regexp
	says    string
}{
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence"},
	{regexp.MustCompile(`(?m)^\s*?//`), "starts with //, and a comment starts with #"},
	{regexp.MustCompile(`(?m)(^ *|:)\x{a0}`), "has a no-break space"},
	{regexp.MustCompile(`(?m)^ *\t *[\w-]`), "is indented with a tab"},
}

func hint(content []byte) string {
	for _, slip := range slips {
		if at := slip.pattern.FindIndex(content); at != nil {
			return fmt.Sprintf(" (line %d %s)", 1+bytes.Count(content[:at[1]], []byte("\n")), slip.says)
		}
	}
	return ""
}

func parseYAML(content []byte) (values []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		values = append(values, document.Content...)
	}
}

// parseJSON exists because YAML's parser refuses some JSON: surrogate pairs,
// long keys, and one value after another.
func parseJSON(content []byte) (values []*yaml.Node, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	root := &yaml.Node{}
	open := []*yaml.Node{root}
	for line, offset := 1, int64(0); ; offset = decoder.InputOffset() {
		token, err := decoder.Token()
		if err != nil {
			return root.Content, errors.Is(err, io.EOF) && len(open) == 1
		}
		line += bytes.Count(content[offset:decoder.InputOffset()], []byte("\n"))
		parent, node := open[len(open)-1], &yaml.Node{Line: line, Kind: yaml.ScalarNode, Tag: "!!str", Value: fmt.Sprint(token)}
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			node.Kind, node.Tag, open = yaml.MappingNode, "!!map", append(open, node)
		case json.Delim('['):
			node.Kind, node.Tag, open = yaml.SequenceNode, "!!seq", append(open, node)
		case nil:
			node.Tag, node.Value = "!!null", "null"
		}
		parent.Content = append(parent.Content, node)
	}
}
