package docs

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const root = "../.."

var (
	shellLanguages = []string{"sh", "bash", "shell", "zsh", "console"}
	marker         = regexp.MustCompile(`(?s)^\s*<!--\s*(not run|given):(.*?)-->\s*$`)
)

// page is a Markdown file, named by its path from the repository's root.
type page struct {
	name     string
	source   []byte
	document ast.Node
}

func parsePage(name string, source []byte) page {
	return page{name, source, goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))}
}

func readPage(t *testing.T, name string) page {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(root, name))
	require.NoError(t, err)
	return parsePage(name, source)
}

func allPages(t *testing.T) []page {
	t.Helper()
	pages := []page{readPage(t, "README.md")}
	require.NoError(t, fs.WalkDir(os.DirFS(root), "docs", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".md") {
			pages = append(pages, readPage(t, name))
		}
		return err
	}))
	return pages
}

// nodes returns the nodes under a parent, in the order of the text.
func nodes(parent ast.Node) (all []ast.Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		all = append(append(all, child), nodes(child)...)
	}
	return all
}

// marker reads a comment such as <!-- not run: needs Docker -->.
func (p page) marker(node ast.Node) (kind, value string) {
	html, ok := node.(*ast.HTMLBlock)
	if !ok {
		return "", ""
	}
	comment := string(html.Lines().Value(p.source))
	if html.HasClosure() {
		comment += string(html.ClosureLine.Value(p.source))
	}
	if match := marker.FindStringSubmatch(comment); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

func (p page) isShell(node ast.Node) bool {
	code, ok := node.(*ast.FencedCodeBlock)
	return ok && slices.Contains(shellLanguages, string(code.Language(p.source))) && code.Lines().Len() > 0
}

// line is where a block's text starts.
func (p page) line(block ast.Node) int {
	return 1 + bytes.Count(p.source[:block.Lines().At(0).Start], []byte("\n"))
}

// commands returns what is to be run, in order.
func (p page) commands() (all []command, err error) {
	for _, node := range nodes(p.document) {
		kind, script := p.marker(node)
		before, _ := p.marker(node.PreviousSibling())
		switch {
		case kind == "not run" && (strings.TrimSpace(script) == "" || !p.isShell(node.NextSibling())):
			return nil, fmt.Errorf(`%s:%d: "not run" needs a reason, and a shell block after it`, p.name, p.line(node))
		case p.isShell(node) && before != "not run":
			script = string(node.Lines().Value(p.source))
		case kind != "given":
			continue
		}
		commands, err := parseCommands(p.name, p.line(node), script)
		if err != nil {
			return nil, err
		}
		all = append(all, commands...)
	}
	return all, nil
}
