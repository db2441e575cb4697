package onpremsim_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	onprem "google.golang.org/api/gkeonprem/v1"
	"google.golang.org/api/option"

	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

const (
	location   = "projects/p/locations/us-west1"
	metal      = location + "/bareMetalClusters/c"
	vmware     = location + "/vmwareClusters/c"
	membership = "projects/p/locations/global/memberships/admin"
	version    = "1.33.100-gke.89"
)

type fixture struct {
	*simtest.Sim

	t   *testing.T
	api *onprem.ProjectsLocationsService
}

func connect(t *testing.T, s *simtest.Sim) fixture {
	t.Helper()
	service, err := onprem.NewService(t.Context(), option.WithEndpoint(s.URL), option.WithoutAuthentication())
	require.NoError(t, err)
	return fixture{s, t, service.Projects.Locations}
}

// start enrolls a user cluster of each kind.
func start(t *testing.T, s *simtest.Sim) fixture {
	t.Helper()
	f := connect(t, s)
	f.wait(f.api.BareMetalClusters.Enroll(location, &onprem.EnrollBareMetalClusterRequest{BareMetalClusterId: "c", AdminClusterMembership: membership}).Do())
	f.wait(f.api.VmwareClusters.Enroll(location, &onprem.EnrollVmwareClusterRequest{VmwareClusterId: "c", AdminClusterMembership: membership}).Do())
	s.ClearRequests()
	return f
}

func (f fixture) wait(op *onprem.Operation, err error) *onprem.Operation {
	f.t.Helper()
	require.NoError(f.t, err)
	op, err = f.api.Operations.Get(op.Name).Do()
	require.NoError(f.t, err)
	require.True(f.t, op.Done)
	return op
}

func TestRecordedBodiesAreAccepted(t *testing.T) {
	t.Parallel()
	f := start(t, simtest.Start(t))
	for prefix, to := range map[string]struct{ parent, kind string }{
		"bare-metal-admin": {location, "bareMetalAdminCluster"}, "vmware-admin": {location, "vmwareAdminCluster"},
		"bare-metal-cluster": {location, "bareMetalCluster"}, "vmware-cluster": {location, "vmwareCluster"},
		"bare-metal-node": {metal, "bareMetalNodePool"}, "vmware-node": {vmware, "vmwareNodePool"},
	} {
		for _, file := range testfiles.GlobData(t, "recordings/gkeonprem/*/"+prefix+"*.json") {
			data, err := os.ReadFile(file)
			require.NoError(t, err)
			body, id := simkit.MustParse(data), strings.TrimSuffix(filepath.Base(file), ".json")
			for _, field := range []string{"bareMetalVersion", "onPremVersion"} {
				if body.Has(field) {
					body[field] = version
				}
			}
			collection := to.parent + "/" + to.kind + "s"
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, f.URL+"/v1/"+collection+"?"+to.kind+"Id="+id, bytes.NewReader(body.JSON()))
			require.NoError(t, err)
			answer, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			require.NoError(t, answer.Body.Close())
			assert.Equal(t, "RUNNING", f.OnPrem.Get(collection+"/"+id).Text("state"), id)
		}
	}
}

func TestPatchDrainsAndSurvivesRestart(t *testing.T) {
	t.Parallel()
	opts := sim.Options{StateDir: t.TempDir()}
	f := start(t, simtest.StartWith(t, opts))
	patch := func(mask string, body *onprem.BareMetalCluster) (*onprem.Operation, error) {
		return f.api.BareMetalClusters.Patch(metal, body).UpdateMask(mask).Do()
	}
	for want, mask := range map[string]string{"Invalid path": "nodeConfig.typo", "cannot be changed": "network_config.island_mode_cidr"} {
		_, err := patch(mask, &onprem.BareMetalCluster{})
		require.ErrorContains(t, err, want)
	}
	_, err := patch("description", &onprem.BareMetalCluster{Etag: "stale"})
	require.ErrorContains(t, err, "etag")

	f.Hold()
	op, err := patch("maintenanceConfig", &onprem.BareMetalCluster{
		MaintenanceConfig: &onprem.BareMetalMaintenanceConfig{MaintenanceAddressCidrBlocks: []string{"10.0.0.10/32"}},
	})
	require.NoError(t, err)
	assert.Len(t, f.OnPrem.Get(metal).Objects("maintenanceStatus.machineDrainStatus.drainingMachines"), 1)
	_, err = patch("description", &onprem.BareMetalCluster{})
	require.ErrorContains(t, err, op.Name)

	f.Stop()
	f = connect(t, simtest.StartWith(t, opts))
	assert.Nil(t, f.wait(op, nil).Error)
	assert.Len(t, f.OnPrem.Get(metal).Objects("maintenanceStatus.machineDrainStatus.drainedMachines"), 1)
}

