package multicloudsim

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
)

var membershipPattern = regexp.MustCompile(`^projects/([^/]+)/locations/([^/]+)/memberships/([^/]+)$`)

// importAttached makes an attached cluster of a fleet membership, under the membership's id.
func (p *Platform) importAttached(ctx context.Context, req object) (object, error) {
	m := membershipPattern.FindStringSubmatch(req.Text("fleetMembership"))
	if m == nil {
		return nil, invalid("The field fleet_membership must be projects/PROJECT/locations/LOCATION/memberships/ID.")
	}
	fleet, location, id := "projects/"+projectNumber(m[1]), m[2], m[3]
	parent, err := attachedCluster.parseParent(req.Text("parent"))
	if err := cmp.Or(err, checkID(id)); err != nil {
		return nil, err
	}
	n, r := parent.child(attachedCluster.collection(), id), object{}
	for _, field := range []string{"platformVersion", "distribution", "proxyConfig"} {
		r.Set(field, req.Get(field))
	}
	r.Set("fleet.project", fleet)
	r.Set("oidcConfig.issuerUrl", "https://"+id+".invalid")
	if err := p.build(n, r); err != nil {
		return nil, err
	}
	membership := fleet + "/locations/" + location + "/memberships/" + id
	r.Set("fleet.membership", membership)
	r.Set("workloadIdentityConfig.identityProvider", identityProvider(membership))
	return p.submit(ctx, req, &operation{Verb: verbImport, Target: n}, r)
}

const manifestTemplate = `apiVersion: v1
kind: Namespace
metadata:
  name: gke-install
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gke-install
  namespace: gke-install
data:
  cluster: %q
  platformVersion: %q
  proxySecretName: %q
  proxySecretNamespace: %q
`

func installManifest(_ context.Context, req object) (object, error) {
	parent, err := attachedCluster.parseParent(req.Text("parent"))
	id, platformVersion := req.Text("attachedClusterId"), req.Text("platformVersion")
	if err := cmp.Or(err, checkID(id), attachedCluster.checkOffered(platformVersion)); err != nil {
		return nil, err
	}
	secret := req.Object("proxyConfig.kubernetesSecret")
	return object{"manifest": fmt.Sprintf(manifestTemplate,
		parent.child(attachedCluster.collection(), id), platformVersion, secret.Text("name"), secret.Text("namespace"))}, nil
}
