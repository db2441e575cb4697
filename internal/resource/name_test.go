package resource_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/resource"
)

func TestNames(t *testing.T) {
	t.Parallel()
	name, err := resource.NodePools.Parse("name", "projects/p/clusters/c/nodePools/n")
	require.NoError(t, err)
	assert.EqualValues(t, "projects/p", name.Project())
	assert.EqualValues(t, "projects/p/clusters/c", name.Root())
	assert.Same(t, resource.NodePool, resource.TypeOf(name))
	assert.Nil(t, resource.TypeOf(name.Project()))
	assert.True(t, resource.IDs.Pattern.MatchString(resource.NodePools.NewID()))

	_, err = resource.Clusters.Parse("parent", "projects/-/clusters/c")
	assert.ErrorContains(t, err, "must have the form projects/{project}/clusters/{cluster}")
}

func FuzzName(f *testing.F) {
	for _, text := range []string{
		"", "projects/p/clusters/c", "projects/-/clusters/-", "/projects/p/clusters/c", "projects/p/clusters/c/",
		"projects//clusters/c", "clusters/c", "projects/p/clusters/C", "projects/p/clusters/c\n",
		"projects/p/clusters/" + strings.Repeat("c", 64),
	} {
		f.Add(text)
	}
	form := regexp.MustCompile(`^projects/(-|[a-z0-9][a-z0-9-]{0,62})/clusters/(-|[a-z0-9][a-z0-9-]{0,62})$`)
	f.Fuzz(func(t *testing.T, text string) {
		name, err := resource.Clusters.ParsePattern("name", text)
		require.Equal(t, form.MatchString(text), err == nil)
		if err == nil {
			require.Equal(t, name, resource.Clusters.Name(name.Project(), name.ID()))
		}
	})
}
