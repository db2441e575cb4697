package service

import (
	"strings"
	"testing"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// The rules come from permissions and fields. The test goes by the RPCs' names, so the two must agree.
func TestEveryRPCHasTheRuleThatItsNamePromises(t *testing.T) {
	t.Parallel()
	seen := map[check]bool{}
	for method, r := range rules() {
		require.NotNil(t, r, "%s needs a permission option, and a name, parent or resource in its request", method)
		name, want := string(method.Name()), checkNamed
		switch {
		case name == "ListBlueprintRevisions" || name == "ListRolloutTargets": // They are parts of one resource.
		case strings.HasPrefix(name, "List") || strings.HasPrefix(name, "Watch") || name == "SummarizeClusters":
			want = checkList
		case strings.HasPrefix(name, "Create"):
			want = checkCreate
			assert.NotNil(t, r.id, method)
			assert.Equal(t, r.collection.Parent != nil, r.name != nil, method)
		case strings.HasPrefix(name, "Update"):
			want = checkUpdate
		case strings.HasSuffix(name, "Operation") || name == "GetCaller":
			want = checkInHandler
		case name == "GetProvider" || name == "QueryVersions" || name == "ResolveImage" || name == "GenerateInstallManifest":
			want = checkProvider
		case name == "GetCluster" || name == "GetNodePool" || name == "GetClusterTemplate":
			want = checkGet
		}
		assert.Equal(t, want, r.check, method)
		seen[r.check] = true
	}
	assert.Len(t, seen, int(checkInHandler)+1)
}

func TestNobodyMayCallAnRPCWithoutAPermission(t *testing.T) {
	t.Parallel()
	undeclared := longrunningpb.File_google_longrunning_operations_proto.Services().Get(0).Methods().ByName("GetOperation")
	assert.Nil(t, newRule(undeclared))
	_, err := Guard{}.Authorize(t.Context(), undeclared, &longrunningpb.GetOperationRequest{})
	assert.True(t, problem.Is(err, problem.PermissionDenied), err)
}
