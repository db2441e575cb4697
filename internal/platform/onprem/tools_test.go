package onprem_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
)

func TestKubectlLoadsTheKubeconfig(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("kubectl"); err != nil {
		t.Skip("kubectl is not installed")
	}
	w, file := startWith(t, metal), filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(file, []byte(w.Post(cluster+":generateKubeconfig", `{}`).OK().Text("kubeconfig")), 0o600))
	view, err := exec.CommandContext(t.Context(), "kubectl", "config", "view", "--minify", "--kubeconfig", file).CombinedOutput()
	require.NoError(t, err, string(view))
	assert.Contains(t, string(view), "connectgateway.googleapis.com")
}

// That is how grpcurl learns to print an error's details.
func TestReflectionDescribesPreflightResults(t *testing.T) {
	t.Parallel()
	stream, err := reflection.NewServerReflectionClient(start(t).Conn).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	require.NoError(t, stream.Send(&reflection.ServerReflectionRequest{
		MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: "fleetgate.onprem.v1.ValidationCheck"},
	}))
	answer, err := stream.Recv()
	require.NoError(t, err)
	assert.NotEmpty(t, answer.GetFileDescriptorResponse().GetFileDescriptorProto())
}
