package main

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/getkin/kin-openapi/openapi3"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/reflect/protoreflect"

	optionsv1 "github.com/fleetgate/fleetgate/api/fleetgate/options/v1"
)

func (g *generator) operation(r route, tag string) *openapi3.Operation {
	id := cmp.Or(g.overlay.OperationIDs[r.String()], r.operationID())
	if g.operationIDs[id] {
		g.failf("%s needs an operation id of its own in overlay.yaml: %s is taken", r, id)
	}
	g.operationIDs[id] = true

	operation := &openapi3.Operation{
		OperationID: id,
		Tags:        []string{tag},
		Summary:     upperFirst(splitCamelCase(id)),
		Description: fmt.Sprintf("%s\n\nNeeds the permission `%s`.", g.comment(r.method), option[string](r.method, optionsv1.E_Permission)),
		Responses: openapi3.NewResponses(
			openapi3.WithStatus(http.StatusOK, &openapi3.ResponseRef{Value: g.response(r.method)}),
		),
	}
	operation.Responses.Set("4XX", &openapi3.ResponseRef{Ref: "#/components/responses/Refused"})
	operation.Responses.Set("5XX", &openapi3.ResponseRef{Ref: "#/components/responses/Failed"})
	for _, parameter := range slices.Concat(g.pathParameters(r), g.queryParameters(r), headerParameters(r)) {
		operation.AddParameter(parameter)
	}
	if body := g.requestBody(r); body != nil {
		body.Content.Get("application/json").Example = g.requestExample(id, r)
		operation.RequestBody = &openapi3.RequestBodyRef{Value: body}
		// Code generators would name the body after its type, such as "cluster", and clash with the path parameter.
		operation.Extensions = map[string]any{"x-codegen-request-body-name": "body"}
	}
	return operation
}

func (g *generator) requestExample(id string, r route) any {
	examples := g.overlay.Examples.Requests
	example := cmp.Or(examples[id], examples[string(r.method.Name())])
	if example == nil {
		g.failf("overlay.yaml has no example of a request for %s", id)
	}
	return example
}

func (g *generator) pathParameters(r route) []*openapi3.Parameter {
	var parameters []*openapi3.Parameter
	for _, id := range r.ids {
		description := fmt.Sprintf("The %s's id.", splitCamelCase(id))
		if hasField(r.method.Input(), "filter") && hasField(r.method.Input(), "parent") || r.method.Name() == "ListOperations" {
			description += " `-` stands for any."
		}
		parameter := openapi3.NewPathParameter(id).WithDescription(description).WithSchema(openapi3.NewStringSchema())
		parameter.Example = g.overlay.Examples.Parameters[id]
		parameters = append(parameters, parameter)
	}
	return parameters
}

func (g *generator) queryParameters(r route) []*openapi3.Parameter {
	var parameters []*openapi3.Parameter
	for _, field := range g.fields(r.method.Input()) {
		if r.inQuery(field) {
			parameters = append(parameters, g.flatten("", field)...)
		}
	}
	return parameters
}

// flatten gives a message a parameter for each of its fields, such as options.requestedPolicyVersion.
func (g *generator) flatten(prefix string, field protoreflect.FieldDescriptor) []*openapi3.Parameter {
	name := prefix + field.JSONName()
	if message := field.Message(); message != nil && wellKnownSchema(message) == nil {
		var parameters []*openapi3.Parameter
		for _, inner := range g.fields(message) {
			parameters = append(parameters, g.flatten(name+".", inner)...)
		}
		return parameters
	}
	parameter := openapi3.NewQueryParameter(name).WithDescription(g.comment(field)).
		WithRequired(hasBehavior(field, annotations.FieldBehavior_REQUIRED))
	parameter.Schema = g.fieldType(field)
	parameter.Example = g.overlay.Examples.Parameters[name]
	return []*openapi3.Parameter{parameter}
}

