package eks_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/ekssim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

const (
	simAWS   = "providers/sim-aws"
	clusters = "projects/demo/clusters"
	web      = clusters + "/web"
	extra    = web + "/nodePools/extra"
	roles    = "arn:aws:iam::123456789012:role/"
)

var (
	upstreamWeb   = ekssim.ClusterName(ekssim.Region, "web")
	upstreamExtra = upstreamWeb + "/node-groups/extra"
)

// clusterWith and poolWith lay more over the smallest body that EKS takes.
func clusterWith(more string) string {
	return overlay(`{"provider": "providers/sim-aws", "location": "eu-west-1", "version": "1.33",
		"eks": {"roleArn": "`+roles+`control-plane", "resourcesVpcConfig": {"subnetIds": ["subnet-a", "subnet-b"]}}}`, more)
}

func poolWith(more string) string {
	return overlay(`{"eks": {"nodeRole": "`+roles+`nodes", "subnets": ["subnet-a", "subnet-b"]}}`, more)
}

func overlay(base, more string) string {
	var merge func(into, from simkit.Object)
	merge = func(into, from simkit.Object) {
		for key, value := range from {
			if inner := simkit.AsObject(value); inner != nil && simkit.AsObject(into[key]) != nil {
				merge(simkit.AsObject(into[key]), inner)
			} else {
				into[key] = value
			}
		}
	}
	body := simkit.MustParse(base)
	merge(body, simkit.MustParse(more))
	return string(body.JSON())
}

// world is one test's gateway and simulator.
type world struct {
	*gatewaytest.Gateway
	t *testing.T
}

func newWorld(t *testing.T) world {
	t.Helper()
	t.Parallel()
	w := world{gatewaytest.Start(t, gatewaytest.Options{}), t}
	t.Cleanup(w.checkPermissionsAreDocumented)
	return w
}

func (w world) checkPermissionsAreDocumented() {
	page, err := os.ReadFile("../../../docs/platforms/eks.md")
	require.NoError(w.t, err)
	for _, action := range w.Sim.EKS.Actions() {
		needsNone := action == "sts:GetCallerIdentity"
		assert.True(w.t, needsNone || bytes.Contains(page, []byte("`"+action+"`")), "the least permissions lack %s", action)
	}
}

func (w world) createWeb(more string) *gatewaytest.Answer {
	w.t.Helper()
	return w.Post(clusters+"?clusterId=web", clusterWith(more))
}

func (w world) createExtra(more string) *gatewaytest.Answer {
	w.t.Helper()
	return w.Post(web+"/nodePools?nodePoolId=extra", poolWith(more))
}

// useKeys gives the provider a credentials file, or replaces it.
func (w world) useKeys(file []byte) {
	w.t.Helper()
	staged := filepath.Join(w.CredentialsDir, "staged")
	require.NoError(w.t, os.WriteFile(staged, file, 0o600))
	require.NoError(w.t, os.Rename(staged, filepath.Join(w.CredentialsDir, "aws")))
	w.Patch(simAWS, `{"credentials": {"file": "aws"}}`).OK()
}

func (w world) editUpstream(name, path string, value any) {
	w.t.Helper()
	require.NoError(w.t, w.Sim.EKS.Edit(name, func(o simkit.Object) { o.Set(path, value) }))
}

func (w world) refresh() { w.t.Helper(); w.Post(web+":reconcile", `{"mode": "REFRESH"}`).Succeeds() }

// condition returns the message of a resource's condition, or "".
func (w world) condition(name, conditionType string) string {
	w.t.Helper()
	for _, c := range w.Get(name).OK().Objects("status.conditions") {
		if c.Text("type") == conditionType {
			return c.Text("message")
		}
	}
	return ""
}

// change patches a resource, requires that it has no drift afterwards, and returns what the steps did.
func (w world) change(name, query, body string) []string {
	w.t.Helper()
	done := w.Patch(name+query, body).Succeeds()
	assert.Empty(w.t, w.Get(name).OK().Get("status.drift"), body)
	return done.Column("metadata.steps", "description")
}
