package eks_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/ekssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const otherAccount = "999988887777"

func toEKS(r simkit.Request) bool { return r.Path != "/" }

func TestCredentialsOfAnotherAccountMakeNothingLookGone(t *testing.T) {
	w := newWorld(t)
	ours := w.Sim.EKS.NewUser(ekssim.Account, "fleetgate")
	w.useKeys(ours.INI("prod"))
	w.createWeb(`{"initialNodePools": {"extra": ` + poolWith(`{}`) + `}}`).Succeeds()

	w.useKeys(w.Sim.EKS.NewUser(otherAccount, "stranger").JSON())
	w.Sim.ClearRequests()
	w.Sync()
	assert.Regexp(t, otherAccount+".*"+ekssim.Account, w.condition(simAWS, "CredentialsFailing"))
	assert.Equal(t, "ACTIVE", w.Get(web).OK().Text("state"))
	assert.Equal(t, "ACTIVE", w.Get(extra).OK().Text("state"))
	w.Get(simAWS + ":discoverClusters").Refused("UPSTREAM_UNAVAILABLE")

	// Writes are accepted and wait. A delete must not take the other account's 404 for success.
	deletion, creation := w.Delete(web+"?force=true"), w.Post(clusters+"?clusterId=second", clusterWith(`{}`))
	deletion.Says(otherAccount)
	creation.Says(otherAccount)
	assert.Empty(t, w.Sim.Requests(toEKS))

	w.useKeys(ours.JSON())
	deletion.Succeeds()
	creation.Succeeds()
	assert.Equal(t, []string{"second"}, w.Sim.EKS.Clusters(ekssim.Region))
	assert.Empty(t, w.condition(simAWS, "CredentialsFailing"))
}

func TestAProxyThatChangesItsKeysMakesNothingLookGone(t *testing.T) {
	w := newWorld(t)
	simulator, err := url.Parse(w.Sim.URL)
	require.NoError(t, err)
	var changed atomic.Bool
	stranger := w.Sim.EKS.NewUser(otherAccount, "stranger")
	keys := aws.Credentials{AccessKeyID: stranger.AccessKeyID, SecretAccessKey: stranger.SecretAccessKey}
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		if r.SetURL(simulator); !changed.Load() {
			return
		}
		service := "eks"
		if r.In.URL.Path == "/" {
			service = "sts"
		}
		body, _ := io.ReadAll(r.In.Body)
		r.Out.Body = io.NopCloser(bytes.NewReader(body))
		assert.NoError(t, v4.NewSigner().SignHTTP(r.In.Context(), keys, r.Out, fmt.Sprintf("%x", sha256.Sum256(body)), service, ekssim.Region, time.Now()))
	}})
	t.Cleanup(proxy.Close)
	provider := w.Post("providers?providerId=proxied", overlay(string(w.Get(simAWS).JSON()), `{"aws": {"endpoint": "`+proxy.URL+`"}}`)).Name()
	w.createWeb(`{"provider": "` + provider + `"}`).Succeeds()
	w.AwaitSettled()

	changed.Store(true)
	deletion := w.Delete(web).Says(otherAccount)
	changed.Store(false)
	deletion.Succeeds()
	assert.Nil(t, w.Sim.EKS.Get(upstreamWeb))
}

func TestARoleIsAssumedWithAnotherAccountsKeys(t *testing.T) {
	w := newWorld(t)
	w.Sim.EKS.RequireSignature()
	w.useKeys(w.Sim.EKS.NewUser(otherAccount, "hub").JSON())
	w.Patch(simAWS, `{"aws": {"roleArn": "`+roles+`ops/fleetgate"}}`).OK()

	allow := w.Sim.EKS.Deny("sts:AssumeRole")
	creation := w.createWeb(`{}`)
	creation.Says("sts:AssumeRole")
	assert.Contains(t, w.condition(simAWS, "CredentialsFailing"), "sts:AssumeRole")
	allow()
	creation.Succeeds()
	assert.NotNil(t, w.Sim.EKS.Get(upstreamWeb))

	// The role's keys and their account are remembered.
	w.Sim.ClearRequests()
	w.refresh()
	assert.Empty(t, w.Sim.Requests(simkit.On("POST", "^/$")))
}

