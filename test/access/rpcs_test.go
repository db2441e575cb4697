package access_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/iam/apiv1/iampb"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// rpcCase is a request that succeeds again and again, and the first of callers who may make it.
// validate_only is set where there is one, and $op stands for a new, finished operation.
type rpcCase struct{ needs, request string }

// callers are in rising order. Roles are bound on the project, but for the last.
var callers = []string{"nobody", "stranger", "viewer", "operator", "editor", "admin", "root-admin"}

// rpcCases go by a method's name, or by its service's and its own.
var rpcCases = map[protoreflect.Name]rpcCase{
	"CreateProvider": {"root-admin", `"providerId": "new", "provider": {"gcp": {"project": "new"}}`},
	"GetProvider":    {"viewer", `"name": "providers/sim-gcp"`},
	"ListProviders":  {"stranger", ``},
	"UpdateProvider": {"root-admin", `"provider": {"name": "providers/sim-gcp", "description": "new"}`},
	"DeleteProvider": {"root-admin", `"name": "providers/gone", "allowMissing": true`},
	"QueryVersions":  {"viewer", `"name": "providers/sim-gcp", "kind": "GKE", "location": "europe-west1"`},
	"ResolveImage":   {"viewer", `"name": "providers/sim-gcp", "image": "web"`},

	"GenerateInstallManifest": {"editor", `"name": "providers/sim-gcp", "location": "europe-west1", "clusterId": "new", "version": "1.33"`},

	"CreateProject": {"root-admin", `"projectId": "new", "project": {}`},
	"GetProject":    {"viewer", `"name": "projects/demo"`},
	"ListProjects":  {"stranger", ``},
	"UpdateProject": {"root-admin", `"project": {"name": "projects/demo", "description": "new"}`},
	"DeleteProject": {"root-admin", `"name": "projects/gone", "allowMissing": true`},

	"CreateGuardrail": {"admin", `"parent": "projects/demo", "guardrailId": "new", "guardrail": ` + guardrailBody},
	"GetGuardrail":    {"viewer", `"name": "projects/demo/guardrails/x"`},
	"ListGuardrails":  {"viewer", `"parent": "projects/demo"`},
	"UpdateGuardrail": {"admin", `"guardrail": {"name": "projects/demo/guardrails/x", "description": "new"}`},
	"DeleteGuardrail": {"admin", `"name": "projects/demo/guardrails/x"`},

	"CreateBlueprint": {"admin", `"parent": "projects/demo", "blueprintId": "new", "blueprint": ` + blueprintBody},
	"GetBlueprint":    {"viewer", `"name": "projects/demo/blueprints/x"`},
	"ListBlueprints":  {"viewer", `"parent": "projects/demo"`},
	"UpdateBlueprint": {"admin", `"blueprint": {"name": "projects/demo/blueprints/x", "description": "new"}`},
	"DeleteBlueprint": {"admin", `"name": "projects/demo/blueprints/x"`},
	"RenderBlueprint": {"viewer", `"name": "projects/demo/blueprints/x", "clusterId": "new"`},

	"GetBlueprintRevision":   {"viewer", `"name": "projects/demo/blueprints/x/revisions/1"`},
	"ListBlueprintRevisions": {"viewer", `"parent": "projects/demo/blueprints/x"`},

	"CreateRollout":      {"operator", `"parent": "projects/demo", "rollout": {"upgrade": {"version": "1.34"}}`},
	"GetRollout":         {"viewer", `"name": "projects/demo/rollouts/planned"`},
	"ListRollouts":       {"viewer", `"parent": "projects/demo"`},
	"UpdateRollout":      {"operator", `"rollout": {"name": "projects/demo/rollouts/planned", "description": "new"}`},
	"DeleteRollout":      {"operator", `"name": "projects/demo/rollouts/planned"`},
	"StartRollout":       {"operator", `"name": "projects/demo/rollouts/planned"`},
	"PauseRollout":       {"operator", `"name": "projects/demo/rollouts/paused"`},
	"ResumeRollout":      {"operator", `"name": "projects/demo/rollouts/paused"`},
	"CancelRollout":      {"operator", `"name": "projects/demo/rollouts/paused"`},
	"ApproveRollout":     {"viewer", `"name": "projects/demo/rollouts/paused", "stage": "all"`},
	"SkipRollout":        {"operator", `"name": "projects/demo/rollouts/paused", "cluster": "$web"`},
	"ListRolloutTargets": {"viewer", `"parent": "projects/demo/rollouts/paused"`},

	"CreateWebhook":       {"admin", `"parent": "projects/demo", "webhookId": "new", "webhook": {"uri": "$receiver"}`},
	"GetWebhook":          {"admin", `"name": "projects/demo/webhooks/x"`},
	"ListWebhooks":        {"admin", `"parent": "projects/demo"`},
	"UpdateWebhook":       {"admin", `"webhook": {"name": "projects/demo/webhooks/x", "description": "new"}`},
	"DeleteWebhook":       {"admin", `"name": "projects/demo/webhooks/x"`},
	"RevealWebhookSecret": {"admin", `"name": "projects/demo/webhooks/x"`},
	"TestWebhook":         {"admin", `"name": "projects/demo/webhooks/x"`},
	"ReplayWebhook":       {"admin", `"name": "projects/demo/webhooks/x", "resumeToken": "$token"`},

	"CreateCluster":     {"editor", `"parent": "projects/demo", "clusterId": "new", "cluster": ` + cluster()},
	"GetCluster":        {"viewer", `"name": "$web"`},
	"ListClusters":      {"viewer", `"parent": "projects/demo"`},
	"SummarizeClusters": {"viewer", `"parent": "projects/demo", "groupBy": "kind"`},
	"UpdateCluster":     {"operator", `"cluster": {"name": "$web", "version": "1.34"}`},
	"DeleteCluster":     {"editor", `"name": "$web", "force": true`},
	"ReconcileCluster":  {"operator", `"name": "$web", "mode": "REFRESH"`},

	"CreateNodePool":    {"editor", `"parent": "$web", "nodePoolId": "new", "nodePool": {"nodeCount": 1}`},
	"GetNodePool":       {"viewer", `"name": "$pool"`},
	"ListNodePools":     {"viewer", `"parent": "$web"`},
	"UpdateNodePool":    {"operator", `"nodePool": {"name": "$pool", "nodeCount": 2}`},
	"DeleteNodePool":    {"editor", `"name": "$pool"`},
	"ReplaceNodePool":   {"editor", `"name": "$onPremPool"`},
	"ReconcileNodePool": {"operator", `"name": "$pool", "mode": "REFRESH"`},

	"CreateClusterTemplate":    {"editor", `"parent": "projects/demo", "clusterTemplateId": "new", "clusterTemplate": $templateBody`},
	"GetClusterTemplate":       {"viewer", `"name": "$template"`},
	"ListClusterTemplates":     {"viewer", `"parent": "projects/demo"`},
	"UpdateClusterTemplate":    {"editor", `"clusterTemplate": {"name": "$template", "magnum": {"flavorId": "m1.large"}}`},
	"DeleteClusterTemplate":    {"editor", `"name": "$template"`},
	"ReconcileClusterTemplate": {"operator", `"name": "$template", "mode": "REFRESH"`},

	"DiscoverClusters":      {"root-admin", `"name": "providers/sim-gcp", "kind": "GKE"`},
	"ImportCluster":         {"root-admin", `"parent": "projects/demo", "provider": "providers/sim-gcp", "kind": "GKE", "location": "europe-west1-b", "upstreamId": "theirs"`},
	"ImportClusterTemplate": {"root-admin", `"parent": "projects/demo", "provider": "providers/sim-openstack", "location": "RegionOne", "upstreamId": "$theirs"`},

	"GenerateKubeconfig":                   {"viewer", `"name": "$web"`},
	"ClusterService.GetUpstreamIamPolicy":  {"admin", `"name": "$onPrem"`},
	"ClusterService.SetUpstreamIamPolicy":  {"admin", `"name": "$onPrem", "policy": {}`},
	"NodePoolService.GetUpstreamIamPolicy": {"admin", `"name": "$onPremPool"`},
	"NodePoolService.SetUpstreamIamPolicy": {"admin", `"name": "$onPremPool", "policy": {}`},

	"GetOperation":    {"viewer", `"name": "$op"`},
	"ListOperations":  {"viewer", `"name": "projects/demo"`},
	"WaitOperation":   {"viewer", `"name": "$op"`},
	"CancelOperation": {"operator", `"name": "$op"`},
	"DeleteOperation": {"editor", `"name": "$op"`},

	"GetIamPolicy":       {"admin", `"resource": "projects/demo"`},
	"SetIamPolicy":       {"admin", `"resource": "projects/demo", "policy": $policy`},
	"TestIamPermissions": {"stranger", `"resource": "projects/demo", "permissions": ["fleetgate.clusters.get"]`},

	"GetCaller": {"stranger", ``},

	"ListEvents":  {"viewer", `"parent": "projects/demo"`},
	"WatchEvents": {"viewer", `"parent": "projects/demo"`},
}

