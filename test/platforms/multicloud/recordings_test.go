package multicloud_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cloud.google.com/go/gkemulticloud/apiv1/gkemulticloudpb"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// serve returns the URL of a server that answers every call with what answer returns.
func serve(t *testing.T, answer func(context.Context) (proto.Message, error)) string {
	t.Helper()
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if err := stream.RecvMsg(&emptypb.Empty{}); err != nil {
			return err
		}
		message, err := answer(stream.Context())
		if err != nil {
			return err
		}
		return stream.SendMsg(message)
	}))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return "http://" + listener.Addr().String()
}

func TestCallsAreSignedAndRouted(t *testing.T) {
	t.Parallel()
	headers := make(chan metadata.MD, 1)
	signed := account(serve(t, func(ctx context.Context) (proto.Message, error) {
		sent, _ := metadata.FromIncomingContext(ctx)
		headers <- sent
		return &gkemulticloudpb.AttachedCluster{}, nil
	}))
	signed.Provider.Credentials = &v1.Credentials{Source: &v1.Credentials_File{File: "key.json"}}
	signed.Credentials = simtest.Start(t).ServiceAccountJSON(t, "robot@example.com")
	_, err := connect(t, signed).Observe(t.Context(), refTo(v1.Kind_ATTACHED, "web"))
	require.ErrorContains(t, err, "names no object")
	sent := <-headers
	assert.Regexp(t, `^\[Bearer \S+\]$`, sent.Get("authorization"))
	assert.Equal(t, []string{"name=projects%2Fsim-project%2Flocations%2Fus-west1%2FattachedClusters%2Fweb"}, sent.Get("x-goog-request-params"))
}

// eachRecording runs a test on each recorded file whose name matches.
func eachRecording(t *testing.T, pattern string, test func(t *testing.T, file string, recorded simkit.Object)) {
	t.Parallel()
	for _, file := range testfiles.GlobData(t, "recordings/multicloud/*/*/"+pattern) {
		t.Run(filepath.Base(filepath.Dir(file))+"/"+filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			test(t, file, readObject(t, file))
		})
	}
}

func readObject(t *testing.T, file string) simkit.Object {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	return simkit.MustParse(text)
}

// replaying returns a client that gets recorded, as a message of the given type, for every call.
func replaying(t *testing.T, recorded simkit.Object, message proto.Message) platform.Client {
	require.NoError(t, protojson.Unmarshal(recorded.JSON(), message))
	return connect(t, account(serve(t, func(context.Context) (proto.Message, error) { return message, nil })))
}

func TestRecordedClusters(t *testing.T) {
	eachRecording(t, "*.attached.json", func(t *testing.T, _ string, recorded simkit.Object) {
		seen, err := replaying(t, recorded, &gkemulticloudpb.AttachedCluster{}).Observe(t.Context(), refTo(v1.Kind_ATTACHED, "web"))
		require.NoError(t, err)
		assert.Equal(t, platform.Ready, seen.Health)
		assert.Equal(t, recorded.Text("uid"), seen.UID)
		assert.Equal(t, recorded.Text("platformVersion"), resource.VersionOf(seen.Spec))

		for _, moved := range []string{"name", "uid", "platformVersion"} {
			delete(recorded, moved)
		}
		recorded.Default("monitoringConfig.cloudMonitoringConfig.enabled", true)
		native, err := protojson.Marshal(seen.Spec.(*v1.Cluster).GetAttached())
		require.NoError(t, err)
		assert.JSONEq(t, string(recorded.JSON()), string(native))
	})
}

func TestRecordedOperations(t *testing.T) {
	eachRecording(t, "*.operation.json", func(t *testing.T, _ string, recorded simkit.Object) {
		progress, err := replaying(t, recorded, &longrunningpb.Operation{}).Poll(t.Context(), refTo(v1.Kind_ATTACHED, "web"), recorded.Text("name"))
		require.NoError(t, err)
		assert.Equal(t, recorded.Bool("done"), progress.Done)
		assert.Nil(t, progress.Failure)
	})
}

func TestRecordedErrors(t *testing.T) {
	eachRecording(t, "*.error.json", func(t *testing.T, _ string, recorded simkit.Object) {
		refusal := status.Error(codes.Code(code.Code_value[recorded.Text("error.status")]), recorded.Text("error.message"))
		client := connect(t, account(serve(t, func(context.Context) (proto.Message, error) { return nil, refusal })))
		_, err := client.Observe(t.Context(), refTo(v1.Kind_ATTACHED, "web"))
		assert.True(t, platform.Is(err, platform.NotFound))
		assert.EqualError(t, err, recorded.Text("error.message"))
	})
}

func TestRecordedRequestsConverge(t *testing.T) {
	eachRecording(t, "*create-attached.request.json", func(t *testing.T, file string, recorded simkit.Object) {
		g := gatewaytest.Start(t, gatewaytest.Options{})
		body := func(request simkit.Object, version string) string {
			delete(request, "name")
			delete(request, "platformVersion")
			return string(simkit.Object{"provider": "providers/sim-gcp", "location": "us-west1", "version": version, "attached": request}.JSON())
		}
		assert.Empty(t, g.Post(create, body(recorded, "1.33")).Succeeds().Get("response.status.drift"))
		update := readObject(t, strings.Replace(file, "09-create", "12-update", 1))
		updated := g.Patch(cluster, body(update, "1.34")).Succeeds()
		assert.Empty(t, updated.Get("response.status.drift"))
		assert.Equal(t, update.Text("description"), g.Sim.MultiCloud.Get(upstreamName("attached", "web")).Text("description"))
	})
}
