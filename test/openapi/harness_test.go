// Package openapi_test holds the OpenAPI document and the page at /docs against a running gateway.
package openapi_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/api/openapi"
	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// strictDocument is the document with every object and our own enums closed, so that a property or a value that it lacks is a fault.
var strictDocument = sync.OnceValues(func() (*openapi3.T, error) {
	document, err := openapi3.NewLoader().LoadFromData([]byte(openapi.Document))
	if err != nil {
		return nil, err
	}
	for _, schema := range document.Components.Schemas {
		if schema.Value.Type.Is("object") {
			schema.Value.WithoutAdditionalProperties()
		}
		schema.Value.Enum, _ = schema.Value.Extensions["x-extensible-enum"].([]any)
	}
	return document, nil
})

// operations returns the document's operations by id.
func operations(t *testing.T) map[string]*routers.Route {
	document, err := strictDocument()
	require.NoError(t, err)
	routes := map[string]*routers.Route{}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			routes[operation.OperationID] = &routers.Route{Spec: document, Path: path, PathItem: item, Method: method, Operation: operation}
		}
	}
	return routes
}

// args has parameters by name, and the JSON of the body under "body". The
// document's examples fill in the rest. A name with a capital first is a header.
type args map[string]string

// client calls a gateway by operation id, knowing only what the document says.
type client struct {
	t       *testing.T
	gateway *gatewaytest.Gateway
	routes  map[string]*routers.Route
	// succeeded has the operations that have answered 200.
	succeeded map[string]bool
}

func newClient(t *testing.T) *client {
	return &client{t: t, gateway: gatewaytest.Start(t, gatewaytest.Options{}), routes: operations(t), succeeded: map[string]bool{}}
}

func (c *client) request(id string, given args) *openapi3filter.RequestValidationInput {
	route := c.routes[id]
	require.NotNil(c.t, route, "the document has no operation %s, and users' code may call it", id)

	values := args{}
	for _, parameter := range route.Operation.Parameters {
		if example := parameter.Value.Example; example != nil {
			values[parameter.Value.Name] = fmt.Sprint(example)
		}
	}
	if body := route.Operation.RequestBody; body != nil {
		example, err := json.Marshal(body.Value.Content.Get("application/json").Example)
		require.NoError(c.t, err)
		values["body"] = string(example)
	}
	maps.Copy(values, given)

	path, inPath, query, header := route.Path, args{}, url.Values{}, http.Header{}
	for name, value := range values {
		switch {
		case name == "body":
			header.Set("Content-Type", "application/json")
		case strings.Contains(path, "{"+name+"}"):
			path, inPath[name] = strings.Replace(path, "{"+name+"}", url.PathEscape(value), 1), value
		case unicode.IsUpper(rune(name[0])):
			header.Set(name, value)
		default:
			query.Set(name, value)
		}
	}
	request, err := http.NewRequestWithContext(c.t.Context(), route.Method, c.gateway.URL+path+"?"+query.Encode(), strings.NewReader(values["body"]))
	require.NoError(c.t, err)
	request.Header = header
	return &openapi3filter.RequestValidationInput{
		Request: request, PathParams: inPath, Route: route,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
}

// send sends any request, and requires that the document describes the answer.
func (c *client) send(request *openapi3filter.RequestValidationInput) (status int, answer simkit.Object) {
	c.t.Helper()
	response, err := http.DefaultClient.Do(request.Request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	require.NoError(c.t, openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: response.StatusCode, Header: response.Header,
		Body: io.NopCloser(bytes.NewReader(body)), Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}), "%s answered %s", request.Route.Operation.OperationID, body)
	return response.StatusCode, simkit.MustParse(string(body))
}

// valid is request for one that the document must allow.
func (c *client) valid(id string, given args) *openapi3filter.RequestValidationInput {
	c.t.Helper()
	request := c.request(id, given)
	require.NoError(c.t, openapi3filter.ValidateRequest(c.t.Context(), request), id)
	return request
}

// ok requires that a call succeeds.
func (c *client) ok(id string, given args) simkit.Object {
	c.t.Helper()
	answer := c.answers(http.StatusOK, id, given)
	c.succeeded[id] = true
	return answer
}

func (c *client) answers(want int, id string, given args) simkit.Object {
	c.t.Helper()
	status, answer := c.send(c.valid(id, given))
	require.Equal(c.t, want, status, "%s answered %s", id, answer.JSON())
	return answer
}

// wait returns an operation once it is done.
func (c *client) wait(operation simkit.Object) simkit.Object {
	c.t.Helper()
	done := c.ok("waitOperation", args{"operation": idOf(operation), "body": `{"timeout": "90s"}`})
	require.True(c.t, done.Bool("done"), "%s", done.JSON())
	return done
}

// completes requires that a call's operation succeeds.
func (c *client) completes(id string, given args) simkit.Object {
	c.t.Helper()
	done := c.wait(c.ok(id, given))
	require.True(c.t, done.Has("response"), "%s ended in %s", id, done.JSON())
	return done
}

// watch opens a stream, and returns a function that reads and checks its next message.
func (c *client) watch(id string, given args) (next func() simkit.Object) {
	c.t.Helper()
	request := c.valid(id, given)
	response, err := http.DefaultClient.Do(request.Request)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { response.Body.Close() })
	require.Equal(c.t, http.StatusOK, response.StatusCode)
	content := request.Route.Operation.Responses.Status(http.StatusOK).Value.Content
	require.Contains(c.t, content, response.Header.Get("Content-Type"))
	c.succeeded[id] = true

	lines := bufio.NewReader(response.Body)
	return func() simkit.Object {
		c.t.Helper()
		var line string
		for !strings.HasPrefix(line, "{") {
			line, err = lines.ReadString('\n')
			require.NoError(c.t, err)
			if given["Accept"] == "text/event-stream" {
				_, line, _ = strings.Cut(line, "data: ")
			}
		}
		var message any
		require.NoError(c.t, json.Unmarshal([]byte(line), &message))
		require.NoError(c.t, content["application/x-ndjson"].Schema.Value.VisitJSON(message, openapi3.VisitAsResponse()), line)
		return simkit.MustParse(line)
	}
}

func idOf(resource simkit.Object) string { return path.Base(resource.Text("name")) }

// detail returns the detail of the given type in an error, or nil.
func detail(answer simkit.Object, message string) simkit.Object {
	for _, each := range answer.Objects("error.details") {
		if strings.HasSuffix(each.Text("@type"), "."+message) {
			return each
		}
	}
	return nil
}
