//nolint:staticcheck // AWS and Azure are deprecated, but served until March 2027.
package multicloudsim_test

import (
	"os"
	"strings"
	"testing"

	multicloud "cloud.google.com/go/gkemulticloud/apiv1"
	pb "cloud.google.com/go/gkemulticloud/apiv1/gkemulticloudpb"
	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
	"github.com/fleetgate/fleetgate/internal/sim/multicloudsim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
	"github.com/fleetgate/fleetgate/internal/testfiles"
)

const (
	location = "projects/p/locations/us-west1"
	attached = location + "/attachedClusters/a"

	attachedJSON = `{"platformVersion": "1.33.0-gke.1", "distribution": "eks", "description": "old", "tags": {"p/k": "v"},
"oidcConfig": {"issuerUrl": "https://issuer.example"}, "fleet": {"project": "projects/p"}}`
	awsJSON = `{"awsRegion": "us-west-2", "fleet": {"project": "projects/p"}, "authorization": {},
"networking": {"vpcId": "v", "podAddressCidrBlocks": ["10.0.0.0/16"], "serviceAddressCidrBlocks": ["10.1.0.0/16"]},
"controlPlane": {"version": "1.33.1-gke.100", "subnetIds": ["s"], "iamInstanceProfile": "i", "databaseEncryption": {"kmsKeyArn": "k"},
"configEncryption": {"kmsKeyArn": "k"}, "awsServicesAuthentication": {"roleArn": "r"}}}`
	awsPoolJSON = `{"version": "1.33.1-gke.100", "subnetId": "s", "maxPodsConstraint": {"maxPodsPerNode": 110},
"autoscaling": {"minNodeCount": 1, "maxNodeCount": 2}, "config": {"iamInstanceProfile": "i", "configEncryption": {"kmsKeyArn": "k"}}}`
	azureJSON = `{"azureRegion": "westus2", "resourceGroupId": "g", "azureClient": "c", "fleet": {"project": "projects/p"}, "authorization": {},
"networking": {"virtualNetworkId": "v", "podAddressCidrBlocks": ["10.0.0.0/16"], "serviceAddressCidrBlocks": ["10.1.0.0/16"]},
"controlPlane": {"version": "1.33.1-gke.100", "sshConfig": {"authorizedKey": "k"}}}`
	azurePoolJSON = `{"version": "1.33.1-gke.100", "subnetId": "s", "maxPodsConstraint": {"maxPodsPerNode": 110},
"autoscaling": {"minNodeCount": 1, "maxNodeCount": 2}, "config": {"sshConfig": {"authorizedKey": "k"}}}`
)

