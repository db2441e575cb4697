package resource_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/resource"
)

func TestNewestMatch(t *testing.T) {
	t.Parallel()
	releases := []string{"1.33.9-gke.5", "1.33.10-gke.2", "1.33.10-gke.10", "1.34"}
	for version, want := range map[string]string{
		"1.33": "1.33.10-gke.10", "1.33.9": "1.33.9-gke.5", "1.33.10-gke.2": "1.33.10-gke.2", "1.3": "", "1.33.1": "", "1.34.1": "",
	} {
		assert.Equal(t, want, resource.NewestMatch(version, releases), version)
	}
}

func TestSkew(t *testing.T) {
	t.Parallel()
	const running = "1.33.5-gke.2"
	skew := resource.Skew{Step: 1, PoolLag: 2}
	for version, allowed := range map[string]struct{ upgrade, pool bool }{
		"1.30": {}, "1.31": {pool: true}, "1.33.5-gke.1": {pool: true}, "1.33": {true, true},
		"1.33.10": {upgrade: true}, "1.34": {upgrade: true}, "1.35": {},
	} {
		assert.Equal(t, allowed.upgrade, skew.CheckUpgrade("c", running, version) == nil, version)
		assert.Equal(t, allowed.pool, skew.CheckPool("p", version, running) == nil, version)
	}
}

func FuzzVersion(f *testing.F) {
	f.Add("1.33", "1.33.5-gke.1080000")
	f.Add("1.9.1-gke.1+99999999999999999999", "latest")
	f.Fuzz(func(t *testing.T, a, b string) {
		require.Equal(t, resource.CompareVersions(a, b), -resource.CompareVersions(b, a))
		if resource.IsVersion(a) {
			key := resource.VersionKey(a)
			require.Equal(t, a, resource.NewestMatch(fmt.Sprintf("%d.%d", key[0], key[1]), []string{a}))
			require.Negative(t, resource.CompareVersions(a, fmt.Sprintf("%d.%d", key[0], key[1]+1)))
		}
	})
}