// methods returns ours, and those of the services of Google's that we serve.
func methods() (all []protoreflect.MethodDescriptor) {
	add := func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			for j, methods := 0, file.Services().Get(i).Methods(); j < methods.Len(); j++ {
				all = append(all, methods.Get(j))
			}
		}
		return true
	}
	protoregistry.GlobalFiles.RangeFilesByPackage("fleetgate.v1", add)
	add(longrunningpb.File_google_longrunning_operations_proto)
	add(iampb.File_google_iam_v1_iam_policy_proto)
	return all
}

func TestEveryRPCAsEveryCaller(t *testing.T) {
	g := start(t)
	grantRoles(g)
	g.Grant("root", "admin", userOf("root-admin"), "")
	g.Grant(demo, "planner", userOf("planner"), "")
	g.Grant("root", "planner", userOf("root-planner"), "")
	// A neighbour administers another project, and is a stranger here.
	g.Post("projects?projectId=other", `{}`).OK()
	g.Grant("projects/other", "admin", userOf("neighbour"), "")
	policy := g.Get(demo + ":getIamPolicy").OK().Object
	delete(policy, "etag")
	require.NoError(t, g.Sim.GKE.Create("projects/sim-project/locations/europe-west1-b/clusters/theirs", simkit.Object{"initialNodeCount": 1}))
	theirs, err := g.Sim.Magnum.Create("clustertemplates",
		simkit.Object{"name": "theirs", "coe": "kubernetes", "image_id": "fedora-coreos", "external_network_id": "public"})
	require.NoError(t, err)
	stop := g.Work()
	createTemplate(t, g.Client, demo)
	onPrem := g.Post(clusters, testfiles.Example(t, "vmware")).Succeeds().Text("metadata.target")
	onPremPool := g.Get(onPrem+"/nodePools").Column("nodePools", "name")[0]
	for _, id := range []string{"planned", "paused"} {
		g.PlanRollout(demo+"/rollouts/"+id, `{"upgrade": {"version": "1.34"}, "stages": [{"id": "all", "approvers": ["allAuthenticatedUsers"]}]}`)
	}
	g.Post(demo+"/rollouts/paused:start", `{}`).OK()
	g.Post(demo+"/rollouts/paused:pause", `{}`).OK()
	stop()
	createRules(g.Client, demo+"/")
	receiver := gatewaytest.NewReceiver(t).URL
	token := g.Post(demo+"/webhooks?webhookId=x", `{"uri": "`+receiver+`"}`).OK().Text("status.resumeToken")
	names := strings.NewReplacer("$theirs", strings.TrimPrefix(theirs, "clustertemplates/"), "$receiver", receiver, "$token", token,
		"$web", web, "$pool", pool, "$policy", string(policy.JSON()),
		"$templateBody", testfiles.Example(t, "magnum-template"), "$template", template, "$onPremPool", onPremPool, "$onPrem", onPrem)
	g.Patch(provider, `{"allowedProjects": ["projects/demo"]}`).OK()

	for _, method := range methods() {
		t.Run(string(method.FullName()), func(t *testing.T) {
			c := cmp.Or(rpcCases[method.Parent().Name()+"."+method.Name()], rpcCases[method.Name()])
			require.NotZero(t, c, "add a case to rpcCases")
			require.Contains(t, callers, c.needs)
			request := func() (r simkit.Object) {
				text := names.Replace(c.request)
				if strings.Contains(text, "$op") {
					text = strings.ReplaceAll(text, "$op", g.In(t).Patch(web, `{}`).Name())
				}
				require.NoError(t, json.Unmarshal([]byte("{"+text+"}"), &r))
				if method.Input().Fields().ByName("validate_only") != nil {
					r["validateOnly"] = true
				}
				return r
			}
			checkPlanners(t, g, method, c.needs, request)
			for _, caller := range append([]string{"neighbour"}, callers...) {
				token, code, httpStatus := userOf(caller), codes.OK, http.StatusOK
				switch {
				case caller == "nobody":
					token, code, httpStatus = "unknown", codes.Unauthenticated, http.StatusUnauthorized
				case max(1, slices.Index(callers, caller)) < slices.Index(callers, c.needs):
					code, httpStatus = codes.PermissionDenied, http.StatusForbidden
				}
				response, err := overGRPC(t, g.Conn.Target(), method, token, request())
				assert.Equal(t, code, status.Code(err), "%s over gRPC: %v", caller, err)
				if caller == "stranger" || caller == "neighbour" {
					assert.NotRegexp(t, `demo|sim-gcp|fleetgate\.clusters`, response, caller)
				}
				// Google's services are served over REST at the routes of ours.
				if method.ParentFile().Package() == "fleetgate.v1" {
					assert.Equal(t, httpStatus, overREST(t, g, method, token, request()), "%s over REST", caller)
				}
			}
		})
	}
}

