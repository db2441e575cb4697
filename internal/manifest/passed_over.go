package manifest

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

// A resource whose manifest is passed over looks as if it had been deleted from the files. So a
// file is passed over only if it is clearly another tool's, and a manifest with a typo stays an error.

// PassedOver is a file that gave no manifest.
type PassedOver struct {
	File string
	// Why completes a sentence that starts with the file's name.
	Why string
	// MayHideManifests says that it looks like an accident, after which nothing should be pruned.
	MayHideManifests bool

	unread bool
}

// passOver returns why a file is passed over, or nil if its documents are to be manifests.
func passOver(file yamlfile.File) *PassedOver {
	passed := &PassedOver{File: file.Name, unread: file.Unread}
	info, err := os.Stat(file.Name)
	switch {
	case file.Unread && strings.HasPrefix(filepath.Base(file.Name), "."):
		passed.Why = "is hidden"
	case file.Unread && yamlfile.IsEmptyFolder(file.Name): // Git leaves one for a submodule that was not checked out.
		passed.Why, passed.MayHideManifests = "is an empty folder", true
	case file.Unread && (err != nil || info.IsDir()):
		passed.Why, passed.MayHideManifests = "is a link that is not followed", true
	case file.Unread:
		passed.Why = "does not end in .yaml, .yml or .json"
	case len(file.Documents) == 0 && err == nil && info.Mode().IsRegular() && hasComment(file.Name):
		passed.Why = "has only comments"
	case len(itemsOf(file.Documents)) == 0: // That is what a generator leaves when it fails.
		passed.Why, passed.MayHideManifests = "is empty", true
	case file.InFolder && !slices.ContainsFunc(itemsOf(file.Documents), mayBeManifest):
		passed.Why = "is another tool's file"
	default:
		return nil
	}
	return passed
}

func hasComment(file string) bool {
	content, _ := os.ReadFile(file) //nolint:gosec // The user names the file, and it has just been read.
	return slices.Contains(content, '#')
}

// itemsOf puts the items of each list in its place.
func itemsOf(documents []yamlfile.Node) (items []yamlfile.Node) {
	for _, document := range documents {
		if list, err := document.List(); err == nil {
			items = append(items, list...)
		} else {
			items = append(items, document)
		}
	}
	return items
}

// commonKeys are fields of clusters that other tools' files have too.
var commonKeys = []string{"name", "kind", "version", "description", "labels", "annotations", "status", "state"}

// mayBeManifest is false only for a mapping that has a key which no resource has, and nothing that suggests a resource.
func mayBeManifest(n yamlfile.Node) bool {
	entries, _ := n.Entries()
	foreign := false
	for _, entry := range entries {
		has := func(c *resource.Collection) bool { return Field(c.Descriptor(), entry.Key) != nil }
		text, _ := entry.Text()
		if resemblesName(text) || (has(resource.Clusters) || has(resource.NodePools)) && !slices.Contains(commonKeys, entry.Key) {
			return true
		}
		foreign = foreign || !slices.ContainsFunc(resource.Collections, has)
	}
	return !foreign || wrapsManifest(n)
}

// resemblesName reports whether text has the form of a resource's name, allowing for a typo.
func resemblesName(text string) bool {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "/"), "/")
	return rest != "" && slices.ContainsFunc(resource.Collections, func(c *resource.Collection) bool {
		return problem.Nearest(first, []string{c.Segment}) != ""
	})
}

// wrapsManifest reports whether there is a manifest at any depth, as in the answer to a list.
func wrapsManifest(n yamlfile.Node) bool {
	if items, err := n.List(); err == nil {
		return slices.ContainsFunc(items, wrapsManifest)
	}
	entries, _ := n.Entries()
	return slices.ContainsFunc(entries, func(entry yamlfile.Entry) bool {
		text, _ := entry.Text()
		return entry.Key == "name" && resource.CollectionOf(resource.Name(text)) != nil || wrapsManifest(entry.Node)
	})
}

// maxSearchedBytes is how much of a file that was not read is searched for names.
const maxSearchedBytes = 32 << 20

var nameLine = regexp.MustCompile(`name["']?\s*:\s*["']?([a-z]+/[a-zA-Z0-9/-]+)`)

// Names returns the resources whose manifests seem to be in a file that was not read, such as web.yaml.txt, or in a hidden folder.
func (p PassedOver) Names() (names []resource.Name, _ error) {
	if !p.unread {
		return nil, nil
	}
	err := filepath.WalkDir(p.File, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		found, err := namesIn(path)
		names = append(names, found...)
		return err
	})
	return names, err
}

func namesIn(path string) (names []resource.Name, _ error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.EqualFold(filepath.Ext(path), ".md") {
		return nil, nil
	}
	file, err := os.Open(path) //nolint:gosec // It is in a folder that the user names.
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Notepad both adds .txt to a name and offers UTF-16.
	content, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxSearchedBytes), unicode.BOMOverride(transform.Nop)))
	for _, match := range nameLine.FindAllSubmatch(content, -1) {
		names = append(names, resource.Name(match[1]))
	}
	return names, err
}
