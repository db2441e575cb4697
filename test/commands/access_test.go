package commands_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func TestGrantAndRevoke(t *testing.T) {
	w := start(t)
	const tenant, expired = "user:tenant@example.com", `request.time < timestamp("2020-01-01T00:00:00Z")`
	w.run("iam grant projects/demo viewer", tenant, "--condition", expired).ok()
	w.run("iam grant projects/demo viewer", tenant, "--condition", "").fails()
	assert.Contains(t, w.run("projects get demo --token", tenant).fails(), "PERMISSION_DENIED")
	w.run("iam grant projects/demo viewer", tenant).ok()
	w.run("projects get demo --token", tenant+"\r\n").ok()

	var racing []*command
	for i := range 5 {
		racing = append(racing, w.run("iam grant projects/demo viewer", fmt.Sprint("group:g", i)))
	}
	for _, grant := range racing {
		grant.ok()
	}
	policy := w.run("iam get projects/demo").ok()
	assert.Equal(t, 5, strings.Count(policy, "group:g"))
	assert.Contains(t, policy, expired)

	assert.NotContains(t, w.run("iam revoke projects/demo viewer", tenant).ok(), tenant)
	assert.Contains(t, w.run("iam revoke projects/demo viewer", tenant).fails(), "no such grant")
	assert.Contains(t, w.run("iam grant root viewer", tenant).ok(), tenant)
}

func TestCreatedTokensAuthenticate(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{"absent": "", "flow": "[] # no newline", "UTF-16": "\xff\xfe[\x00]\x00"} {
		path := filepath.Join(t.TempDir(), "tokens.yaml")
		if content != "" {
			require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		}
		tokens := map[string]string{}
		for _, principal := range []string{"user:a", "serviceAccount:b"} {
			tokens[principal] = strings.TrimSpace(run(t, "tokens create --group 007 --append-to", path, principal).ok())
		}
		file, err := iam.OpenTokenFile(path, nil)
		require.NoError(t, err, name)
		for principal, token := range tokens {
			caller, err := file.Authenticate(t.Context(), token)
			require.NoError(t, err, name)
			assert.Equal(t, iam.Caller{Principal: principal, Groups: []string{"007"}}, caller)
			assert.NotContains(t, contentOf(t, path), token)
		}
	}
	assert.Contains(t, run(t, "tokens create group:a").fails(), "user:")
}

func TestAppendingNeverBreaksATokenFile(t *testing.T) {
	t.Parallel()
	path, onlyJSON := filepath.Join(t.TempDir(), "tokens.json"), `[{"principal": "user:a\/b", "sha256": "`+strings.Repeat("a", 64)+`"}]`
	require.NoError(t, os.WriteFile(path, []byte(onlyJSON), 0o600))
	assert.Contains(t, run(t, "tokens create user:c --append-to", path).fails(), "by hand")
	assert.Equal(t, onlyJSON, contentOf(t, path))
}

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestKubeconfig(t *testing.T) {
	w := start(t).withWeb()
	secret := simkit.MustParse(w.run("kubeconfig --as-secret --namespace ci -o json", web).ok())
	config, err := base64.StdEncoding.DecodeString(secret.Text("data.kubeconfig"))
	require.NoError(t, err)
	assert.YAMLEq(t, w.run("kubeconfig", web).ok(), string(config))
	assert.Equal(t, "ci", secret.Text("metadata.namespace"))

	file, link := filepath.Join(t.TempDir(), "new", "config"), filepath.Join(t.TempDir(), "link")
	w.run("kubeconfig --merge --kubeconfig", file, web).ok()
	assert.YAMLEq(t, string(config), contentOf(t, file))

	const mine = "# mine\ncurrent-context: home\nextra: 007\nusers: null\nclusters:\n  - name: home\n"
	require.NoError(t, os.WriteFile(file, []byte(mine+"  - name: fleetgate_demo_web\n    stale: true\n"), 0o600))
	require.NoError(t, os.Chmod(file, 0o644))
	require.NoError(t, os.Symlink(file, link))
	w.run("kubeconfig --merge --kubeconfig", link, web).ok()
	merged := contentOf(t, file)
	for _, kept := range []string{"# mine\n", "current-context: home\n", "extra: 007\n", "- name: home\n", "server: https://", "exec:"} {
		assert.Contains(t, merged, kept)
	}
	assert.NotContains(t, merged, "stale")
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	w.run("kubeconfig --merge --kubeconfig", file, web).ok()
	assert.Equal(t, merged, contentOf(t, file))

	for _, broken := range []string{"clusters: [", "just text", "clusters: text", "a: 1\n---\nb: 2"} {
		require.NoError(t, os.WriteFile(file, []byte(broken), 0o600))
		assert.Contains(t, w.run("kubeconfig --merge --kubeconfig", file, web).fails(), file)
		assert.Equal(t, broken, contentOf(t, file))
	}
}

func TestMagnumsKubeconfigNeedsAdmin(t *testing.T) {
	w := start(t)
	const lab = "projects/research/clusters/lab"
	w.run("apply -f ../../examples/manifests/magnum.yaml").ok()
	assert.Contains(t, w.run("kubeconfig", lab).fails(), "admin")
	assert.Contains(t, w.run("kubeconfig --admin", lab).ok(), "client-key-data: ")
}

func TestTLS(t *testing.T) {
	w := start(t)
	front := httptest.NewUnstartedServer(w.proxy())
	front.EnableHTTP2 = true
	front.StartTLS()
	defer front.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))

	list := "projects list --server " + front.Listener.Addr().String()
	assert.Contains(t, run(t, list, "--server-ca", ca).ok(), "projects/demo")
	assert.Contains(t, run(t, list, "--tls").fails(), "certificate")
	assert.Contains(t, run(t, list, "--server-ca", ca, "--server-name", "other.test").fails(), "other.test")
}
