package onpremsim

import (
	"path"
	"regexp"
	"strings"

	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
)

// name is the resource name of a cluster, a pool or a location.
type name string

// anywhere stands for every location or cluster in a list.
const anywhere = "-"

var (
	namePattern = regexp.MustCompile(`^projects/[^/]+/locations/[a-z]+-[a-z]+\d+/` +
		`((bareMetal|vmware)(Admin)?Clusters|bareMetalClusters/[^/]+/bareMetalNodePools|vmwareClusters/[^/]+/vmwareNodePools)/[^/]+$`)
	idPattern         = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`)
	membershipPattern = regexp.MustCompile(`^projects/([^/]+)(/locations/[^/]+/memberships/[^/]+)$`)
)

func parseName(resource string) (name, error) {
	if !namePattern.MatchString(resource) {
		return "", invalid("Malformed resource name %q.", resource)
	}
	return name(resource), nil
}

// child names a new resource under a location or cluster.
func (n name) child(k *kind, id string) (name, error) {
	if !idPattern.MatchString(id) {
		return "", invalid("Field %s is %q; it must match %s.", k.idField(), id, idPattern)
	}
	return parseName(string(n) + "/" + k.collection() + "/" + id)
}

func (n name) segments() []string { return strings.Split(string(n), "/") }
func (n name) project() string    { return n.segments()[1] }
func (n name) location() string   { return n.segments()[3] }
func (n name) id() string         { return path.Base(string(n)) }
func (n name) parent() name       { return name(path.Dir(path.Dir(string(n)))) }
func (n name) kind() *kind        { return kindOf[path.Base(path.Dir(string(n)))] }

func (n name) operationName(id string) string {
	return strings.Join(n.segments()[:4], "/") + "/operations/" + id
}

// covers reports whether n, which may hold wildcards, stands for other.
func (n name) covers(other name) bool {
	want, got := n.segments(), other.segments()
	for i := range want {
		if len(want) != len(got) || want[i] != got[i] && (want[i] != anywhere || i < 3) {
			return false
		}
	}
	return true
}

// membership is the cluster's own place in the fleet.
func (n name) membership() string {
	return byNumber("projects/" + n.project() + "/locations/global/memberships/" + n.id())
}

// byNumber respells a membership with its project's number.
func byNumber(membership string) string {
	parts := membershipPattern.FindStringSubmatch(membership)
	if parts == nil || strings.Trim(parts[1], "0123456789") == "" {
		return membership
	}
	return "projects/" + googlesim.ProjectNumber(parts[1]) + parts[2]
}
