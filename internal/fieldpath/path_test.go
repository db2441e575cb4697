package fieldpath_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/fieldpath"
)

var cluster = (*v1.Cluster)(nil).ProtoReflect().Descriptor()

var spellings = map[string]string{
	"deletionProtection":             "deletion_protection",
	"gke.resourceLabels.costCenter":  "gke.resource_labels.costCenter",
	"labels.example.com/team":        "labels.`example.com/team`",
	"labels.`a``b`":                  "labels.`a``b`",
	"labels.`*`":                     "labels.`*`",
	"initialNodePools.`a`.nodeCount": "initial_node_pools.a.node_count",
}

func TestParse(t *testing.T) {
	t.Parallel()
	for text, want := range spellings {
		assert.Equal(t, want, fieldpath.MustParse(cluster, text).String())
	}
	for text, want := range map[string]string{
		"": "has no field", "gke.": "has no field", "gke.nope": `has no field "nope"`,
		"version.major": "no fields of its own", "gke.locations.0": "is a list",
		"labels.": "name one key", "labels.*": "name one key", "labels.`a": "not closed", "labels.`a`b": "only a dot",
	} {
		_, err := fieldpath.Parse(cluster, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestCoversAndIn(t *testing.T) {
	t.Parallel()
	path := func(text string) fieldpath.Path { return fieldpath.MustParse(cluster, text) }
	assert.True(t, path("labels").Covers(path("labels.a")))
	assert.False(t, path("labels.a").Covers(path("labels")))
	assert.False(t, path("labels.a").Covers(path("labels.ab")))
	assert.True(t, path("gke.resource_labels.a").In("gke.resource_labels"))
	assert.False(t, path("gke.network_policy").In("gke.network"))
}

func FuzzParse(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Add("labels.`" + strings.Repeat("\x1b", 2000) + "`.x")
	f.Fuzz(func(t *testing.T, text string) {
		path, err := fieldpath.Parse(cluster, text)
		if err != nil {
			require.Less(t, len(err.Error()), 1000)
			require.NotContains(t, err.Error(), "\x1b")
			return
		}
		require.True(t, slices.Equal(path, fieldpath.MustParse(cluster, path.String())))
		require.False(t, path.Has(&v1.Cluster{}))
	})
}
