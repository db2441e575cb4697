// Package yamlfile reads YAML that people write, strictly. Scalars keep their
// spelling, so 1.30, 007 and no stay text, and every error names the file, the
// line and the field.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// Node is a value in a file, with its aliases resolved.
type Node struct {
	file  string
	field string
	line  int
	value *yaml.Node // nil if null or absent
}

// Parse returns the documents in content, leaving out empty ones. The content
// is UTF-8, or UTF-16 with a byte-order mark. Errors call the file name.
func Parse(name string, content []byte) ([]Node, error) {
	var documents []Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, value := range document.Content {
			if root := (Node{file: name}).child("", value); root.value != nil {
				documents = append(documents, root)
			}
		}
	}
}

// Errorf returns an error about n that starts with its file, line and field.
func (n Node) Errorf(format string, args ...any) error {
	place := fmt.Sprintf("%s:%d", n.file, n.line)
	if n.field != "" {
		place += ": " + n.field
	}
	return fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
}

// Text returns a scalar as it was written. Null or absent is an error.
func (n Node) Text() (string, error) {
	switch {
	case n.value == nil:
		return "", n.Errorf("is required")
	case n.value.Kind != yaml.ScalarNode:
		return "", n.Errorf("must be a single value, not a list or a mapping")
	default:
		return n.value.Value, nil
	}
}

// List returns the items of a list. Null or absent is an empty list.
func (n Node) List() ([]Node, error) {
	if n.value == nil {
		return nil, nil
	}
	if n.value.Kind != yaml.SequenceNode {
		return nil, n.Errorf(`must be a list, with "- " before each item`)
	}
	items := make([]Node, len(n.value.Content))
	for i, item := range n.value.Content {
		items[i] = n.child(fmt.Sprintf("%s[%d]", n.field, i), item)
	}
	return items, nil
}

// Fields returns a Node for each of the known keys of a mapping, present or
// not, following merges (<<). Any other key, or one given twice, is an error.
func (n Node) Fields(known ...string) (map[string]Node, error) {
	fields := map[string]Node{}
	if err := n.collect(known, fields, map[*yaml.Node]bool{}); err != nil {
		return nil, err
	}
	for _, key := range known {
		if _, ok := fields[key]; !ok {
			fields[key] = Node{file: n.file, field: n.pathTo(key), line: n.line}
		}
	}
	return fields, nil
}

// collect adds n's keys to fields and then those that it merges in, so that the
// first to give a key wins. A mapping is visited once, since aliases can loop.
func (n Node) collect(known []string, fields map[string]Node, visited map[*yaml.Node]bool) error {
	if n.value == nil || n.value.Kind != yaml.MappingNode {
		return n.Errorf("must be a mapping with the keys %s", strings.Join(known, ", "))
	}
	if visited[n.value] {
		return nil
	}
	visited[n.value] = true

	var merged []Node
	lines := map[string]int{}
	for pair := range slices.Chunk(n.value.Content, 2) {
		key, value, at := resolve(pair[0]), pair[1], n.child(n.field, pair[0])
		if first, twice := lines[key.Value]; twice {
			return at.Errorf("the key %s is given twice, first on line %d", problem.Quote(key.Value), first)
		}
		lines[key.Value] = at.line
		_, given := fields[key.Value]
		switch {
		case key.ShortTag() == "!!merge":
			merged = n.mergeSources(value)
		case !slices.Contains(known, key.Value):
			return at.Errorf("unknown key %s; the keys are %s", problem.Quote(key.Value), strings.Join(known, ", "))
		case !given:
			fields[key.Value] = n.child(n.pathTo(key.Value), value)
		}
	}
	for _, source := range merged {
		if err := source.collect(known, fields, visited); err != nil {
			return err
		}
	}
	return nil
}

// mergeSources returns the one or several mappings that follow <<.
func (n Node) mergeSources(value *yaml.Node) []Node {
	if resolve(value).Kind != yaml.SequenceNode {
		return []Node{n.child(n.field, value)}
	}
	var sources []Node
	for _, each := range resolve(value).Content {
		sources = append(sources, n.child(n.field, each))
	}
	return sources
}

func (n Node) child(field string, value *yaml.Node) Node {
	child := Node{file: n.file, field: field, line: value.Line, value: resolve(value)}
	if child.value.ShortTag() == "!!null" {
		child.value = nil
	}
	return child
}

func (n Node) pathTo(key string) string {
	return strings.TrimPrefix(n.field+"."+key, ".")
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
