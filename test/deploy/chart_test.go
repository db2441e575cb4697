package deploy

import (
	"cmp"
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
	twoIssuers  = "oidc.issuer=https://127.0.0.1,oidc.audience=a,oidc.issuers[0].issuer=https://127.0.0.1,oidc.issuers[0].audience=b"
)

type probe struct {
	HTTPGet struct{ Path, Port, Scheme string } `yaml:"httpGet"`
}

type podContainer struct {
	Name          string
	Args          []string
	RestartPolicy string `yaml:"restartPolicy"`
	Env           []struct {
		Name, Value string
		ValueFrom   struct {
			Secret struct{ Name, Key string } `yaml:"secretKeyRef"`
		} `yaml:"valueFrom"`
	}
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

type objectMeta struct {
	Name                string
	Labels, Annotations map[string]string
}

type podTemplate struct {
	Metadata objectMeta
	Spec     struct {
		ServiceAccount string         `yaml:"serviceAccountName"`
		Sidecars       []podContainer `yaml:"initContainers"`
		Containers     []podContainer
		Volumes        []struct {
			Name      string
			ConfigMap struct{ Name string } `yaml:"configMap"`
		}
	}
}

// release is what the chart renders.
type release struct {
	// pods is keyed by the name of the pod's one container.
	pods            map[string]podTemplate
	serviceAccounts map[string]objectMeta
	configMaps      map[string]map[string]string
}

func render(t *testing.T, values string) release {
	t.Helper()
	output(t, tool(t, "helm", "lint", "--strict", chart, "--set", values))
	decoder := yaml.NewDecoder(strings.NewReader(output(t, tool(t, "helm", "template", "test", chart, "--set", values))))
	r := release{map[string]podTemplate{}, map[string]objectMeta{}, map[string]map[string]string{}}
	for {
		var object struct {
			Kind     string
			Metadata objectMeta
			Data     map[string]string
			Spec     struct{ Template podTemplate }
		}
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			require.Len(t, r.pods, 3)
			return r
		}
		require.NoError(t, err)
		switch pod := object.Spec.Template; object.Kind {
		case "ServiceAccount":
			r.serviceAccounts[object.Metadata.Name] = object.Metadata
		case "ConfigMap":
			r.configMaps[object.Metadata.Name] = object.Data
		case "Deployment", "Job":
			require.Len(t, pod.Spec.Containers, 1)
			r.pods[pod.Spec.Containers[0].Name] = pod
		}
	}
}

func (r release) container(name string) podContainer { return r.pods[name].Spec.Containers[0] }

// writeConfigMaps adds a folder to volumes for each ConfigMap that the API mounts.
func (r release) writeConfigMaps(t *testing.T, volumes map[string]string) {
	t.Helper()
	for _, volume := range r.pods["api"].Spec.Volumes {
		for file, text := range r.configMaps[volume.ConfigMap.Name] {
			volumes[volume.Name] = cmp.Or(volumes[volume.Name], t.TempDir())
			write(t, volumes[volume.Name], file, []byte(text))
		}
	}
}

func (p podContainer) local(database string, secrets map[string]string) *container {
	c := &container{args: p.Args, env: []string{p.Env[0].Name + "=" + database}}
	for _, variable := range p.Env[1:] {
		c.env = append(c.env, variable.Name+"="+variable.Value)
	}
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
	secrets["webhooks"] = secrets["tokens"] // The script makes a key too.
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
	ci := ",oidc.issuers[0].audience={a,b},oidc.issuers[0].principalType=serviceAccount,oidc.issuers[0].prefix=ci," +
		"oidc.issuers[0].requiredClaims.protected=true,oidc.issuers[0].issuer=" + issuer.URL
	for name, more := range map[string]string{
		"least":                  "",
		"only OIDC":              oidc + ",tokens.secretName=",
		"only a list of issuers": ci + ",tokens.secretName=",
		"everything":             oidc + ci + ",oidc.consoleClientId=console,tls.secretName=tls,credentials.secretName=clouds,webhooks.secretName=hooks,webhooks.allow={127.0.0.0/8},podMonitor.enabled=true,extraArgs={--event-retention=30d}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rendered := render(t, leastValues+more)
			database, secrets := pgtest.Database(t), secretsFor(t, certified)
			rendered.writeConfigMaps(t, secrets)
			output(t, rendered.container("migrate").local(database, secrets).command(t))

			for _, pod := range []podContainer{rendered.container("api"), rendered.container("worker")} {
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
		"image.repository=":                        "image.repository is required",
		"image.tag=":                               "image.tag is required",
		"database.secretName=":                     "database.secretName is required",
		"tokens.secretName=":                       "tokens.secretName, oidc.issuer or oidc.issuers is required",
		"serviceAccount.create=false":              "serviceAccount.name is required",
		"sidecars[0].name=proxy":                   "image",
		"oidc.issuers[0].issuer=https://127.0.0.1": "audience",
		twoIssuers:                                 "oidc.issuers[0].prefix is required",
		"admins=null":                              "admins is required",
		"oidc.issuer=https://127.0.0.1":            "oidc.audience is required",
		"oidc.audience=fleetgate":                  "oidc.issuer is required",
		"worker.concurrency=0":                     "concurrency",
		"tls.secretNmae=tls":                       "secretNmae",
	} {
		printed, err := tool(t, "helm", "template", "test", chart, "--set", leastValues, "--set", values).CombinedOutput()
		require.Error(t, err, values)
		assert.Contains(t, string(printed), want)
	}
}
