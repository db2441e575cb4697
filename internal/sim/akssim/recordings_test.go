package akssim_test

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

func readRecording(t *testing.T, name string) simkit.Object {
	t.Helper()
	return simkit.MustParse(testfiles.ReadData(t, "recordings/aks/"+name+".json"))
}

var (
	// generated values differ between any two clusters or operations; only their presence is compared.
	generated = regexp.MustCompile(`(?i)(fqdn|UID|principalId|tenantId|kubeletidentity\.(client|object)Id|IPs\.0\.id|Time|(kubernetes|orchestrator)Version|message|value|^\.name)$`)
	// echoed are the empty maps that only the answer to a cluster's PUT has. The simulator leaves them out.
	echoed = regexp.MustCompile(`\.(tags|nodeLabels)$`)
)

// leaves lists a JSON value's leaves by path.
func leaves(path string, value any) map[string]any {
	found := map[string]any{}
	list, _ := value.([]any)
	for i, item := range list {
		maps.Copy(found, leaves(fmt.Sprint(path, ".", i), item))
	}
	for key, child := range simkit.AsObject(value) {
		maps.Copy(found, leaves(path+"."+key, child))
	}
	switch {
	case len(found) > 0, echoed.MatchString(path):
	case generated.MatchString(path):
		found[path] = "generated"
	default:
		found[path] = value
	}
	return found
}

func TestTheRecordedLifecycleReplays(t *testing.T) {
	t.Parallel()
	a := azure{t, simtest.Start(t)}
	const cluster = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/asotest-rg-spwmkd" + collection + "/asotest-mc-ulxvvb"
	const pool = cluster + "/agentPools/ap2"
	same := func(file string, got reply) reply {
		t.Helper()
		assert.Empty(t, cmp.Diff(leaves("", readRecording(t, "aso-lifecycle/"+file)), leaves("", got.Object)), file)
		return got
	}
	put := func(id, request string) reply {
		return a.call("PUT", id, string(readRecording(t, "aso-lifecycle/"+request+".request").JSON()))
	}

	same("02-get-cluster.error", a.call("GET", cluster, "").is(http.StatusNotFound))
	same("03-create-cluster.cluster", put(cluster, "03-create-cluster").is(http.StatusCreated))
	same("14-get.cluster", a.get(cluster))
	release := a.Hold()
	updated := same("16-update-cluster.cluster", put(cluster, "16-update-cluster").is(http.StatusOK))
	same("19-poll.operation", a.poll(updated))
	release()
	same("38-get.cluster", a.get(cluster))
	same("40-list-user.credentials", a.call("POST", cluster+"/listClusterUserCredential", "").is(http.StatusOK))

	same("41-get-pool.error", a.call("GET", pool, "").is(http.StatusNotFound))
	release = a.Hold()
	created := same("46-create-pool.pool", put(pool, "46-create-pool").is(http.StatusCreated))
	assert.Regexp(t, `^CreatingAgentPool: \d/1 nodes completed$`, a.poll(created).Text("status"))
	same("48-poll.operation", a.poll(created))
	release()
	same("55-poll.operation", a.poll(created))
	same("56-get.pool", a.get(pool))
	same("59-update-pool.pool", put(pool, "59-update-pool").is(http.StatusOK))
	same("72-poll-delete-cluster.operation", a.poll(a.call("DELETE", cluster, "").is(http.StatusAccepted)))
	same("73-get-cluster.error", a.call("GET", cluster, "").is(http.StatusNotFound))
}

func TestTheRecordedAbortReplays(t *testing.T) {
	t.Parallel()
	a := azure{t, simtest.Start(t)}
	canceled := readRecording(t, "cli-abort/02-get-canceled.cluster")
	a.Hold()
	a.call("PUT", web, webBody).is(http.StatusCreated)
	aborted := a.poll(a.call("POST", web+"/abort", ""))
	assert.Empty(t, cmp.Diff(leaves("", readRecording(t, "cli-abort/01-poll-abort.operation")), leaves("", aborted.Object)))
	assert.Equal(t, canceled.Text(state), a.get(web).Text(state))
	assert.Equal(t, canceled.Objects("properties.agentPoolProfiles")[0]["provisioningState"], a.get(system).Text(state))
}

func TestRecordedClustersAreServedAndTakenBack(t *testing.T) {
	t.Parallel()
	a := azure{t, simtest.Start(t)}
	for _, recorded := range []simkit.Object{
		readRecording(t, "aso-lifecycle/38-get.cluster"), readRecording(t, "cli-abort/02-get-canceled.cluster"),
		readRecording(t, "custodian/01-list.clusters").Objects("value")[0],
	} {
		id, err := a.AKS.Seed(recorded.JSON())
		require.NoError(t, err)
		recorded["id"] = id
		assert.Equal(t, recorded, a.get(id).Object)
		if recorded.Has("properties.currentKubernetesVersion") { // An answer of 2019 has too little to be sent back today.
			a.call("PUT", id, string(recorded.JSON())).is(http.StatusOK)
		}
	}
}

// The recording has some minors with long-term support only, and patches that the simulator lacks.
func TestTheRecordedVersionsAgree(t *testing.T) {
	t.Parallel()
	a := azure{t, simtest.Start(t)}
	recorded := readRecording(t, "versions/2026-list.versions").Objects("values")
	a.AKS.SetLongTermOnly("1.31", "1.32")
	listed := a.get(subscription + "/providers/Microsoft.ContainerService/locations/westeurope/kubernetesVersions").Objects("values")
	require.Len(t, listed, 5)
	for i, minor := range listed[:4] {
		for _, field := range []string{"version", "isDefault", "capabilities"} {
			assert.Equal(t, recorded[i][field], minor[field], field)
		}
		assert.Len(t, minor.Object("patchVersions"), len(recorded[i].Object("patchVersions")))
		for patch, want := range recorded[i].Object("patchVersions") {
			assert.ElementsMatch(t, simkit.AsObject(want).Texts("upgrades"), simkit.AsObject(minor.Object("patchVersions")[patch]).Texts("upgrades"), patch)
		}
	}
}
