// Package googleerrors_test checks that the On-Prem and Multi-Cloud drivers tell what an error is about.
package googleerrors_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	cluster    = "projects/demo/clusters/web"
	membership = "projects/sim-project/locations/global/memberships/web"
)

// world is a gateway for one kind of cluster.
type world struct {
	*gatewaytest.Gateway
	// service and collection are the platform's names.
	service, collection string
	body                simkit.Object
}

func eachDriver(t *testing.T, run func(*testing.T, world)) {
	t.Parallel()
	for kind, service := range map[string]string{"vmware": "gkeonprem", "aws": "gkemulticloud"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			body := simkit.MustParse(testfiles.Example(t, kind))
			delete(body, "initialNodePools")
			run(t, world{gatewaytest.Start(t, gatewaytest.Options{}), service, kind + "Clusters", body})
		})
	}
}

func (w world) create() *gatewaytest.Answer {
	return w.Post("projects/demo/clusters?clusterId=web", string(w.body.JSON()))
}

func (w world) providerConditions() []simkit.Object {
	return w.Get("providers/sim-gcp").OK().Objects("status.conditions")
}

// mentioning matches the requests with text in their path, or in their body as gRPC has it.
func mentioning(text string) simkit.Match {
	return func(r simkit.Request) bool {
		return strings.Contains(r.Path, text) || bytes.Contains(r.Body, []byte(text))
	}
}

func TestOnlyItsOwnNotFoundShowsThatAClusterIsGone(t *testing.T) {
	eachDriver(t, func(t *testing.T, w world) {
		own := "projects/sim-project/locations/us-west1/" + w.collection + "/web"
		for _, message := range []string{
			"Resource '" + membership + "' was not found",
			"Resource '" + own + "-2' was not found",
			"Resource 'projects/sim-project' was not found",
			"Requested entity was not found.",
		} {
			w.create().Succeeds()
			w.Sim.ClearRequests()
			fault := w.Sim.Inject(simkit.Fault{Match: mentioning(own), Status: http.StatusNotFound, Message: message, Times: simkit.Always})
			deleted := w.Delete(cluster).Says("does not show that the object is gone")
			fault.Release()
			deleted.Succeeds()
			assert.Len(t, w.Sim.Writes(), 1, message)
		}
	})
}

func TestANotFoundThatNamesNothingIsConfirmedByAList(t *testing.T) {
	eachDriver(t, func(t *testing.T, w world) {
		fault := w.Sim.Inject(simkit.Fault{Match: mentioning(w.collection + "/web"), Status: http.StatusNotFound, Message: "Requested entity was not found."})
		w.create().Succeeds()
		assert.Equal(t, 1, fault.Hits())
	})
}

func TestAWriteRefusedOverAnotherResourceFailsAtOnce(t *testing.T) {
	eachDriver(t, func(t *testing.T, w world) {
		for message, status := range map[string]int{
			"Permission 'gkehub.memberships.get' denied on '" + membership + "'": http.StatusForbidden,
			"Permission '" + w.service + ".others.use' denied":                   http.StatusForbidden,
			"The request violates constraint constraints/gcp.resourceLocations.": http.StatusForbidden,
			"Resource '" + membership + "' was not found":                        http.StatusNotFound,
		} {
			w.Sim.Inject(simkit.Fault{Match: simkit.Writes, Status: status, Message: message})
			assert.Contains(t, w.create().Fails("UPSTREAM_REFUSED").Text("error.message"), message)
			assert.Empty(t, w.providerConditions())
			w.Delete(cluster).Succeeds()
		}

		t.Log("A permission that is missing on the cluster itself is the credentials' fault, and is waited for.")
		message := "Permission '" + w.service + "." + w.collection + ".create' denied"
		fault := w.Sim.Inject(simkit.Fault{Match: simkit.Writes, Status: http.StatusForbidden, Message: message, Times: simkit.Always})
		created := w.create().Says(message)
		fault.Release()
		created.Succeeds()
	})
}

func TestAClusterInAnUnknownLocationFailsAndCanBeDeleted(t *testing.T) {
	eachDriver(t, func(t *testing.T, w world) {
		w.body["location"] = "us-west9"
		for message, status := range map[string]int{
			`Location "us-west9" does not exist.`:                              http.StatusBadRequest,
			"Permission denied on 'locations/us-west9' (or it may not exist).": http.StatusForbidden,
		} {
			fault := w.Sim.Inject(simkit.Fault{Match: mentioning("locations/us-west9"), Status: status, Message: message, Times: simkit.Always})
			assert.Contains(t, w.create().Fails("UPSTREAM_REFUSED").Text("error.message"), message)
			assert.Empty(t, w.providerConditions())
			w.Delete(cluster).Succeeds()
			fault.Release()
		}
	})
}

func TestABusyAnswerIsWaitedOut(t *testing.T) {
	eachDriver(t, func(t *testing.T, w world) {
		w.create().Succeeds()
		fault := w.Sim.Inject(simkit.Fault{
			Match: simkit.Writes, Status: http.StatusBadRequest, Code: codes.FailedPrecondition, Times: 2,
			Message: "Cluster is currently being created, deleted, updated or repaired and cannot be updated.",
		})
		w.Delete(cluster).Succeeds()
		assert.Equal(t, 2, fault.Hits())
	})
}
