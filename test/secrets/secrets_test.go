package secrets_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/fleetgate/fleetgate/internal/sim/magnumsim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const (
	zone     = "europe-west1-b"
	upstream = "projects/sim-project/locations/" + zone + "/clusters/"
	clusters = "projects/demo/clusters"
	// canary goes wherever the test chooses the secret.
	canary = "canary-of-the-test"
)

func failure(status int, message string) simkit.Fault {
	return simkit.Fault{Status: status, Message: message}
}

func (w *world) provider(id, account string, credentials []byte) string {
	w.writeCredentials(id, credentials)
	return w.see(w.Post("providers?providerId="+id, fmt.Sprintf(`{%s, "credentials": {"file": %q}, "allowedProjects": ["*"]}`, account, id))).Name()
}

func (w *world) gcpProvider(id string, credentials []byte) string {
	return w.provider(id, `"gcp": {"project": "sim-project", "endpoint": "`+w.Sim.URL+`"}`, credentials)
}

// signInAgain changes a provider, which makes the gateway forget its client and that client's tokens.
func (w *world) signInAgain(provider string) {
	w.Patch(provider, `{"description": "after `+w.Get(provider).OK().Text("etag")+`"}`).OK()
}

func (w *world) example(name, provider string) string {
	body := simkit.MustParse(testfiles.Example(w.t, name))
	body["provider"], body["deletionProtection"] = provider, false
	return string(body.JSON())
}

// troubledCreate makes a cluster after a refusal, a failed operation, an outage and a lost answer, and syncs it.
func (w *world) troubledCreate(id, body string) string {
	onWrite := func(fault simkit.Fault) {
		fault.Match = simkit.Writes
		w.Sim.Inject(fault)
	}
	for i, fault := range []simkit.Fault{failure(http.StatusBadRequest, "no"), {FailOperation: "no capacity"}} {
		onWrite(fault)
		failed := w.Post(fmt.Sprint(clusters, "?clusterId=", id, i), body).Fails("UPSTREAM_REFUSED")
		w.see(w.Delete(w.see(failed).Text("metadata.target") + "?force=true").Succeeds())
	}
	onWrite(failure(http.StatusServiceUnavailable, "later"))
	onWrite(simkit.Fault{LoseAnswer: true})
	name := w.see(w.Post(clusters+"?clusterId="+id, body).Succeeds()).Text("metadata.target")
	w.Sync()
	return name
}

func TestGoogleSecrets(t *testing.T) {
	w := start(t)
	w.Sim.Google.RequireToken()
	key := w.Sim.ServiceAccountJSON(t, "robot@example.com")
	w.plantKey("the service-account key", simkit.MustParse(key).Text("private_key"))
	w.plant("the subject token", canary)
	keyed, federated := w.gcpProvider("keyed", key), w.gcpProvider("federated", w.Sim.ExternalAccountJSON(t, canary))

	w.troubledCreate("attached", w.example("attached", federated))
	manifest := w.Get(federated + ":generateInstallManifest?location=us-west1&clusterId=shop&version=1.33").OK()
	require.Contains(t, string(manifest.JSON()), "gke-install")
	w.plant("the install manifest", "gke-install")
	w.see(w.Post(clusters+"?clusterId=metal", w.example("bare-metal", keyed)).Succeeds())

	web := w.troubledCreate("web", `{"provider": "`+keyed+`", "location": "`+zone+`", "gke": {}}`)
	require.NoError(t, w.Sim.GKE.Create(upstream+"theirs", simkit.Object{"initialNodeCount": 1}))
	for _, id := range []string{"web", "theirs"} {
		require.NoError(t, w.Sim.GKE.Edit(upstream+id, func(o simkit.Object) {
			o.Set("masterAuth.username", "admin")
			o.Set("masterAuth.password", "master-password")
			o.Set("masterAuth.clientKey", base64.StdEncoding.EncodeToString([]byte("master-client-key")))
		}))
	}
	w.plant("masterAuth", "master-password", "master-client-key")
	w.see(w.Get(keyed + ":discoverClusters?kind=GKE").OK())
	w.see(w.Post(clusters+":import", `{"provider": "`+keyed+`", "kind": "GKE", "location": "`+zone+`", "upstreamId": "theirs"}`).Succeeds())
	w.Sync()
	w.see(w.Patch(web, `{"gke": {"resourceLabels": {"team": "web"}}}`).Succeeds())
	w.see(w.Post(clusters+"/theirs:reconcile", `{"mode": "ACCEPT", "fields": ["*"]}`).Succeeds())
	w.see(w.Post(web+":generateKubeconfig", `{}`).OK())

	w.Sim.Google.Revoke("robot@example.com")
	w.Sync()
	w.see(w.Post(web+":generateKubeconfig", `{}`)).Refused("UPSTREAM_UNAVAILABLE")
	w.plant("an access token", w.Sim.Google.Tokens()...)
	w.nothingLeaked()
}

