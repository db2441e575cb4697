package multicloudsim

import (
	"context"
	"fmt"
	"slices"
)

const maxSkew = 2

// version holds the minor, patch and build numbers of 1.MINOR.PATCH-gke.BUILD.
type version [3]int

// parseVersion reads as much as it can, since seeded resources may hold anything.
func parseVersion(s string) (v version) {
	_, _ = fmt.Sscanf(s, "1.%d.%d-gke.%d", &v[0], &v[1], &v[2])
	return v
}

func (v version) minor() int { return v[0] }

func (v version) before(other version) bool { return slices.Compare(v[:], other[:]) < 0 }

type release struct {
	version string
	enabled bool
}

var (
	attachedReleases = releasesOf("0-gke.2", "0-gke.1")
	hostedReleases   = releasesOf("4-gke.200", "1-gke.100")
)

// releasesOf lists 1.35 down to 1.31, and 1.30 as past its end of life.
func releasesOf(builds ...string) (releases []release) {
	for minor := 35; minor >= 30; minor-- {
		for _, build := range builds {
			releases = append(releases, release{version: fmt.Sprintf("1.%d.%s", minor, build), enabled: minor > 30})
		}
	}
	return releases
}

func (k *kind) checkOffered(v string) error {
	if !slices.Contains(k.releases, release{version: v, enabled: true}) {
		return invalid("The version %q is not supported. The server config lists those that are.", v)
	}
	return nil
}

// checkVersion judges a resource's version, if it is new or changes.
func (p *Platform) checkVersion(n name, r object) error {
	k := n.kind()
	old, exists := p.resources[n.String()]
	from, to := old.Text(k.version), r.Text(k.version)
	if from == to {
		return nil
	}
	if err := k.checkOffered(to); err != nil {
		return err
	}
	if k.isPool() {
		return checkSkew(p.resources[n.cluster().String()].Text("controlPlane.version"), to)
	}
	if a, b := parseVersion(from), parseVersion(to); exists && (b.before(a) || b.minor() > a.minor()+1) {
		return invalid("Cannot go from version %s to %s: upgrade by one minor version at a time.", from, to)
	}
	for _, pool := range p.pools(n) {
		if err := checkSkew(to, p.resources[pool].Text("version")); err != nil {
			return err
		}
	}
	return nil
}

func checkSkew(controlPlane, pool string) error {
	if c, n := parseVersion(controlPlane), parseVersion(pool); c.before(n) || c.minor()-n.minor() > maxSkew {
		return invalid("A node pool at %s cannot run with a control plane at %s: it may trail by %d minor versions, and never lead.",
			pool, controlPlane, maxSkew)
	}
	return nil
}

var (
	awsRegions = []string{
		"ap-northeast-1", "ap-northeast-2", "ap-south-1", "ap-southeast-1", "ap-southeast-2", "ca-central-1", "eu-central-1",
		"eu-north-1", "eu-west-1", "eu-west-2", "eu-west-3", "sa-east-1", "us-east-1", "us-east-2", "us-west-1", "us-west-2",
	}
	azureRegions = []string{"australiaeast", "eastus", "eastus2", "northeurope", "southeastasia", "westeurope", "westus2"}
)

// serverConfig serves the singleton id, with a kind's releases added to the given fields.
func serverConfig(k *kind, id string, fields object) method {
	return func(_ context.Context, req object) (object, error) {
		n, err := parseName(req.Text("name"))
		if err != nil || n.Path != id {
			return nil, invalid("%q is not of the form projects/PROJECT/locations/REGION/%s.", req.Text("name"), id)
		}
		var versions []object
		for _, r := range k.releases {
			versions = append(versions, object{"version": r.version, "enabled": r.enabled, "endOfLife": !r.enabled})
		}
		config := fields.Clone()
		config.Set("name", n.String())
		config.Set("validVersions", versions)
		return config, nil
	}
}
