package eks_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	awseks "github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/testfiles"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

// TestOnMoto runs the examples on moto, a fake of AWS that others wrote. It has no DescribeUpdate and
// no list of versions. What the gateway did is read back with the SDK alone.
func TestOnMoto(t *testing.T) {
	t.Parallel()
	endpoint := os.Getenv("MOTO_URL")
	if endpoint == "" {
		t.Skip("MOTO_URL does not name a running moto_server; .ci/run shows how to start one")
	}
	// The two take turns, since moto has no locks.
	t.Run("ours", func(t *testing.T) {
		example := simkit.MustParse(testfiles.Example(t, "eks"))
		example.Set("eks.addons", nil) // moto has neither.
		example.Set("eks.accessEntries", nil)
		liveOnMoto(t, endpoint, example.JSON())
	})
	t.Run("the test data's, as it stands", func(t *testing.T) {
		liveOnMoto(t, endpoint, testfiles.ReadData(t, "examples/eks-cluster.json"))
	})
}

func liveOnMoto(t *testing.T, endpoint string, body []byte) {
	g, ctx, region := gatewaytest.Start(t, gatewaytest.Options{}), t.Context(), simkit.MustParse(body).Text("location")
	// moto takes any key, but needs a signature to tell which service is meant.
	require.NoError(t, os.WriteFile(filepath.Join(g.CredentialsDir, "moto"), []byte("[default]\naws_access_key_id = moto-key\naws_secret_access_key = moto-secret\n"), 0o600))
	moto := awseks.New(awseks.Options{
		Region: region, BaseEndpoint: &endpoint, Retryer: aws.NopRetryer{}, Credentials: credentials.NewStaticCredentialsProvider("moto-key", "moto-secret", ""),
	})
	// moto loads a service at its first call, which on a busy machine outlasts a lease.
	_, err := moto.ListClusters(ctx, &awseks.ListClustersInput{})
	require.NoError(t, err)
	g.Delete("providers/sim-aws").OK()
	g.Post("providers?providerId=sim-aws", fmt.Sprintf(`{"aws": {"accountId": "123456789012", "endpoint": %q}, "regions": [%q],
		"credentials": {"file": "moto"}, "allowedProjects": ["*"]}`, endpoint, region)).OK()

	id := "web-" + strings.ToLower(rand.Text()[:8]) // moto outlives the test.
	cluster, nodegroup := "projects/demo/clusters/"+id, &awseks.DescribeNodegroupInput{ClusterName: &id, NodegroupName: new("general")}
	pool := cluster + "/nodePools/general"
	checkSize := func(nodes int) {
		t.Helper()
		described, err := moto.DescribeNodegroup(ctx, nodegroup)
		require.NoError(t, err)
		assert.EqualValues(t, nodes, *described.Nodegroup.ScalingConfig.DesiredSize)
		assert.Equal(t, nodes, g.Get(pool).OK().Int("status.nodeCount"))
	}
	checkInOrder := func() {
		t.Helper()
		for _, name := range []string{cluster, pool} {
			got := g.Get(name).OK()
			assert.Equal(t, "ACTIVE", got.Text("state"), name)
			for _, drift := range got.Objects("status.drift") {
				assert.Equal(t, "eks.access_config.authentication_mode", drift.Text("field"), "moto forgets only accessConfig")
			}
		}
		for _, condition := range g.Get("providers/sim-aws").OK().Objects("status.conditions") {
			assert.Equal(t, "UnrecordedObjects", condition.Text("type"), "only other tests' clusters are no trouble: %v", condition)
		}
	}

	g.Post("projects/demo/clusters?clusterId="+id, string(body)).Succeeds()
	described, err := moto.DescribeCluster(ctx, &awseks.DescribeClusterInput{Name: &id})
	require.NoError(t, err)
	assert.Equal(t, simkit.MustParse(body).Text("version"), *described.Cluster.Version)
	assert.Equal(t, g.Get(cluster).OK().Text("uid"), described.Cluster.Tags["fleetgate-uid"])
	checkInOrder()

	g.Patch(pool, `{"nodeCount": 5}`).Succeeds()
	checkSize(5)
	g.Post(cluster+":reconcile", `{"mode": "REFRESH"}`).Succeeds()
	g.Sync()
	checkInOrder()

	// A refresh shows what someone else has done.
	_, err = moto.UpdateNodegroupConfig(ctx, &awseks.UpdateNodegroupConfigInput{
		ClusterName: &id, NodegroupName: nodegroup.NodegroupName,
		ScalingConfig: &types.NodegroupScalingConfig{MinSize: aws.Int32(7), MaxSize: aws.Int32(7), DesiredSize: aws.Int32(7)},
	})
	require.NoError(t, err)
	g.Post(pool+":reconcile", `{"mode": "REFRESH"}`).Succeeds()
	checkSize(7)
	assert.NotEmpty(t, g.Get(pool).OK().Get("status.drift"))

	g.Delete(cluster + "?force=true").Succeeds()
	g.Get(cluster).Refused("NOT_FOUND")
	_, err = moto.DescribeCluster(ctx, &awseks.DescribeClusterInput{Name: &id})
	require.ErrorAs(t, err, new(*types.ResourceNotFoundException))
}