func TestOpenStackSecrets(t *testing.T) {
	w := start(t)
	const provider = "providers/sim-openstack"
	w.see(w.Post("projects/demo/clusterTemplates?clusterTemplateId=standard", w.example("magnum-template", provider)).Succeeds())
	web := w.troubledCreate("web", w.example("magnum", provider))

	var kubeconfig struct {
		Users []struct{ User map[string]string }
	}
	require.NoError(t, yaml.Unmarshal([]byte(w.Post(web+":generateKubeconfig", `{"admin": true}`).OK().Text("kubeconfig")), &kubeconfig))
	encoded := kubeconfig.Users[0].User["client-key-data"]
	key, err := base64.StdEncoding.DecodeString(encoded)
	require.NoError(t, err)
	w.plant("the kubeconfig's key", encoded)
	w.plantKey("the kubeconfig's key", string(key))

	w.plant("a Keystone token", w.Sim.Magnum.Tokens()...)
	w.Sim.Magnum.ExpireTokens()
	w.Sync()
	w.plant("a Keystone token", w.Sim.Magnum.Tokens()...)
	w.Sim.Magnum.SetPassword("another")
	w.Sim.Magnum.ExpireTokens()
	w.Sync()
	w.see(w.Post(web+":reconcile", `{"mode": "REFRESH"}`).Says("Keystone"))
	w.nothingLeaked()
}

// failsWith makes a provider on Google or OpenStack whose credentials do not work, and uses it.
func (w *world) failsWith(id string, google bool, credentials []byte) {
	var provider, collection, body string
	if google {
		provider, collection = w.gcpProvider(id, credentials), clusters+"?clusterId="
		body = w.example("gke", provider)
	} else {
		provider, collection = w.provider(id, `"openstack": {"cloud": "sim"}`, credentials), "projects/demo/clusterTemplates?clusterTemplateId="
		body = w.example("magnum-template", provider)
	}
	w.cannotSignIn(provider, collection+id, body)
}

// cannotSignIn has a create, a query and a sync fail for want of working credentials.
func (w *world) cannotSignIn(provider, create, body string) {
	op := w.Post(create, body).Name()
	w.see(w.Until(op, func(a *gatewaytest.Answer) bool { return a.Text("metadata.phase") == "WAITING" }))
	w.see(w.Get(provider + ":discoverClusters")).Refused("UPSTREAM_UNAVAILABLE")
	w.Sync()
	w.see(w.Post(op+":cancel", `{}`).OK())
}

