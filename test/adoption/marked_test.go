package adoption_test

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

const templates = "projects/demo/clusterTemplates"

// onMagnum returns the body that imports a Magnum object, with more JSON members.
func onMagnum(upstream, members string) string {
	return `{"provider": "providers/sim-openstack", "location": "RegionOne", "upstreamId": "` + path.Base(upstream) + `", ` + members + `}`
}

func (w world) createTemplate() *answer {
	return w.Post(templates+"?clusterTemplateId=standard", testfiles.Example(w.t, "magnum-template")).OK()
}

// twinOfWeb makes a second Magnum cluster with the mark of web, as a create that arrives twice does.
func (w world) twinOfWeb() string {
	twin, err := w.Sim.Magnum.Create("clusters", simkit.Object{
		"name": "web", "cluster_template_id": w.Get(templates + "/standard").Text("status.upstreamUid"),
		"labels": simkit.Object{resource.MarkerKey: w.Get(web).Text("uid")},
	})
	require.NoError(w.t, err)
	return twin
}

// A record that is made again looks for its cluster by the mark, and would take the other record's for its own.
func TestADuplicateIsImportedOnlyOnceTheRecordOfItsMarkIsGone(t *testing.T) {
	w := start(t)
	w.createTemplate().Succeeds()
	w.Post(clusters+"?clusterId=web", testfiles.Example(w.t, "magnum")).Succeeds()
	twin := onMagnum(w.twinOfWeb(), `"kind": "MAGNUM", "clusterId": "twin"`)
	w.Post(clusters+":import", twin).Refused("UPSTREAM_ID_TAKEN")
	w.Delete(web + "?force=true").Succeeds()
	w.Post(clusters+":import", twin).Succeeds()
}

func TestATemplateIsNotImportedWhileItsCreateAwaitsTheAnswer(t *testing.T) {
	w := start(t)
	slow := w.Sim.Inject(simkit.Fault{Match: simkit.On("POST", "clustertemplates$"), Hang: simkit.HangAfter})
	create := w.createTemplate()
	<-slow.Struck()
	w.Post(templates+":import", onMagnum(w.Sim.Magnum.Templates()[0], `"clusterTemplateId": "again"`)).Refused("UPSTREAM_ID_TAKEN")
	slow.Release()
	create.Succeeds()
	assert.Len(t, w.Sim.Magnum.Templates(), 1)
}
