package resource

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetgate/fleetgate/internal/problem"
)

var versionSyntax = regexp.MustCompile(`^\d{1,9}\.\d{1,9}(\.\d{1,9}(-[a-z]{1,16}\.\d{1,9}([.+-][a-z0-9.+-]{1,32})?)?)?$`)

// IsVersion reports whether text is a release such as 1.33.5-gke.1080000, or a prefix of one.
func IsVersion(text string) bool { return versionSyntax.MatchString(text) }

// VersionKey returns a version's numbers, which order it.
func VersionKey(version string) []int64 {
	var key []int64
	for digits := range strings.FieldsFuncSeq(version, func(r rune) bool { return r < '0' || r > '9' }) {
		number, _ := strconv.ParseInt(digits, 10, 64) // An overflow saturates, which keeps the order.
		key = append(key, number)
	}
	return key
}

// CompareVersions orders two versions over the parts that both have, so a
// prefix equals each release that it matches.
func CompareVersions(a, b string) int {
	keyA, keyB := VersionKey(a), VersionKey(b)
	shared := min(len(keyA), len(keyB))
	return slices.Compare(keyA[:shared], keyB[:shared])
}

// SortVersions puts the newest first.
func SortVersions(versions []string) {
	slices.SortFunc(versions, func(a, b string) int { return slices.Compare(VersionKey(b), VersionKey(a)) })
}

// NewestMatch returns the newest of releases that version is or is a prefix of, or "".
func NewestMatch(version string, releases []string) string {
	matches := slices.DeleteFunc(slices.Clone(releases), func(release string) bool {
		return CompareVersions(version, release) != 0 || len(VersionKey(release)) < len(VersionKey(version))
	})
	if len(matches) == 0 {
		return ""
	}
	SortVersions(matches)
	return matches[0]
}

// Skew is a platform's limits on versions, in minor releases. Zero is no limit.
// On every platform, a version never falls and a pool never leads its cluster.
type Skew struct {
	// Step is how far one upgrade may go.
	Step int64
	// PoolLag is how far a pool may trail its cluster. It is read from the cluster's rules.
	PoolLag int64
}

// Version returns the release that o will run once its queue is done, or "" if
// that is not known.
func (o *Object) Version() string {
	running, wanted := o.Status.GetVersion(), VersionOf(o.Fields)
	if running == "" || o.Absent() || CompareVersions(wanted, running) > 0 {
		return wanted
	}
	return running
}

// CheckUpgrade returns FAILED_PRECONDITION unless name may go from one version to another.
func (s Skew) CheckUpgrade(name Name, from, to string) error {
	switch {
	case CompareVersions(to, from) < 0:
		return problem.New(problem.VersionSkew,
			"version %s is below %s, which %s runs or is queued to run; nothing is ever downgraded", to, from, name)
	case s.Step > 0 && minorsBetween(from, to) > s.Step:
		return problem.New(problem.VersionSkew,
			"version %s is too far from %s: %s may go up %d minor release at a time", to, from, name, s.Step)
	}
	return nil
}

// CheckPool returns FAILED_PRECONDITION unless a pool may run its version beside its cluster's.
func (s Skew) CheckPool(pool Name, poolVersion, clusterVersion string) error {
	switch {
	case CompareVersions(poolVersion, clusterVersion) > 0:
		return problem.New(problem.VersionSkew,
			"version %s of %s would be newer than its cluster's %s; upgrade the cluster first", poolVersion, pool, clusterVersion)
	case s.PoolLag > 0 && minorsBetween(poolVersion, clusterVersion) > s.PoolLag:
		return problem.New(problem.VersionSkew,
			"version %s of %s would trail its cluster's %s by more than %d minor releases", poolVersion, pool, clusterVersion, s.PoolLag)
	}
	return nil
}

// minorsBetween is zero where it cannot tell, which leaves the verdict to the platform.
func minorsBetween(from, to string) int64 {
	a, b := VersionKey(from), VersionKey(to)
	if len(a) < 2 || len(b) < 2 || a[0] != b[0] {
		return 0
	}
	return b[1] - a[1]
}