func TestTokenEndpointsThatEchoTheRequest(t *testing.T) {
	// A 2xx takes the clients down another path, on which they cannot parse the answer.
	for _, status := range []int{http.StatusBadRequest, http.StatusInternalServerError, http.StatusCreated} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			w := start(t)
			var (
				mu         sync.Mutex
				heard      string
				assertions []string
			)
			echo := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
				body, _ := io.ReadAll(in.Body)
				mu.Lock()
				defer mu.Unlock()
				heard += string(body)
				if form, _ := url.ParseQuery(string(body)); form.Has("assertion") {
					assertions = append(assertions, form.Get("assertion"))
				}
				out.Header().Set("Content-Type", "application/json")
				out.WriteHeader(status)
				said := string(body)
				_, _ = out.Write(simkit.Object{"error": said, "error_description": said, "expires_in": said, "token": simkit.Object{"catalog": said}}.JSON())
			}))
			t.Cleanup(echo.Close)
			redirect := func(file []byte) []byte { return bytes.ReplaceAll(file, []byte(w.Sim.URL), []byte(echo.URL)) }
			w.failsWith("keyed", true, redirect(w.Sim.ServiceAccountJSON(t, "robot@example.com")))
			w.failsWith("federated", true, redirect(w.Sim.ExternalAccountJSON(t, canary)))
			w.failsWith("keystone", false, magnumsim.CloudsYAML(echo.URL))

			mu.Lock()
			assert.Contains(t, heard, canary)
			assert.Contains(t, heard, magnumsim.Password)
			signed := assertions
			mu.Unlock()
			w.plant("the subject token", canary)
			w.plant("a signed assertion", signed...)
			w.nothingLeaked()
		})
	}
}

func TestMalformedCredentialFiles(t *testing.T) {
	w := start(t)
	w.plant("a malformed file's content", canary)
	for i, file := range []string{
		canary,
		`{"type": "` + canary + `"}`,
		`{"type": "external_account", "client_secret": "` + canary + `"}`,
		`{"type": "service_account", "client_email": "a@example.com", "private_key": "` + canary + `", "token_uri": "` + w.Sim.URL + `/token"}`,
	} {
		w.failsWith(fmt.Sprint("google", i), true, []byte(file))
	}
	clouds := string(magnumsim.CloudsYAML(w.Sim.URL))
	for i, file := range []string{
		"clouds: " + canary,
		strings.Replace(clouds, magnumsim.Password, "*"+canary, 1),
		strings.Replace(clouds, "http://", "http://sim:"+canary+"%zz@", 1),
		strings.NewReplacer("http://", "http://sim:"+canary+"@", magnumsim.Password, "wrong").Replace(clouds),
		clouds + "    key: " + canary + "\n",
	} {
		w.failsWith(fmt.Sprint("openstack", i), false, []byte(file))
	}
	w.nothingLeaked()
}

func TestCallersTokens(t *testing.T) {
	w := start(t)
	const tenant, body = "user:tenant@example.com", `{"provider": "providers/sim-gcp", "location": "` + zone + `", "gke": {}}`
	w.plant("a caller's token", canary)
	w.see(w.With("Authorization", "Bearer "+canary).Post(clusters, body)).Refused("UNAUTHENTICATED")
	w.see(w.With("Authorization", canary).Post(clusters, body)).Refused("UNAUTHENTICATED")
	// A test token holds its groups, so this one is valid and holds the canary.
	caller := w.As(tenant, canary)
	w.see(caller.Post(clusters, body)).Refused("PERMISSION_DENIED")
	w.Grant("root", "admin", tenant, "")
	w.see(caller.Post(clusters, body).Succeeds())
	w.nothingLeaked()
}

func TestADatabaseThatCannotBeOpened(t *testing.T) {
	w := start(t)
	w.plant("a wrong database password", canary)
	database, err := url.Parse(w.DatabaseURL)
	require.NoError(t, err)
	database.User = url.UserPassword(database.User.Username(), canary)
	for _, bad := range []string{database.String(), database.String() + "&pool_max_conns=many", strings.Replace(database.String(), canary, canary+"%zz", 1)} {
		s, err := store.Open(t.Context(), bad, slog.New(slog.NewTextHandler(w.logs, nil)))
		if err == nil {
			_, err = s.Now(t.Context())
			s.Close()
		}
		require.Error(t, err)
		fmt.Fprintln(&w.answers, err)
	}
	w.nothingLeaked()
}
