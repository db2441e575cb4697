package openapi_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/onpremsim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// violated lists the fields that an answer finds fault with.
func violated(answer simkit.Object) (fields []string) {
	for _, violation := range detail(answer, "BadRequest").Objects("fieldViolations") {
		fields = append(fields, violation.Text("field"))
	}
	return fields
}

func TestEveryOperationRefusesABadToken(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for id := range c.routes {
		c.answers(http.StatusUnauthorized, id, args{"Authorization": "Bearer bad"})
	}
}

// The server names every parameter that it cannot take, so naming only the stranger accepts the rest.
func TestEveryDocumentedQueryParameterIsTaken(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for id, route := range c.routes {
		given := args{"stranger": "1"}
		for _, parameter := range route.Operation.Parameters {
			if parameter.Value.In == openapi3.ParameterInQuery {
				given[parameter.Value.Name] = sample(parameter.Value.Schema.Value)
			}
		}
		assert.Equal(t, []string{"stranger"}, violated(c.answers(http.StatusBadRequest, id, given)), id)
	}
}

func sample(schema *openapi3.Schema) string {
	switch {
	case len(schema.Enum) > 0:
		return schema.Enum[0].(string)
	case schema.Type.Is("boolean"):
		return "true"
	case schema.Type.Is("integer"):
		return "1"
	default:
		return "1s" // a duration, and as good a string as any
	}
}

func TestAHeaderIsDocumentedWhereItIsTaken(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for id, route := range c.routes {
		for _, header := range []string{"Idempotency-Key", "If-Match", "Last-Event-ID"} {
			if header == "Idempotency-Key" && (route.Method == http.MethodGet || id == "waitOperation") {
				continue // a read takes one, and has no use for it
			}
			_, answer := c.send(c.valid(id, args{header: "x"}))
			documented := route.Operation.Parameters.GetByInAndName(openapi3.ParameterInHeader, header) != nil
			assert.Equal(t, documented, !slices.Contains(violated(answer), header), "%s of %s", header, id)
		}
	}
}

func TestErrorsAreAsDocumented(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.answers(http.StatusNotFound, "getCluster", nil)
	c.answers(http.StatusForbidden, "getProject", args{"Authorization": "Bearer " + gatewaytest.Token("user:guest@example.com")})
	c.answers(http.StatusConflict, "createProject", args{"projectId": "demo"})
	c.answers(http.StatusConflict, "deleteProject", args{"etag": "stale"})
	c.answers(http.StatusPreconditionFailed, "updateProject", args{"If-Match": "stale"})
	c.answers(http.StatusBadRequest, "watchEvents", args{"resumeToken": "stale"})

	c.gateway.Sim.OnPrem.FailChecks(onpremsim.Check{Category: "Network", Description: "The VIP is free", Reason: "It answers pings"})
	failed := c.wait(c.ok("createCluster", args{"validateOnly": "true", "preflight": "true", "body": testfiles.Example(t, "vmware")}))
	assert.NotNil(t, detail(failed, "ValidationCheck"), "%s", failed.JSON())

	c.gateway.Sim.Inject(simkit.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Minute, Times: simkit.Always})
	busy := c.answers(http.StatusServiceUnavailable, "queryVersions", nil)
	assert.NotNil(t, detail(busy, "RetryInfo"), "%s", busy.JSON())
}

func TestTheLastMessageOfAWatchIsAsDocumented(t *testing.T) {
	t.Parallel()
	const guest = "user:guest@example.com"
	c := newClient(t)
	c.gateway.Grant("projects/demo", "viewer", guest, "")
	next := c.watch("watchEvents", args{"Authorization": "Bearer " + gatewaytest.Token(guest)})
	c.ok("setProjectIamPolicy", nil)
	message := next()
	for !message.Has("error") {
		message = next()
	}
	assert.Equal(t, "PERMISSION_DENIED", message.Text("error.status"))
}

func TestWhatTheDocumentRequiresTheServerRequires(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	request := c.request("createCluster", args{"body": `{"gke": {}}`})
	assert.ErrorContains(t, openapi3filter.ValidateRequest(t.Context(), request), `"provider" is missing`)
	_, answer := c.send(request)
	assert.Subset(t, violated(answer), []string{"cluster.provider", "cluster.location"})
}

func TestAnUnknownPropertyIsAFault(t *testing.T) {
	t.Parallel()
	document, err := strictDocument()
	require.NoError(t, err)
	operation := document.Components.Schemas["Operation"].Value
	with := func(key string) map[string]any {
		return map[string]any{"response": map[string]any{
			"@type": "type.googleapis.com/fleetgate.v1.Cluster",
			"gke":   map[string]any{"releaseChannel": map[string]any{key: "A_NEW_ONE"}},
		}}
	}
	assert.NoError(t, operation.VisitJSON(with("channel")))
	assert.ErrorContains(t, operation.VisitJSON(with("stranger")), `"stranger" is unsupported`)
}
