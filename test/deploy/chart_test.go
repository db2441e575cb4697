package deploy

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
)

const (
	chart       = "deploy/helm/fleetgate"
	leastValues = "image.repository=fleetgate,image.tag=test,database.secretName=db,tokens.secretName=tokens,admins={group:platform}"
)

type probe struct {
	HTTPGet struct{ Path, Port, Scheme string } `yaml:"httpGet"`
}

type podContainer struct {
	Name  string
	Args  []string
	Env   []struct{ Name string }
	Ports []struct {
		Name   string
		Number string `yaml:"containerPort"`
	}
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Startup   probe `yaml:"startupProbe"`
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
}

// render returns the chart's containers by name.
func render(t *testing.T, values string) map[string]podContainer {
	t.Helper()
	output(t, tool(t, "helm", "lint", "--strict", chart, "--set", values))
	decoder := yaml.NewDecoder(strings.NewReader(output(t, tool(t, "helm", "template", "test", chart, "--set", values))))
	containers := map[string]podContainer{}
	for {
		var object struct {
			Spec struct {
				Template struct {
					Spec struct{ Containers []podContainer }
				}
			}
		}
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return containers
		}
		require.NoError(t, err)
		for _, each := range object.Spec.Template.Spec.Containers {
			containers[each.Name] = each
		}
	}
}

func (p podContainer) local(database string, secrets map[string]string) *container {
	c := &container{args: p.Args, env: []string{p.Env[0].Name + "=" + database}}
	for _, mount := range p.Mounts {
		c.mounts = append(c.mounts, mount.Path, secrets[mount.Name])
	}
	return c
}

// secretsFor makes a folder for each Secret, with the server's certificate for TLS.
func secretsFor(t *testing.T, server *httptest.Server) map[string]string {
	t.Helper()
	secrets := map[string]string{"tokens": t.TempDir(), "credentials": t.TempDir(), "tls": t.TempDir()}
	output(t, tool(t, "sh", "deploy/compose/new-token", secrets["tokens"]))
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	write(t, secrets["tls"], "tls.key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	write(t, secrets["tls"], "tls.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	return secrets
}

func TestChartsContainersStartAndPassTheirProbes(t *testing.T) {
	t.Parallel()
	issuer, certified := httptest.NewServer(http.NotFoundHandler()), httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(certified.Close)
	t.Cleanup(issuer.Close)
	oidc := ",oidc.audience=fleetgate,oidc.issuer=" + issuer.URL
	for name, more := range map[string]string{
		"least":      "",
		"only OIDC":  oidc + ",tokens.secretName=",
		"everything": oidc + ",tls.secretName=tls,credentials.secretName=clouds,podMonitor.enabled=true,extraArgs={--event-retention=30d}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			containers := render(t, leastValues+more)
			require.Len(t, containers, 3)
			database, secrets := pgtest.Database(t), secretsFor(t, certified)
			output(t, containers["migrate"].local(database, secrets).command(t))

			for _, pod := range []podContainer{containers["api"], containers["worker"]} {
				c := pod.local(database, secrets)
				c.start(t)
				ports := map[string]string{}
				for _, port := range pod.Ports {
					require.Contains(t, c.addresses, port.Number, "%s does not listen on its port %s", pod.Name, port.Name)
					ports[port.Name] = c.addresses[port.Number]
				}
				for _, each := range []probe{pod.Startup, pod.Liveness, pod.Readiness} {
					await(t, certified.Client(), each.HTTPGet.Scheme+"://"+ports[each.HTTPGet.Port]+each.HTTPGet.Path)
				}
				await(t, certified.Client(), "http://"+ports["metrics"]+"/metrics", "fleetgate_database_up 1")
			}
		})
	}
}

func TestChartNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"image.repository=":             "image.repository is required",
		"image.tag=":                    "image.tag is required",
		"database.secretName=":          "database.secretName is required",
		"tokens.secretName=":            "tokens.secretName or oidc.issuer is required",
		"admins=null":                   "admins is required",
		"oidc.issuer=https://127.0.0.1": "oidc.audience is required",
		"oidc.audience=fleetgate":       "oidc.issuer is required",
		"worker.concurrency=0":          "concurrency",
		"tls.secretNmae=tls":            "secretNmae",
	} {
		printed, err := tool(t, "helm", "template", "test", chart, "--set", leastValues, "--set", values).CombinedOutput()
		require.Error(t, err, values)
		assert.Contains(t, string(printed), want)
	}
}
