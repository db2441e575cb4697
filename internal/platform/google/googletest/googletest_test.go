package googletest

import (
	"context"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

const (
	web    = "/v1beta1/projects/example.com:p/locations/l/clusters/web"
	vmware = "/v1/projects/p/locations/l/vmwareClusters/web"
	groups = "/compute/v1/projects/p/aggregated/instanceGroupManagers"
)

func TestValidate(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ call, body, fault string }{
		{"GET " + web + "?alt=json&prettyPrint=false", "", ""},
		{"PUT " + web, `{"update": {"desiredLocations": ["a"], "desiredDatapathProvider": "ADVANCED_DATAPATH"}}`, ""},
		{"POST " + web + ":setResourceLabels", `{"resourceLabels": {"any": "thing"}}`, ""},
		{"PATCH " + vmware + "?updateMask=description,anti_affinity_groups.aagConfigDisabled,annotations.a.b", `{"uid": "1"}`, ""},
		{"GET " + groups + "?maxResults=500", "", ""},

		{"PATCH " + web, "", "no method"},
		{"POST " + web + ":setLabels", "{}", "no method"},
		{"GET " + web + ":setResourceLabels", "", "no method"},
		{"GET " + web + "?view=FULL", "", "view: no such parameter"},
		{"GET " + web + "?name=web", "", "name: no such parameter"},
		{"GET " + web + "?alt=xml", "", `"xml" is not one of`},
		{"GET " + web + "?alt=json&alt=json", "", "given 2 times"},
		{"GET " + web + "?prettyPrint=1", "", "is no boolean"},
		{"GET " + groups + "?maxResults=-1", "", "is no uint32"},
		{"POST /compute/v1/projects/p/zones/z/instanceGroupManagers/g/resize", "", "size: is required"},
		{"DELETE " + web, "{}", "takes none"},
		{"PUT " + web, `{"update"`, "body: unexpected end"},
		{"PUT " + web, `{"update": {"locations": []}}`, "body.update.locations: no such field"},
		{"PUT " + web, `{"update": {"desiredLocations": [1]}}`, "desiredLocations[0]: got number, want string"},
		{"PUT " + web, `{"update": {"desiredDatapathProvider": "advanced_datapath"}}`, "is not one of"},
		{"PUT " + web + "/nodePools/p", `{"diskSizeGb": 10}`, "got number, want string"},
		{"PUT " + web + "/nodePools/p", `{"diskSizeGb": "ten"}`, "is no int64"},
		{"PUT " + web + "/nodePools/p", `{"maxRunDuration": "1h"}`, "is no google-duration"},
		{"POST " + web + "/nodePools/p:setSize", `{"nodeCount": 1.5}`, "is no int32"},
		{"POST " + web + ":setResourceLabels", `{"resourceLabels": {"a": true}}`, "got boolean, want string"},
		{"PATCH " + vmware + "?updateMask=descr", "{}", "no such field"},
		{"PATCH " + vmware + "?updateMask=description,fleet.membership", "{}", `"fleet.membership": is read-only`},
	} {
		verb, target, _ := strings.Cut(c.call, " ")
		parsed, err := url.Parse(target)
		require.NoError(t, err)
		err = Validate(simkit.Request{Method: verb, Path: parsed.Path, Query: parsed.Query(), Body: []byte(c.body)}, Container, OnPrem, Compute)
		if c.fault == "" {
			assert.NoError(t, err, c.call)
		} else {
			assert.ErrorContains(t, err, c.fault, c.call)
		}
	}
}

type spy struct {
	testing.TB
	failures int
}

func (s *spy) Errorf(string, ...any) { s.failures++ }

func TestCheckFailsForEachBadRequestInTheLog(t *testing.T) {
	t.Parallel()
	kit := simkit.New(simkit.Options{LogRequests: true})
	for _, request := range []simkit.Request{
		{Method: "POST", Path: googlesim.TokenPath},
		{Method: "GET", Path: web},
		{Method: "PATCH", Path: web},
		{Method: "GET", Path: vmware},
	} {
		require.NoError(t, kit.Intercept(t.Context(), request, func(context.Context) {}))
	}
	s := &spy{TB: t}
	Check(s, kit, Container)
	assert.Equal(t, 2, s.failures)
}