// overGRPC returns the first response, as text.
func overGRPC(t *testing.T, address string, method protoreflect.MethodDescriptor, token string, request simkit.Object) (string, error) {
	t.Helper()
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()
	ctx, cancel := context.WithTimeout(metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token), time.Minute)
	defer cancel()
	in, out := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
	require.NoError(t, protojson.Unmarshal(request.JSON(), in))
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: method.IsStreamingServer()},
		fmt.Sprintf("/%s/%s", method.Parent().FullName(), method.Name()))
	require.NoError(t, err)
	_ = stream.SendMsg(in) // RecvMsg has the reason for any failure.
	err = stream.RecvMsg(out)
	return protojson.Format(out), err
}

var pathVariable = regexp.MustCompile(`\{([\w.]+)=([^}]+)\}`)

// overREST sends a request to the first of the method's routes that fits it, and returns the status.
func overREST(t *testing.T, g *gatewaytest.Gateway, method protoreflect.MethodDescriptor, token string, request simkit.Object) int {
	t.Helper()
	verb, path, bodyField := route(t, method, request)
	var body []byte
	query := url.Values{}
	for field, value := range request {
		switch {
		case bodyField == "*":
			body = request.JSON()
		case field == bodyField:
			body = simkit.Object(value.(map[string]any)).JSON()
		default:
			query.Set(field, fmt.Sprint(value))
		}
	}
	call, err := http.NewRequestWithContext(t.Context(), verb, g.URL+path+"?"+query.Encode(), strings.NewReader(string(body)))
	require.NoError(t, err)
	call.Header.Set("Authorization", "Bearer "+token)
	call.Close = true
	response, err := http.DefaultClient.Do(call)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// route takes from request the field that the path carries.
func route(t *testing.T, method protoreflect.MethodDescriptor, request simkit.Object) (verb, path, bodyField string) {
	t.Helper()
	main := proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule)
	for _, rule := range append([]*annotations.HttpRule{main}, main.GetAdditionalBindings()...) {
		m := rule.ProtoReflect()
		pattern := m.WhichOneof(m.Descriptor().Oneofs().ByName("pattern"))
		verb, path, bodyField = strings.ToUpper(string(pattern.Name())), m.Get(pattern).String(), rule.GetBody()
		if field := method.Input().Fields().ByTextName(bodyField); field != nil {
			bodyField = field.JSONName()
		}
		variable := pathVariable.FindStringSubmatch(path)
		if variable == nil {
			return verb, path, bodyField
		}
		value := cmp.Or(request.Text(variable[1]), request.Text(bodyField+".name"))
		if regexp.MustCompile("^" + strings.ReplaceAll(variable[2], "*", "[^/]+") + "$").MatchString(value) {
			delete(request, variable[1])
			return verb, strings.Replace(path, variable[0], value, 1), bodyField
		}
	}
	require.FailNow(t, "no route fits the case")
	return "", "", ""
}