// This test sets the environment, and so runs alone. It leaves the SDK only its own files, and no metadata service to ask.
func TestAmbientCredentialsAreUsedOnlyWhenAskedFor(t *testing.T) {
	w := world{gatewaytest.Start(t, gatewaytest.Options{}), t}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	dir, machine := t.TempDir(), w.Sim.EKS.NewUser(ekssim.Account, "machine")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", unnamedHost(t))
	t.Setenv("AWS_ENDPOINT_URL_STS", "") // The line below unsets it, and this restores it.
	require.NoError(t, os.Unsetenv("AWS_ENDPOINT_URL_STS"))
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(dir, "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(dir, "none"))
	t.Setenv("AWS_ACCESS_KEY_ID", machine.AccessKeyID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", machine.SecretAccessKey)
	signers := func() []string {
		w.Sim.ClearRequests()
		w.Get(simAWS + ":queryVersions?kind=EKS&location=eu-west-1").OK()
		var keys []string
		for _, r := range w.Sim.Requests(toEKS) {
			_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
			key, _, _ := strings.Cut(scope, "/")
			keys = append(keys, key)
		}
		return slices.Compact(keys)
	}
	assert.Equal(t, []string{""}, signers(), "without credentials, calls are unsigned")

	filed := w.Sim.EKS.NewUser(ekssim.Account, "filed")
	w.useKeys(filed.JSON())
	assert.Equal(t, []string{filed.AccessKeyID}, signers())
	w.useKeys([]byte("[default]\nregion = eu-west-1\n"))
	w.Get(simAWS + ":queryVersions?kind=EKS&location=eu-west-1").Refused("UPSTREAM_UNAVAILABLE")

	w.Patch(simAWS, `{"credentials": {"ambient": true}}`).OK()
	assert.Equal(t, []string{machine.AccessKeyID}, signers())

	// Workload identity exchanges a token at the provider's endpoint.
	require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte("the-service-account-token"), 0o600))
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", filepath.Join(dir, "token"))
	t.Setenv("AWS_ROLE_ARN", roles+"pod")
	w.Patch(simAWS, `{"description": "in a pod"}`).OK()
	assert.NotContains(t, []string{"", machine.AccessKeyID}, signers()[0])
	assert.Contains(t, w.Sim.EKS.Actions(), "sts:AssumeRoleWithWebIdentity")

	// So is the role of a profile assumed there.
	profiles := "[default]\nrole_arn = " + roles + "profile\nsource_profile = keys\n" + string(machine.INI("profile keys"))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config"), []byte(profiles), 0o600))
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", "")
	w.Patch(simAWS, `{"description": "on a laptop"}`).OK()
	assert.NotContains(t, []string{"", machine.AccessKeyID}, signers()[0])
	assert.Contains(t, w.Sim.EKS.Actions(), "sts:AssumeRole")
}

// unnamedHost returns the URL of a server that no request may reach.
func unnamedHost(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s reached a host that no provider names", r.URL)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestARedirectTakesNoKeysElsewhere(t *testing.T) {
	w := newWorld(t)
	w.useKeys(w.Sim.EKS.NewUser(ekssim.Account, "fleetgate").JSON())
	elsewhere := unnamedHost(t)
	for id, passesSTS := range map[string]bool{"sts": false, "eks": true} {
		front := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
			if passesSTS && r.URL.Path == "/" {
				fmt.Fprintf(answer, `<GetCallerIdentityResponse><GetCallerIdentityResult><Account>%s</Account><Arn>%sx</Arn>
					</GetCallerIdentityResult></GetCallerIdentityResponse>`, ekssim.Account, roles)
				return
			}
			http.Redirect(answer, r, elsewhere+r.URL.Path, http.StatusTemporaryRedirect)
		}))
		defer front.Close()
		provider := w.Post("providers?providerId="+id, overlay(string(w.Get(simAWS).JSON()), `{"aws": {"endpoint": "`+front.URL+`"}}`)).Name()
		assert.Contains(t, w.Get(provider+":queryVersions?kind=EKS&location=eu-west-1").Refused("UPSTREAM_UNAVAILABLE").Text("error.message"), "307")
	}
}

