package selfservice_test

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// leaveSpecsAlone lists the RPCs and source files that write, but never to the spec of a cluster or pool.
var leaveSpecsAlone = []string{
	"CreateProject", "UpdateProject", "DeleteProject", "CreateProvider", "UpdateProvider", "DeleteProvider",
	"CreateGuardrail", "UpdateGuardrail", "DeleteGuardrail", "CreateBlueprint", "UpdateBlueprint", "DeleteBlueprint", "RenderBlueprint",
	"CreateClusterTemplate", "UpdateClusterTemplate", "DeleteClusterTemplate", "ReconcileClusterTemplate", "ImportClusterTemplate",
	"SetIamPolicy", "TestIamPermissions", "SetUpstreamIamPolicy", "GenerateKubeconfig", "WaitOperation", "DeleteOperation",
	"CreateRollout", "UpdateRollout", "DeleteRollout", "PauseRollout", "CancelRollout", "SkipRollout",
	"CreateWebhook", "UpdateWebhook", "DeleteWebhook", "RevealWebhookSecret", "TestWebhook", "ReplayWebhook",

	"internal/engine/admission/admission.go",  // The RPCs' shared path.
	"internal/engine/admission/operations.go", // CancelOperation's.
	"internal/engine/admission/expiry.go",     // It deletes whole clusters, as DeleteCluster does.
	"internal/engine/admission/preflight.go",  // It stores a plan.
	"internal/quota/quota.go",                 // It counts nodes.
	"internal/engine/admission/restore.go",    // It pauses clusters, and fails their operations.
	"internal/guardrail/audit.go",             // It sets status.violations.
	"internal/rollout/plan.go",                // Its transactions are rolled back.
	"internal/rollout/health.go",              // It records an observation.
}

// A new RPC or background job fails this test until it is in one of the two lists.
func TestEveryWriterIsTried(t *testing.T) {
	t.Parallel()
	listed := slices.Clone(leaveSpecsAlone)
	for _, p := range paths {
		listed = append(listed, p.via)
	}
	assert.ElementsMatch(t, slices.Concat(writingRPCs(), filesThatLockClusters(t)), slices.Compact(slices.Sorted(slices.Values(listed))))
}

// writingRPCs returns the RPCs whose route is not a GET.
func writingRPCs() (names []string) {
	protoregistry.GlobalFiles.RangeFilesByPackage("fleetgate.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			for j, methods := 0, file.Services().Get(i).Methods(); j < methods.Len(); j++ {
				if proto.GetExtension(methods.Get(j).Options(), annotations.E_Http).(*annotations.HttpRule).GetGet() == "" {
					names = append(names, string(methods.Get(j).Name()))
				}
			}
		}
		return true
	})
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// filesThatLockClusters finds the callers of package txn, which is the only way to change a cluster.
func filesThatLockClusters(t *testing.T) (names []string) {
	root, locks := os.DirFS("../.."), regexp.MustCompile(`(?i)txns\.(Update|Lock)\w*\(`)
	require.NoError(t, fs.WalkDir(root, "internal", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		if locks.Match(source) {
			names = append(names, name)
		}
		return err
	}))
	return names
}
