package multicloud_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKubectlLoadsTheKubeconfig(t *testing.T) {
	if _, err := exec.LookPath("kubectl"); err != nil {
		t.Skip("kubectl is not installed")
	}
	eachKind(t, func(t *testing.T, kind string) {
		file := filepath.Join(t.TempDir(), "config")
		config := running(t, kind).Post(cluster+":generateKubeconfig", `{}`).OK().Text("kubeconfig")
		require.NoError(t, os.WriteFile(file, []byte(config), 0o600))
		view, err := exec.CommandContext(t.Context(), "kubectl", "config", "view", "--minify", "--kubeconfig", file).CombinedOutput()
		require.NoError(t, err, string(view))
		assert.Contains(t, string(view), "server: https://connectgateway.googleapis.com/")
	})
}