func TestPreflight(t *testing.T) {
	t.Parallel()
	f := connect(t, simtest.Start(t))
	create := f.api.VmwareClusters.Create(location, &onprem.VmwareCluster{
		AdminClusterMembership: membership, OnPremVersion: version,
		LoadBalancer: &onprem.VmwareLoadBalancerConfig{VipConfig: &onprem.VmwareVipConfig{ControlPlaneVip: "10.0.0.2", IngressVip: "10.0.0.2"}},
	}).VmwareClusterId("c")
	var detail onprem.VmwareCluster
	require.NoError(t, json.Unmarshal(f.wait(create.ValidateOnly(true).Do()).Error.Details[0], &detail))
	assert.Equal(t, "AddressInUse", detail.ValidationCheck.Status.Result[0].Reason)
	assert.Empty(t, f.Writes())
	assert.Empty(t, f.OnPrem.Clusters("p"))

	f.wait(create.ValidateOnly(false).AllowPreflightFailure(true).Do())
	_, err := f.api.VmwareClusters.Get(vmware).Do()
	require.ErrorContains(t, err, "404")
	kept, err := f.api.VmwareClusters.Get(vmware).AllowMissing(true).Do()
	require.NoError(t, err)
	assert.Equal(t, "ERROR", kept.State)
}

func TestUpgradeUnenrollAndDelete(t *testing.T) {
	t.Parallel()
	f := start(t, simtest.Start(t))
	const pool = vmware + "/vmwareNodePools/n"
	clusters := f.api.VmwareClusters
	require.NoError(t, f.OnPrem.Create(pool, simkit.MustParse(`{"config": {"imageType": "cos"}}`)))
	offer, err := clusters.QueryVersionConfig(location).UpgradeConfigClusterName(vmware).Do()
	require.NoError(t, err)
	f.wait(clusters.Patch(vmware, &onprem.VmwareCluster{OnPremVersion: offer.Versions[0].Version}).Do())
	assert.Equal(t, "1.34.100-gke.93", f.OnPrem.Get(pool).Text("status.version"))

	_, err = clusters.Unenroll(vmware).Do()
	require.ErrorContains(t, err, "force")
	f.wait(clusters.Unenroll(vmware).Force(true).Do())
	assert.Equal(t, []string{vmware, pool}, f.OnPrem.Unenrolled("p"))
	f.wait(clusters.Enroll(location, &onprem.EnrollVmwareClusterRequest{VmwareClusterId: "c", AdminClusterMembership: membership}).Do())
	assert.Equal(t, []string{pool}, f.OnPrem.Pools(vmware))

	f.wait(clusters.Delete(vmware).Force(true).Do())
	assert.Nil(t, f.OnPrem.Get(pool))
	assert.Nil(t, f.wait(clusters.Delete(vmware).AllowMissing(true).Do()).Error)
}

func TestListPagesAndReportsUnreachable(t *testing.T) {
	t.Parallel()
	f := connect(t, simtest.Start(t))
	for _, region := range []string{"asia-east1", "us-east1", "us-west1"} {
		require.NoError(t, f.OnPrem.Create("projects/p/locations/"+region+"/vmwareAdminClusters/a", nil))
	}
	f.OnPrem.SetUnreachable("us-east1")
	pages := 0
	require.NoError(t, f.api.VmwareAdminClusters.List("projects/p/locations/-").PageSize(1).View("BASIC").
		Pages(t.Context(), func(page *onprem.ListVmwareAdminClustersResponse) error {
			pages++
			assert.Equal(t, []string{"us-east1"}, page.Unreachable)
			assert.Empty(t, page.VmwareAdminClusters[0].Annotations)
			return nil
		}))
	assert.Equal(t, 2, pages)
}

func TestPolicyEtag(t *testing.T) {
	t.Parallel()
	f := start(t, simtest.Start(t))
	policy, err := f.api.VmwareClusters.GetIamPolicy(vmware).Do()
	require.NoError(t, err)
	policy.Bindings = []*onprem.Binding{{Role: "roles/viewer", Members: []string{"user:a@example.com"}}}
	set := f.api.VmwareClusters.SetIamPolicy(vmware, &onprem.SetIamPolicyRequest{Policy: policy})
	_, err = set.Do()
	require.NoError(t, err)
	assert.Len(t, f.OnPrem.Policy(vmware).Objects("bindings"), 1)
	_, err = set.Do()
	require.ErrorContains(t, err, "409")
}

func TestEnrollOnAResourceIsNotServed(t *testing.T) {
	t.Parallel()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, simtest.Start(t).URL+"/v1/"+metal+":enroll", http.NoBody)
	require.NoError(t, err)
	answer, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, answer.Body.Close())
	assert.Equal(t, http.StatusNotImplemented, answer.StatusCode)
}
