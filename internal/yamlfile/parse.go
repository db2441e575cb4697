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

// maxFileBytes holds about 2,000 clusters as gcloud describes them.
const maxFileBytes = 32 << 20

// Parse returns the documents in content, leaving out empty ones. The content
// is UTF-8, or UTF-16 with a byte-order mark. Errors call the file name.
func Parse(name string, content []byte) ([]Node, error) { return new(parser).parse(name, content) }

// parser reads files that share the limits on aliases, so that many small files cannot add up to gigabytes either.
type parser struct{ repeated size }

func (p *parser) parse(name string, content []byte) ([]Node, error) {
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s: is larger than %d MiB, which is the limit; split it", name, maxFileBytes>>20)
	}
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
		if err := p.check(name, values); err != nil {
			return nil, err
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

// check refuses what is valid YAML, but too large once expanded or probably not what its author sees.
func (p *parser) check(name string, documents []*yaml.Node) error {
	aliases := aliasCounter{file: name, repeated: p.repeated, anchors: map[*yaml.Node]size{}}
	for _, document := range documents {
		if err := checkInvisible(name, document, false); err != nil {
			return err
		}
		if _, err := aliases.measure(document); err != nil {
			return err
		}
	}
	p.repeated = aliases.repeated
	return nil
}

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError adds the line to a parser's error, which names none or the start of the
// enclosing block. It searches for the shortest part of the file that fails in the same way.
func syntaxError(name string, content []byte, cause error) error {
	lines := bytes.SplitAfter(content, []byte("\n"))
	goodLines := sort.Search(len(lines), func(i int) bool {
		_, err := parseYAML(bytes.Join(lines[:i+1], nil))
		return err != nil && err.Error() == cause.Error()
	})
	return fmt.Errorf("%s:%d: %s%s", name, goodLines+1, parserPrefix.ReplaceAllString(cause.Error(), ""), hint(content))
}

// commonMistakes are causes of syntax errors that the parser's messages do not name.
var commonMistakes = []struct {
	pattern *regexp.Regexp
	says    string
}{
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence"},
	{regexp.MustCompile(`(?m)^\s*?//`), "starts with //, and a comment starts with #"},
	{regexp.MustCompile(`(?m)^ *\t *[\w-]`), "is indented with a tab"},
}

// invisibleInSyntax finds an invisible character in indentation or after punctuation.
var invisibleInSyntax = regexp.MustCompile(`(?m)(^[ -]*|[:,"'\]}] *)` + invisibleClass)

// hint names the likely cause of a syntax error, or returns "".
func hint(content []byte) string {
	onLine := func(match []int, says string) string {
		return fmt.Sprintf(" (line %d %s)", 1+bytes.Count(content[:match[1]], []byte("\n")), says)
	}
	for _, mistake := range commonMistakes {
		if match := mistake.pattern.FindIndex(content); match != nil {
			return onLine(match, mistake.says)
		}
	}
	if match := invisibleInSyntax.FindIndex(content); match != nil {
		return onLine(match, "has "+describeInvisible(string(content[match[0]:match[1]])))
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
		default:
			if _, isString := token.(string); !isString {
				node.Tag = "" // A number or a boolean gets the type that YAML would give it.
			}
		}
		parent.Content = append(parent.Content, node)
	}
}