func TestWhatAProviderMayBe(t *testing.T) {
	w := newWorld(t)
	const account = `"aws": {"accountId": "123456789012"}`
	for body, field := range map[string]string{
		`{` + account + `}`: "provider.regions",
		`{` + account + `, "regions": ["eu-west-1", "eu-west-1"]}`:                                       "provider.regions[1]",
		`{` + account + `, "regions": ["example.com/eu-west-1"]}`:                                        "provider.regions[0]",
		`{"aws": {"accountId": "1234-5678-9012"}, "regions": ["us-gov-west-1"]}`:                         "provider.aws.account_id",
		`{"aws": {"accountId": "999988887777", "roleArn": "` + roles + `x"}, "regions": ["cn-north-1"]}`: "provider.aws.role_arn",
		`{"gcp": {"project": "shop"}, "regions": ["eu-west-1"]}`:                                         "provider.regions",
	} {
		assert.Equal(t, []string{field}, w.Post("providers?validateOnly=true", body).Refused("INVALID_ARGUMENT").Fields(), body)
	}

	for body, field := range map[string]string{
		`{"aws": {"accountId": "999988887777"}}`:      "provider.aws.account_id",
		`{"aws": {"endpoint": "http://127.0.0.1:1"}}`: "provider.aws.endpoint",
		`{"gcp": {"project": "shop"}}`:                "provider.gcp",
	} {
		assert.Contains(t, w.Patch(simAWS, body).Refused("INVALID_ARGUMENT").Fields(), field, body)
	}
	w.Patch("providers/sim-gcp", `{`+account+`}`).Refused("INVALID_ARGUMENT")

	// A client that does not know the account keeps all of it. One that does can drop the role.
	w.Patch(simAWS, `{"aws": {"roleArn": "`+roles+`fleetgate"}}`).OK()
	kept := w.Patch(simAWS+"?updateMask=*", `{"description": "old client"}`).OK()
	assert.Equal(t, roles+"fleetgate", kept.Text("aws.roleArn"))
	dropped := w.Patch(simAWS+"?updateMask=*", `{`+account+`}`).OK()
	assert.False(t, dropped.Has("aws.roleArn"))
	assert.Equal(t, w.Sim.URL, dropped.Text("aws.endpoint"))
}

func TestClustersStayInsideTheProvidersRegions(t *testing.T) {
	w := newWorld(t)
	assert.Equal(t, []string{"cluster.location"}, w.createWeb(`{"location": "ap-south-1"}`).Refused("INVALID_ARGUMENT").Fields())
	require.NoError(t, w.Sim.EKS.Create(ekssim.ClusterName("ap-south-1", "far"), nil))
	const far = `{"provider": "providers/sim-aws", "kind": "EKS", "location": "ap-south-1", "upstreamId": "far"}`
	assert.Equal(t, []string{"location"}, w.Post(clusters+":import", far).Refused("INVALID_ARGUMENT").Fields())
	assert.Empty(t, w.Get(simAWS+":discoverClusters").OK().Objects("clusters"))

	w.Patch(simAWS, `{"regions": ["eu-west-1", "ap-south-1"]}`).OK()
	assert.Equal(t, []string{"ap-south-1"}, w.Get(simAWS+":discoverClusters").Column("clusters", "location"))
	w.Post(clusters+":import", far).Succeeds()
	assert.Contains(t, w.Patch(simAWS, `{"regions": ["eu-west-1"]}`).Refused("IN_USE").Text("error.message"), "ap-south-1")
	w.Patch(simAWS, `{"regions": ["ap-south-1"]}`).OK()
	w.Delete(clusters + "/far").Succeeds()
	w.Patch(simAWS, `{"regions": ["eu-west-1"]}`).OK()
}

func TestOneRegionThatFailsHidesNoOther(t *testing.T) {
	w := newWorld(t)
	w.createWeb(`{}`).Succeeds()
	w.editUpstream(upstreamWeb, "tags.seen", "yes")
	w.Sim.Inject(simkit.Fault{
		Match: func(r simkit.Request) bool { return r.Header.Get("X-Amz-Region-Set") == "us-east-1" }, Status: 403, Times: simkit.Always,
	})
	w.Sync()
	assert.Contains(t, w.condition(simAWS, "SyncIncomplete"), "us-east-1")
	assert.Empty(t, w.condition(simAWS, "CredentialsFailing"))
	assert.Equal(t, "yes", w.Get(web).OK().Text("status.observed.eks.tags.seen"))
}
