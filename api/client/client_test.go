package client_test

import (
	"context"
	"fmt"
	"io"
	"iter"
	"net"
	"os/exec"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"cloud.google.com/go/iam/apiv1/iampb"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/fleetgate/fleetgate/api/client"
	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

var errLost = status.Error(codes.Unavailable, "the connection broke")

func connect(t *testing.T, dial ...grpc.DialOption) *client.Client {
	t.Helper()
	c, err := client.New(address, client.WithDialOptions(dial...))
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func newProject(t *testing.T, c *client.Client) string {
	t.Helper()
	project, err := c.Projects.CreateProject(t.Context(), &v1.CreateProjectRequest{Project: &v1.Project{}})
	require.NoError(t, err)
	return project.GetName()
}

func TestAWriteWhoseAnswerIsLostHappensOnce(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	c := connect(t, grpc.WithChainUnaryInterceptor(
		func(ctx context.Context, method string, in, out any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			if err := invoke(ctx, method, in, out, conn, opts...); err != nil || calls.Add(1) > 1 {
				return err
			}
			return errLost
		}))
	request := &v1.CreateProjectRequest{ProjectId: "once", Project: &v1.Project{}}
	_, err := c.Projects.CreateProject(t.Context(), request)
	require.NoError(t, err)
	assert.EqualValues(t, 2, calls.Load())

	_, err = c.Projects.CreateProject(t.Context(), request)
	assert.Equal(t, "ALREADY_EXISTS", client.Reason(err), "sending the same message again is a new request")
}

func TestConcurrentModificationsAllLand(t *testing.T) {
	t.Parallel()
	const writers = 8
	c := connect(t)
	name := newProject(t, c)
	var all sync.WaitGroup
	for i := range writers {
		all.Go(func() {
			_, err := c.ModifyProject(t.Context(), name, func(project *v1.Project) error {
				project.Description = new(project.GetDescription() + "x")
				return nil
			})
			assert.NoError(t, err)
			_, err = c.ModifyPolicy(t.Context(), name, func(policy *iampb.Policy) error {
				policy.Bindings = append(policy.Bindings, &iampb.Binding{Role: "roles/fleetgate.viewer", Members: []string{fmt.Sprint("group:", i)}})
				return nil
			})
			assert.NoError(t, err)
		})
	}
	all.Wait()

	project, err := c.Projects.GetProject(t.Context(), &v1.GetProjectRequest{Name: name})
	require.NoError(t, err)
	assert.Len(t, project.GetDescription(), writers)
	policy, err := c.Policy(t.Context(), name)
	require.NoError(t, err)
	assert.Len(t, policy.GetBindings()[0].GetMembers(), writers)
}

func TestAChangeThatDropsTheEtagStillLosesNoUpdate(t *testing.T) {
	t.Parallel()
	c := connect(t)
	name := newProject(t, c)
	meddle := sync.OnceFunc(func() {
		_, err := c.Projects.UpdateProject(t.Context(), &v1.UpdateProjectRequest{Project: &v1.Project{Name: name, Description: new("theirs")}})
		require.NoError(t, err)
	})
	project, err := c.ModifyProject(t.Context(), name, func(project *v1.Project) error {
		meddle()
		*project = v1.Project{Name: name, Description: new(project.GetDescription() + "+ours")}
		return nil
	})
	require.NoError(t, err)
	assert.Equal(t, "theirs+ours", project.GetDescription())
}

func TestWaitSitsOutAnOutageAndTellsFailureFromGivingUp(t *testing.T) {
	t.Parallel()
	limited, err := status.New(codes.ResourceExhausted, "slow down").WithDetails(&errdetails.ErrorInfo{Reason: "RATE_LIMITED"})
	require.NoError(t, err)
	answers := []error{errLost, limited.Err(), errLost}
	c, err := client.New(address, client.WithAttempts(1), client.WithDialOptions(grpc.WithChainUnaryInterceptor(
		func(ctx context.Context, _ string, _, out any, _ *grpc.ClientConn, _ grpc.UnaryInvoker, _ ...grpc.CallOption) (err error) {
			if len(answers) > 0 {
				err, answers = answers[0], answers[1:]
				return err
			}
			*out.(*client.Operation) = client.Operation{
				Name: "op", Done: true, Result: &longrunningpb.Operation_Error{Error: status.New(codes.Canceled, "cancelled").Proto()},
			}
			return status.FromContextError(ctx.Err()).Err()
		})))
	require.NoError(t, err)
	defer c.Close()

	var told []error
	_, err = client.Result[*v1.Cluster](t.Context(), c, &client.Operation{Name: "op"}, client.OnOutage(func(cause error) { told = append(told, cause) }))
	assert.Equal(t, []error{errLost, nil}, told)
	assert.ErrorAs(t, err, new(*client.OperationError))
	assert.Equal(t, codes.Canceled, status.Code(err))

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = c.Wait(ended, &client.Operation{Name: "op"})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAWatchTellsOfAnOutage(t *testing.T) {
	t.Parallel()
	failures := 2
	c := connect(t, grpc.WithChainStreamInterceptor(
		func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
			if failures--; failures >= 0 {
				return nil, errLost
			}
			return open(ctx, desc, conn, method, opts...)
		}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var told []error
	for _, err := range c.Watch(ctx, &v1.WatchEventsRequest{}, client.OnOutage(func(cause error) {
		if told = append(told, cause); cause == nil {
			cancel()
		}
	})) {
		require.NoError(t, err)
	}
	assert.Equal(t, []error{errLost, nil}, told)
}

// overdue is a context between its deadline and its timer, when gRPC already refuses calls.
type overdue struct{ context.Context }

func (overdue) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }

func TestADeadlineThatGRPCSeesFirstIsStillTheContexts(t *testing.T) {
	t.Parallel()
	c, ctx := connect(t), overdue{t.Context()}
	_, err := c.Wait(ctx, &client.Operation{Name: "projects/demo/operations/any"})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	for _, err := range c.Watch(ctx, &v1.WatchEventsRequest{}) {
		assert.Fail(t, "the watch must just end", err)
	}
}

func TestAResultMayBeOfAnyType(t *testing.T) {
	t.Parallel()
	want := &v1.Cluster{Name: "web"}
	response, err := anypb.New(want)
	require.NoError(t, err)
	c, op := connect(t), &client.Operation{Name: "op", Done: true, Result: &longrunningpb.Operation_Response{Response: response}}

	pool, err := client.Result[*v1.NodePool](t.Context(), c, op)
	assert.ErrorContains(t, err, "fleetgate.v1.Cluster")
	assert.Nil(t, pool)
	got, err := client.Result[proto.Message](t.Context(), c, op)
	require.NoError(t, err)
	assert.True(t, proto.Equal(want, got))
}

// What REST serves by GET is safe to repeat.
func TestEveryReadIsTriedAgain(t *testing.T) {
	t.Parallel()
	calls := map[string]int{}
	c, err := client.New(address, client.WithAttempts(2), client.WithDialOptions(grpc.WithChainUnaryInterceptor(
		func(_ context.Context, method string, _, _ any, _ *grpc.ClientConn, _ grpc.UnaryInvoker, _ ...grpc.CallOption) error {
			calls[method]++
			return errLost
		})))
	require.NoError(t, err)
	defer c.Close()
	protoregistry.GlobalFiles.RangeFilesByPackage("fleetgate.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				method := service.Methods().Get(j)
				if proto.GetExtension(method.Options(), annotations.E_Http).(*annotations.HttpRule).GetGet() != "" && !method.IsStreamingServer() {
					name := fmt.Sprintf("/%s/%s", service.FullName(), method.Name())
					require.ErrorIs(t, c.Conn().Invoke(t.Context(), name, dynamicpb.NewMessage(method.Input()), nil), errLost)
					assert.Equal(t, 2, calls[name], name)
				}
			}
		}
		return true
	})
	assert.NotEmpty(t, calls)
}

