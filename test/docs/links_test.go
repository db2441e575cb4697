package docs

import (
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/yuin/goldmark/ast"
)

func TestLinksResolve(t *testing.T) {
	t.Parallel()
	for _, page := range allPages(t) {
		assert.Empty(t, brokenLinks(t, page), page.name)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	t.Parallel()
	page := parsePage("docs/new.md", []byte("# A `b`, c\n# A b c\n"+
		"[.](#a-b-c) [.](#a-b-c-1) [.](running.md#tls) [.](../LICENSE) [.](https://example.com/x.md) `[.](code.md)`\n"+
		"[.](#a-b-c-2) [.](running.md#nothing) [.](absent.md) ![.](absent.png)"))
	assert.Equal(t, []string{"#a-b-c-2", "running.md#nothing", "absent.md", "absent.png"}, brokenLinks(t, page))
}

func brokenLinks(t *testing.T, p page) (broken []string) {
	for _, node := range nodes(p.document) {
		var link string
		switch node := node.(type) {
		case *ast.Link:
			link = string(node.Destination)
		case *ast.Image:
			link = string(node.Destination)
		default:
			continue
		}
		if !resolves(t, p, link) {
			broken = append(broken, link)
		}
	}
	return broken
}

func resolves(t *testing.T, p page, link string) bool {
	target, err := url.Parse(link)
	if err != nil || target.IsAbs() {
		return err == nil
	}
	if target.Path != "" {
		name := path.Join(path.Dir(p.name), target.Path)
		if _, err := os.Stat(filepath.Join(root, name)); err != nil || target.Fragment == "" {
			return err == nil
		}
		p = readPage(t, name)
	}
	return slices.Contains(p.anchors(), target.Fragment)
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

// anchors names the headings as GitHub does.
func (p page) anchors() (anchors []string) {
	seen := map[string]int{}
	for _, node := range nodes(p.document) {
		if node.Kind() != ast.KindHeading {
			continue
		}
		var title []byte
		for _, part := range nodes(node) {
			if text, ok := part.(*ast.Text); ok {
				title = append(title, text.Value(p.source)...)
			}
		}
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(title)), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}
