package gkesim

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	anyLocation  = "-"
	containerURL = "https://container.googleapis.com/v1beta1/"
)

var (
	namePattern     = regexp.MustCompile(`^projects/([^/]+)/(?:locations|zones)/([^/]+)/clusters/([^/]+)(?:/nodePools/([^/]+))?$`)
	locationPattern = regexp.MustCompile(`^([a-z]+-[a-z]+\d+)(-[a-z])?$`)
	idPattern       = regexp.MustCompile(`^[a-z](?:[-a-z0-9]{0,38}[a-z0-9])?$`)
)

// name identifies a location, a cluster in it, or a pool in that.
type name struct {
	Project  string `json:"project"`
	Location string `json:"location"`
	Cluster  string `json:"cluster"`
	Pool     string `json:"pool,omitempty"`
}

func parseName(s string) (name, error) {
	m := namePattern.FindStringSubmatch(s)
	if m == nil {
		return name{}, fmt.Errorf("%q is not the name of a cluster or a node pool", s)
	}
	return name{Project: m[1], Location: m[2], Cluster: m[3], Pool: m[4]}, nil
}

func (n name) cluster() name { return n.pool("") }

func (n name) pool(id string) name {
	n.Pool = id
	return n
}

func (n name) String() string {
	return "projects/" + n.Project + "/locations/" + n.Location + n.tail()
}

// path is the name as GKE writes it, under the project's id or number.
func (n name) path(project string) string { return n.locationPath(project) + n.tail() }

func (n name) locationPath(project string) string {
	if isZone(n.Location) {
		return "projects/" + project + "/zones/" + n.Location
	}
	return "projects/" + project + "/locations/" + n.Location
}

func (n name) tail() string {
	if n.Pool == "" {
		return "/clusters/" + n.Cluster
	}
	return "/clusters/" + n.Cluster + "/nodePools/" + n.Pool
}

func checkID(field, id string) error {
	if !idPattern.MatchString(id) {
		return invalid("Invalid value for field %q: %q. It must match %s.", field, id, idPattern)
	}
	return nil
}

func regionOf(location string) string { return locationPattern.ReplaceAllString(location, "$1") }

func isZone(location string) bool { return regionOf(location) != location }

// defaultZones returns where nodes go when nobody says.
func defaultZones(location string) []string {
	switch {
	case isZone(location):
		return []string{location}
	case location == "europe-west1" || location == "us-east1": // These have no zone a.
		return []string{location + "-c", location + "-b", location + "-d"}
	}
	return []string{location + "-b", location + "-a", location + "-c"}
}

func checkZones(location string, zones []string) error {
	for i, zone := range zones {
		if !isZone(zone) || regionOf(zone) != regionOf(location) {
			return invalid("Location %q is not a zone in the cluster's region %q.", zone, regionOf(location))
		}
		if slices.Contains(zones[:i], zone) {
			return invalid("Location %q is listed twice.", zone)
		}
	}
	return nil
}

// relative turns a Compute URL, path or short name into a path, by default under parent.
func relative(reference, parent string) string {
	if at := strings.Index(reference, "projects/"); at >= 0 {
		return reference[at:]
	}
	return parent + "/" + reference
}