// The clock is synctest's, so no time passes.
func TestAConnectionThatDiesInSilenceIsAnOutage(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const emptySettingsFrame = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"
		greetAndFallSilent := func(context.Context, string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			go func() { _, _ = io.WriteString(theirs, emptySettingsFrame) }()
			go func() { _, _ = io.Copy(io.Discard, theirs) }()
			return ours, nil
		}
		c, err := client.New("passthrough:///pipe", client.WithPlaintext(), client.WithAttempts(1),
			client.WithDialOptions(grpc.WithContextDialer(greetAndFallSilent)))
		require.NoError(t, err)
		defer c.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		_, err = c.Operations.WaitOperation(ctx, &longrunningpb.WaitOperationRequest{})
		assert.Equal(t, codes.Unavailable, status.Code(err))
		assert.ErrorContains(t, err, "keepalive")
	})
}

func TestAURLIsNoAddress(t *testing.T) {
	t.Parallel()
	_, err := client.New("http://127.0.0.1:8080")
	assert.ErrorContains(t, err, "host:port")
}

// brittle is a stream that breaks after a bookmark and one more message.
type brittle struct {
	grpc.ClientStream
	received int
}

func (s *brittle) RecvMsg(m any) error {
	if s.received++; s.received > 2 {
		return errLost
	}
	return s.ClientStream.RecvMsg(m)
}