// headerParameters lists the headers that a route takes. Most stand for a request field, as If-Match does for etag.
func headerParameters(r route) []*openapi3.Parameter {
	var parameters []*openapi3.Parameter
	add := func(name, description string) {
		parameters = append(parameters, openapi3.NewHeaderParameter(name).WithDescription(description).WithSchema(openapi3.NewStringSchema()))
	}
	request := r.method.Input()
	if hasField(request, "request_id") {
		add("Idempotency-Key", "Another way to send `requestId`.")
	}
	if hasField(request, "etag") || r.isPatch() && hasField(r.bodyField().Message(), "etag") {
		add("If-Match", "Another way to send `etag`. A mismatch is then 412 instead of 409.")
	}
	if hasField(request, "resume_token") {
		add("Last-Event-ID", "Overrides `resumeToken`. A browser's `EventSource` sends it when it reconnects.")
	}
	if name := string(r.method.Name()); hasField(request, "request_id") || slices.Contains(writesWithoutID, name) {
		add("X-Goog-Request-Reason", "Why you make the change, for its operation and events: one line of up to 1,024 bytes. "+
			"For text beyond ASCII, send `UTF-8''` and then the text percent-encoded.")
	}
	return parameters
}

// writesWithoutID are the methods that the audit log records, and that take no request id.
var writesWithoutID = []string{"SetIamPolicy", "CancelOperation", "DeleteOperation", "GenerateKubeconfig", "RevealWebhookSecret", "TestWebhook"}

// requestBody is nil if the route takes no body, or only an empty one.
func (g *generator) requestBody(r route) *openapi3.RequestBody {
	body := openapi3.NewRequestBody().WithRequired(true)
	if field := r.bodyField(); field != nil {
		schema := g.messageType(field.Message())
		if required := requiredNames(g.fields(field.Message())); len(required) > 0 && !r.isPatch() {
			schema = inline(&openapi3.Schema{AllOf: openapi3.SchemaRefs{schema}, Required: required})
		}
		return body.WithDescription(g.comment(field)).WithJSONSchemaRef(schema)
	}
	request := r.method.Input()
	fields := slices.DeleteFunc(g.fields(request), r.inPath)
	if r.body == "" || len(fields) == 0 {
		return nil
	}
	return body.WithJSONSchemaRef(g.component(g.schemaName(request), request, func() *openapi3.Schema {
		return g.object(request, fields)
	}))
}

func (g *generator) response(method protoreflect.MethodDescriptor) *openapi3.Response {
	if method.IsStreamingServer() {
		return g.streamResponse(method.Output())
	}
	response := openapi3.NewResponse().WithDescription(g.comment(method.Output())).WithJSONSchemaRef(g.messageType(method.Output()))
	if info := option[*longrunningpb.OperationInfo](method, longrunningpb.E_OperationInfo); info != nil {
		result := g.schemaName(g.message(protoreflect.FullName(info.GetResponseType())))
		response.WithDescription(fmt.Sprintf("The operation. Once it has succeeded, its `response` is of the type `%s`.", result))
		response.Extensions = map[string]any{"x-operation-result": result}
	}
	return response
}

func (g *generator) streamResponse(message protoreflect.MessageDescriptor) *openapi3.Response {
	line := g.component(g.schemaName(message), message, func() *openapi3.Schema {
		return g.object(message, g.fields(message)).WithPropertyRef("error",
			withDescription(g.errorStatus(), "Why the stream ends. A message that has it is the last, and has nothing else."))
	})
	return openapi3.NewResponse().
		WithDescription("A stream that stays open: one JSON object a line, or with `Accept: text/event-stream` one in the `data` " +
			"of each Server-Sent Event, whose `id` is the resume token. Read it as it arrives.").
		WithContent(openapi3.Content{
			"application/x-ndjson": openapi3.NewMediaType().WithSchemaRef(line),
			"text/event-stream":    openapi3.NewMediaType().WithSchema(openapi3.NewStringSchema()),
		})
}
