package api_test

import (
	"testing"
	"time"

	longrunning "cloud.google.com/go/longrunning/autogen"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

func TestGooglesOperationsClient(t *testing.T) {
	t.Parallel()
	g, ctx := startIdle(t), t.Context()
	client, err := longrunning.NewOperationsClient(ctx, option.WithGRPCConn(g.Conn), option.WithoutAuthentication())
	require.NoError(t, err)
	create, upgrade := g.createWeb(`"gke": {}, "version": "1.33"`).Name(), g.Patch(web, `{"version": "1.34"}`).Name()
	list := func(filter string) (names []string) {
		for op, err := range client.ListOperations(ctx, &longrunningpb.ListOperationsRequest{Name: "projects/demo/operations", Filter: filter, PageSize: 1}).All() {
			require.NoError(t, err)
			names = append(names, op.GetName())
		}
		return names
	}
	assert.Equal(t, []string{upgrade, create}, list(`target = "`+web+`"`))

	op, err := client.WaitOperation(ctx, &longrunningpb.WaitOperationRequest{Name: create, Timeout: durationpb.New(time.Millisecond)})
	require.NoError(t, err)
	assert.False(t, op.GetDone())
	assert.Equal(t, codes.FailedPrecondition, status.Code(client.DeleteOperation(ctx, &longrunningpb.DeleteOperationRequest{Name: create})))

	require.NoError(t, client.CancelOperation(ctx, &longrunningpb.CancelOperationRequest{Name: upgrade}))
	op, err = client.GetOperation(ctx, &longrunningpb.GetOperationRequest{Name: upgrade})
	require.NoError(t, err)
	assert.EqualValues(t, codes.Canceled, op.GetError().GetCode())
	assert.Equal(t, []string{create}, list("done = false"))

	g.Work()
	op, err = client.WaitOperation(ctx, &longrunningpb.WaitOperationRequest{Name: create})
	require.NoError(t, err)
	var made v1.Cluster
	require.NoError(t, op.GetResponse().UnmarshalTo(&made))
	assert.Equal(t, "1.33", made.GetVersion())

	require.NoError(t, client.DeleteOperation(ctx, &longrunningpb.DeleteOperationRequest{Name: upgrade}))
	assert.Equal(t, []string{create}, list(""))
}