func TestAWatchResumesWhereItBroke(t *testing.T) {
	t.Parallel()
	c := connect(t, grpc.WithChainStreamInterceptor(
		func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
			stream, err := open(ctx, desc, conn, method, opts...)
			return &brittle{ClientStream: stream}, err
		}))
	name := newProject(t, c)
	list, err := c.Events.ListEvents(t.Context(), &v1.ListEventsRequest{Parent: name})
	require.NoError(t, err)
	want := []string{"a", "b", "c", "d"}
	for _, description := range want {
		_, err := c.Projects.UpdateProject(t.Context(), &v1.UpdateProjectRequest{Project: &v1.Project{Name: name, Description: &description}})
		require.NoError(t, err)
	}

	var got []string
	for event, err := range c.Watch(t.Context(), &v1.WatchEventsRequest{Parent: name, ResumeToken: list.GetResumeToken()}) {
		require.NoError(t, err)
		if got = append(got, event.GetChanges()[0].GetTo().GetStringValue()); len(got) == len(want) {
			break
		}
	}
	assert.Equal(t, want, got)
}

func TestImportingItLinksNoServer(t *testing.T) {
	t.Parallel()
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(output), "google.golang.org/grpc\n")
	for dependency := range strings.FieldsSeq(string(output)) {
		assert.NotRegexp(t, `fleetgate/internal|pgx|gophercloud|google.golang.org/api|gkemulticloud|cloud.google.com/go/auth`, dependency)
	}
}

func TestEachKindOfResourceCanBeModifiedAndListed(t *testing.T) {
	t.Parallel()
	c, ctx := connect(t), t.Context()
	project := newProject(t, c)
	cluster, template := project+"/clusters/marked", project+"/clusterTemplates/small"
	finish := func(op *client.Operation, err error) {
		require.NoError(t, err)
		_, err = c.Wait(ctx, op)
		require.NoError(t, err)
	}
	finish(c.Clusters.CreateCluster(ctx, &v1.CreateClusterRequest{Parent: project, ClusterId: "marked", Cluster: example(t, "gke", &v1.Cluster{})}))
	finish(c.ClusterTemplates.CreateClusterTemplate(ctx, &v1.CreateClusterTemplateRequest{
		Parent: project, ClusterTemplateId: "small", ClusterTemplate: example(t, "magnum-template", &v1.ClusterTemplate{}),
	}))

	marked, filter := map[string]string{"mark": path.Base(project)}, "labels.mark="+path.Base(project)
	finish(c.ModifyCluster(ctx, cluster, func(m *v1.Cluster) error { m.Labels = marked; return nil }))
	finish(c.ModifyNodePool(ctx, cluster+"/nodePools/general", func(m *v1.NodePool) error { m.Labels = marked; return nil }))
	finish(c.ModifyClusterTemplate(ctx, template, func(m *v1.ClusterTemplate) error { m.Labels = marked; return nil }))
	_, err := c.ModifyProject(ctx, project, func(m *v1.Project) error { m.Labels = marked; return nil })
	require.NoError(t, err)
	_, err = c.ModifyProvider(ctx, "providers/sim-openstack", func(m *v1.Provider) error { m.Labels = marked; return nil })
	require.NoError(t, err)

	assert.Equal(t, []string{"providers/sim-openstack"}, names(t, c.AllProviders(ctx, &v1.ListProvidersRequest{Filter: filter})))
	assert.Equal(t, []string{project}, names(t, c.AllProjects(ctx, &v1.ListProjectsRequest{Filter: filter})))
	assert.Equal(t, []string{cluster}, names(t, c.AllClusters(ctx, &v1.ListClustersRequest{Parent: project, Filter: filter})))
	assert.Equal(t, []string{cluster + "/nodePools/general"}, names(t, c.AllNodePools(ctx, &v1.ListNodePoolsRequest{Parent: cluster, Filter: filter})))
	assert.Equal(t, []string{template}, names(t, c.AllClusterTemplates(ctx, &v1.ListClusterTemplatesRequest{Parent: project, Filter: filter})))
	assert.Len(t, names(t, c.AllEvents(ctx, &v1.ListEventsRequest{Parent: project, Filter: "type=UPDATED", PageSize: 1})), 4)
}

func example[M proto.Message](t *testing.T, name string, m M) M {
	t.Helper()
	require.NoError(t, protojson.Unmarshal([]byte(testfiles.Example(t, name)), m))
	return m
}

func names[M interface{ GetName() string }](t *testing.T, all iter.Seq2[M, error]) (found []string) {
	t.Helper()
	for m, err := range all {
		require.NoError(t, err)
		found = append(found, m.GetName())
	}
	return found
}