func dial(t *testing.T, s *simtest.Sim) *grpc.ClientConn {
	t.Helper()
	conn, err := grpc.NewClient("passthrough:///"+strings.TrimPrefix(s.URL, "http://"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func attachedClient(t *testing.T, s *simtest.Sim) *multicloud.AttachedClustersClient {
	t.Helper()
	client, err := multicloud.NewAttachedClustersClient(t.Context(), option.WithGRPCConn(dial(t, s)), option.WithoutAuthentication())
	require.NoError(t, err)
	return client
}

func parse[M proto.Message](t *testing.T, m M, data string) M {
	t.Helper()
	require.NoError(t, protojson.Unmarshal([]byte(data), m))
	return m
}

func createAttached(t *testing.T) *pb.CreateAttachedClusterRequest {
	t.Helper()
	return &pb.CreateAttachedClusterRequest{Parent: location, AttachedClusterId: "a", AttachedCluster: parse(t, &pb.AttachedCluster{}, attachedJSON)}
}

func mask(paths ...string) *fieldmaskpb.FieldMask { return &fieldmaskpb.FieldMask{Paths: paths} }

func TestAttachedLifecycle(t *testing.T) {
	t.Parallel()
	s, ctx := simtest.Start(t), t.Context()
	client := attachedClient(t, s)

	dry := createAttached(t)
	dry.ValidateOnly = true
	_, err := client.CreateAttachedCluster(ctx, dry)
	require.NoError(t, err)
	require.Empty(t, s.MultiCloud.Clusters("p"))

	create, err := client.CreateAttachedCluster(ctx, createAttached(t))
	require.NoError(t, err)
	made, err := create.Wait(ctx)
	require.NoError(t, err)
	assert.Equal(t, "projects/"+googlesim.ProjectNumber("p")+"/locations/us-west1/attachedClusters/a", made.GetName())
	assert.Equal(t, pb.AttachedCluster_RUNNING, made.GetState())
	assert.Empty(t, made.GetTags())

	release := s.Hold()
	update, err := client.UpdateAttachedCluster(ctx, &pb.UpdateAttachedClusterRequest{
		AttachedCluster: &pb.AttachedCluster{Name: attached, Etag: made.GetEtag(), PlatformVersion: "1.34.0-gke.1"},
		UpdateMask:      mask("description", "platform_version"),
	})
	require.NoError(t, err)
	assert.Equal(t, "old", s.MultiCloud.Get(attached).Text("description"))
	_, err = client.DeleteAttachedCluster(ctx, &pb.DeleteAttachedClusterRequest{Name: attached})
	assert.Equal(t, codes.FailedPrecondition, status.Code(err))
	release()
	updated, err := update.Wait(ctx)
	require.NoError(t, err)
	assert.Empty(t, updated.GetDescription())
	assert.Equal(t, "1.34", updated.GetKubernetesVersion())

	_, err = client.DeleteAttachedCluster(ctx, &pb.DeleteAttachedClusterRequest{Name: attached, Etag: made.GetEtag()})
	assert.Equal(t, codes.Aborted, status.Code(err))
	for range 2 {
		deletion, err := client.DeleteAttachedCluster(ctx, &pb.DeleteAttachedClusterRequest{Name: attached, AllowMissing: true})
		require.NoError(t, err)
		require.NoError(t, deletion.Wait(ctx))
	}
	assert.Nil(t, s.MultiCloud.Get(attached))
	assert.Len(t, s.Writes(), 6)
}

func TestImportManifestAndPaging(t *testing.T) {
	t.Parallel()
	s, ctx := simtest.Start(t), t.Context()
	client := attachedClient(t, s)
	config, err := client.GetAttachedServerConfig(ctx, &pb.GetAttachedServerConfigRequest{Name: location + "/attachedServerConfig"})
	require.NoError(t, err)
	newest := config.GetValidVersions()[0].GetVersion()
	manifest, err := client.GenerateAttachedClusterInstallManifest(ctx,
		&pb.GenerateAttachedClusterInstallManifestRequest{Parent: location, AttachedClusterId: "b", PlatformVersion: newest})
	require.NoError(t, err)
	assert.Contains(t, manifest.GetManifest(), "1.35.0-gke.2")
	_, err = client.ImportAttachedCluster(ctx, &pb.ImportAttachedClusterRequest{
		Parent: location, FleetMembership: "projects/p/locations/global/memberships/b", PlatformVersion: newest, Distribution: "aks",
	})
	require.NoError(t, err)
	require.NoError(t, s.MultiCloud.Create(attached, simkit.MustParse(attachedJSON)))
	require.NoError(t, s.MultiCloud.Edit(attached, func(o simkit.Object) { o.Set("fleet.future", true) }))

	var listed []*pb.AttachedCluster
	for cluster, err := range client.ListAttachedClusters(ctx, &pb.ListAttachedClustersRequest{Parent: location, PageSize: 1}).All() {
		require.NoError(t, err)
		listed = append(listed, cluster)
	}
	require.Len(t, listed, 2)
	assert.Len(t, s.Requests(simkit.On("", "/List")), 2)
	assert.NotEmpty(t, listed[0].GetFleet().ProtoReflect().GetUnknown())
	assert.Equal(t, "aks", listed[1].GetDistribution())
	_, err = client.ListAttachedClusters(ctx, &pb.ListAttachedClustersRequest{Parent: "projects/p/locations/-"}).Next()
	assert.Equal(t, codes.InvalidArgument, status.Code(err))
}

func TestAWS(t *testing.T) {
	t.Parallel()
	s, ctx := simtest.Start(t), t.Context()
	client, cluster := pb.NewAwsClustersClient(dial(t, s)), location+"/awsClusters/c"
	require.NoError(t, s.MultiCloud.Create(cluster, simkit.MustParse(awsJSON)))
	create := &pb.CreateAwsNodePoolRequest{Parent: cluster, AwsNodePoolId: "n", AwsNodePool: parse(t, &pb.AwsNodePool{}, awsPoolJSON)}

	maintenance, err := s.MultiCloud.StartAutoUpgrade(cluster, "1.34.1-gke.100")
	require.NoError(t, err)
	_, err = client.CreateAwsNodePool(ctx, create)
	require.ErrorContains(t, err, maintenance.Operation)
	maintenance.Finish()
	assert.Equal(t, "1.34.1-gke.100", s.MultiCloud.Get(cluster).Text("controlPlane.version"))

	_, err = client.CreateAwsNodePool(ctx, create)
	require.NoError(t, err)
	pool, err := client.GetAwsNodePool(ctx, &pb.GetAwsNodePoolRequest{Name: cluster + "/awsNodePools/n"})
	require.NoError(t, err)
	assert.Equal(t, pb.AwsVolumeTemplate_GP2, pool.GetConfig().GetRootVolume().GetVolumeType())
	_, err = client.DeleteAwsCluster(ctx, &pb.DeleteAwsClusterRequest{Name: cluster})
	require.ErrorContains(t, err, "still has node pools")

	for path, refusal := range map[string]string{
		"subnet_id": "not allowed", "config.iam_instance_profile": "is required", "version": "never lead",
	} {
		_, err = client.UpdateAwsNodePool(ctx, &pb.UpdateAwsNodePoolRequest{
			AwsNodePool: &pb.AwsNodePool{Name: pool.GetName(), Version: "1.35.1-gke.100"}, UpdateMask: mask(path),
		})
		require.ErrorContains(t, err, refusal)
	}
}

func TestAzure(t *testing.T) {
	t.Parallel()
	s, cluster := simtest.Start(t), location+"/azureClusters/c"
	require.NoError(t, s.MultiCloud.Create(cluster, simkit.MustParse(azureJSON)))
	require.NoError(t, s.MultiCloud.Create(cluster+"/azureNodePools/n", simkit.MustParse(azurePoolJSON)))
	assert.Equal(t, "1", s.MultiCloud.Get(cluster+"/azureNodePools/n").Text("azureAvailabilityZone"))

	_, err := pb.NewAzureClustersClient(dial(t, s)).UpdateAzureCluster(t.Context(),
		&pb.UpdateAzureClusterRequest{AzureCluster: &pb.AzureCluster{Name: cluster, AzureClient: "other"}, UpdateMask: mask("azureClient")})
	require.NoError(t, err)
	assert.Equal(t, "other", s.MultiCloud.Get(cluster).Text("azureClient"))
	assert.Equal(t, []string{"azureClient"}, simkit.MustParse(s.Writes()[0].Body).Texts("updateMask.paths"))
}

func TestFaultsAndCancel(t *testing.T) {
	t.Parallel()
	s, ctx := simtest.Start(t), t.Context()
	client := attachedClient(t, s)

	restore := s.Google.DisableAPI(multicloudsim.Service)
	_, err := client.CreateAttachedCluster(ctx, createAttached(t))
	assert.Equal(t, codes.PermissionDenied, status.Code(err))
	restore()

	s.Inject(simkit.Fault{LoseAnswer: true})
	s.Inject(simkit.Fault{FailOperation: "no capacity"})
	_, err = client.CreateAttachedCluster(ctx, createAttached(t))
	assert.Equal(t, codes.Unavailable, status.Code(err))
	assert.Equal(t, "ERROR", s.MultiCloud.Get(attached).Text("state"))

	release := s.Hold()
	deletion, err := client.DeleteAttachedCluster(ctx, &pb.DeleteAttachedClusterRequest{Name: attached})
	require.NoError(t, err)
	require.NoError(t, client.CancelOperation(ctx, &longrunningpb.CancelOperationRequest{Name: deletion.Name()}))
	release()
	assert.Equal(t, codes.Canceled, status.Code(deletion.Wait(ctx)))
	assert.Equal(t, "ERROR", s.MultiCloud.Get(attached).Text("state"))
}

func TestWorkSurvivesRestart(t *testing.T) {
	t.Parallel()
	opts := sim.Options{StateDir: t.TempDir()}
	first := simtest.StartWith(t, opts)
	first.Hold()
	create, err := attachedClient(t, first).CreateAttachedCluster(t.Context(), createAttached(t))
	require.NoError(t, err)
	first.Stop()

	made, err := attachedClient(t, simtest.StartWith(t, opts)).CreateAttachedClusterOperation(create.Name()).Wait(t.Context())
	require.NoError(t, err)
	assert.Equal(t, pb.AttachedCluster_RUNNING, made.GetState())
}

func TestReflection(t *testing.T) {
	t.Parallel()
	stream, err := reflectionpb.NewServerReflectionClient(dial(t, simtest.Start(t))).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	require.NoError(t, stream.Send(&reflectionpb.ServerReflectionRequest{MessageRequest: &reflectionpb.ServerReflectionRequest_ListServices{}}))
	answer, err := stream.Recv()
	require.NoError(t, err)
	assert.Contains(t, answer.String(), "google.cloud.gkemulticloud.v1.AwsClusters")
}

func TestRecordingsComeBackAsSeeded(t *testing.T) {
	t.Parallel()
	for _, file := range testfiles.GlobData(t, "recordings/multicloud/*/*/*-get.attached.json") {
		recorded, err := os.ReadFile(file)
		require.NoError(t, err)
		s, want := simtest.Start(t), parse(t, &pb.AttachedCluster{}, string(recorded))
		want.Name, err = s.MultiCloud.Seed("p", recorded)
		require.NoError(t, err)
		got, err := attachedClient(t, s).GetAttachedCluster(t.Context(), &pb.GetAttachedClusterRequest{Name: want.GetName()})
		require.NoError(t, err)
		assert.True(t, proto.Equal(want, got), file)
	}
}
