package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Building specgen does not fetch the modules that it reads, so a fresh clone lacks them.
func TestASourceNeedNotBeDownloadedYet(t *testing.T) {
	cache, err := exec.CommandContext(t.Context(), "go", "env", "GOMODCACHE").Output()
	require.NoError(t, err)
	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(strings.TrimSpace(string(cache)))+"/cache/download")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOFLAGS", "-modcacherw")

	// The module is small, and this test's own, so the real cache has it.
	_, err = source{Module: "go.yaml.in/yaml/v3", Discovery: "yaml.go"}.read(nil)
	require.ErrorContains(t, err, "invalid character", "the file is found, and is not JSON")
}
