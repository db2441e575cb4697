// Package testfiles finds the files that tests of many packages read: the repository's
// examples, and the test data, such as recorded platform traffic, that is kept outside it.
package testfiles

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Example returns the text of examples/NAME.json.
func Example(tb testing.TB, name string) string {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join(moduleRoot(tb), "examples", name+".json"))
	require.NoError(tb, err)
	return string(text)
}

// moduleRoot searches upwards, since each test runs in its package's folder.
func moduleRoot(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	require.NoError(tb, err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		require.NotEqual(tb, dir, parent, "the test runs outside the module")
		dir = parent
	}
}

// DataDir returns the folder that FLEETGATE_TESTDATA names. It skips the test if there is none.
func DataDir(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv("FLEETGATE_TESTDATA")
	if dir == "" {
		tb.Skip("FLEETGATE_TESTDATA does not name the folder with the test data")
	}
	return dir
}

// ReadData returns the contents of a file in DataDir.
func ReadData(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(DataDir(tb), name))
	require.NoError(tb, err)
	return data
}

// GlobData returns the paths in DataDir that match pattern. It fails the test if none does.
func GlobData(tb testing.TB, pattern string) []string {
	tb.Helper()
	files, err := filepath.Glob(filepath.Join(DataDir(tb), pattern))
	require.NoError(tb, err)
	require.NotEmpty(tb, files, pattern)
	return files
}
