package fields_test

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A row of docs/fields.md says what became of some names.
type row struct {
	// places are patterns of the paths where one would look for the names, which are keys.
	places, names []string
	// targets are one path for each name, one for all, or none if the row has only words.
	targets []string
}

type page struct {
	rows []row
	// readOnly are the names in the section on fields that are only readable.
	readOnly []string
}

var code = regexp.MustCompile("`([^`]+)`")

func quoted(text string) (names []string) {
	for _, match := range code.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

func readPage(t *testing.T) page {
	text, err := os.ReadFile("../../docs/fields.md")
	require.NoError(t, err)
	tables, readOnly, found := strings.Cut(string(text), "## Only readable")
	require.True(t, found)
	p := page{readOnly: quoted(readOnly)}
	for line := range strings.Lines(tables) {
		if strings.HasPrefix(line, "| `") {
			cells := strings.Split(line, "|")
			r := row{places: quoted(cells[1]), names: quoted(cells[2]), targets: quoted(cells[3])}
			require.Contains(t, []int{0, 1, len(r.names)}, len(r.targets), line)
			for i, name := range r.names {
				r.names[i] = key(name)
			}
			p.rows = append(p.rows, r)
		}
	}
	return p
}

// lookUp returns the path that the page gives for a name in a place, or "" if it has only words.
func (p page) lookUp(place, name string) (target string, found bool) {
	name = key(name)
	isHere := func(pattern string) bool {
		matches, _ := path.Match(pattern, place)
		return matches
	}
	for _, r := range p.rows {
		switch i := slices.Index(r.names, name); {
		case i < 0 || !slices.ContainsFunc(r.places, isHere):
		case len(r.targets) == 0:
			return "", true
		default:
			return r.targets[min(i, len(r.targets)-1)], true
		}
	}
	return "", false
}
