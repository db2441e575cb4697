package multicloudsim

import (
	"regexp"
	"strings"

	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
)

var (
	namePattern = regexp.MustCompile(`^projects/([^/]+)/locations/([a-z]+-[a-z]+[0-9]+)(?:/(.+))?$`)
	idPattern   = regexp.MustCompile(`^[a-z][a-z0-9-]{0,62}$`)
)

// name is a location, or anything in one. Project is always a number.
type name struct {
	Project, Location, Path string
}

func parseName(s string) (name, error) {
	m := namePattern.FindStringSubmatch(s)
	if m == nil {
		return name{}, invalid("%q does not start with projects/PROJECT/locations/REGION.", s)
	}
	return name{Project: projectNumber(m[1]), Location: m[2], Path: m[3]}, nil
}

// parseResource reads the name of a cluster or pool.
func parseResource(s string) (name, error) {
	n, err := parseName(s)
	if err == nil && n.kind() == nil {
		err = invalid("%q is not the name of a cluster or node pool.", s)
	}
	return n, err
}

func projectNumber(project string) string {
	if strings.Trim(project, "0123456789") == "" {
		return project
	}
	return googlesim.ProjectNumber(project)
}

func (n name) String() string {
	return strings.TrimSuffix("projects/"+n.Project+"/locations/"+n.Location+"/"+n.Path, "/")
}

func (n name) at(path string) name {
	n.Path = path
	return n
}

func (n name) child(collection, id string) name {
	return n.at(strings.TrimPrefix(n.Path+"/"+collection+"/"+id, "/"))
}

func (n name) id() string { return n.Path[strings.LastIndex(n.Path, "/")+1:] }

// cluster returns a pool's cluster, or the cluster itself.
func (n name) cluster() name {
	return n.at(strings.Join(strings.Split(n.Path, "/")[:2], "/"))
}

// kind returns nil unless n names a cluster or pool.
func (n name) kind() *kind {
	parts := strings.Split(n.Path, "/")
	for _, k := range kinds {
		if !k.isPool() && len(parts) == 2 && parts[0] == k.collection() ||
			k.isPool() && len(parts) == 4 && parts[0] == k.parent && parts[2] == k.collection() {
			return k
		}
	}
	return nil
}

// parse reads the name of a resource of this kind.
func (k *kind) parse(s string) (name, error) {
	n, err := parseName(s)
	if err == nil && n.kind() != k {
		err = invalid("%q is not the name of an %s.", s, k.message.Name())
	}
	return n, err
}

// parseParent reads the name of the location or cluster that holds resources of this kind.
func (k *kind) parseParent(s string) (name, error) {
	n, err := parseName(s)
	if err == nil && n.child(k.collection(), "id").kind() != k {
		err = invalid("%q cannot be the parent of an %s.", s, k.message.Name())
	}
	return n, err
}

func checkID(id string) error {
	if !idPattern.MatchString(id) {
		return invalid("The id %q must be at most 63 lowercase letters, digits and hyphens, and start with a letter.", id)
	}
	return nil
}
