package onpremsim

import (
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	onprem "google.golang.org/api/gkeonprem/v1"
	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

const (
	emptyPolicyEtag   = "ACAB"
	conditionsVersion = 3
)

var (
	setPolicyRequest       = googlesim.SchemaOf[onprem.SetIamPolicyRequest]()
	testPermissionsRequest = googlesim.SchemaOf[onprem.TestIamPermissionsRequest]()
)

func (rec *record) policy() object {
	policy := rec.Policy.Clone()
	policy.Default("etag", emptyPolicyEtag)
	return policy
}

func (p *Platform) getPolicy(r *http.Request, n name) (any, error) {
	rec, err := p.find(n)
	if err != nil {
		return nil, err
	}
	requested := r.URL.Query().Get("options.requestedPolicyVersion")
	if !slices.Contains([]string{"", "0", "1", "3"}, requested) {
		return nil, invalid("Policy version %q is not 0, 1 or 3.", requested)
	}
	if requested != "3" && rec.Policy.Int("version") == conditionsVersion {
		return nil, invalid("The policy has conditions, so the requested version must be 3.")
	}
	return rec.policy(), nil
}

func (p *Platform) setPolicy(r *http.Request, n name) (any, error) {
	request, err := setPolicyRequest.Decode(r.Body)
	if err != nil {
		return nil, err
	}
	rec, err := p.find(n)
	if err != nil {
		return nil, err
	}
	if !request.Has("policy") {
		return nil, invalid("Field policy is required.")
	}
	setPolicyRequest.Prune(request, func(_, _ string) bool { return false })
	policy := request.Object("policy")
	if err := checkPolicy(policy, rec.policy()); err != nil {
		return nil, err
	}
	policy.Set("version", 1)
	if hasConditions(policy) {
		policy.Set("version", conditionsVersion)
	}
	policy["etag"] = base64.StdEncoding.EncodeToString([]byte(rand.Text()[:8]))
	rec.Policy = policy
	p.put(rec)
	return rec.policy(), nil
}

func hasConditions(policy object) bool {
	return slices.ContainsFunc(policy.Objects("bindings"), func(binding object) bool { return binding.Has("condition") })
}

func checkPolicy(policy, current object) error {
	version, guarded := policy.Int("version"), policy.Has("etag")
	switch {
	case guarded && policy.Text("etag") != current.Text("etag"):
		return simkit.Errorf(codes.Aborted, "The policy changed since it was read. Read it again and retry.")
	case !slices.Contains([]int{0, 1, conditionsVersion}, version):
		return invalid("Policy version %d is not 0, 1 or 3.", version)
	case version != conditionsVersion && (hasConditions(policy) || guarded && hasConditions(current)):
		return invalid("Conditions need policy version 3.")
	}
	for _, binding := range policy.Objects("bindings") {
		if !strings.Contains(binding.Text("role"), "roles/") {
			return invalid("Role %q is not supported for this resource.", binding.Text("role"))
		}
	}
	return nil
}

// testPermissions grants everything, except on a resource that is not there.
func (p *Platform) testPermissions(r *http.Request, n name) (any, error) {
	request, err := testPermissionsRequest.Decode(r.Body)
	if rec := p.records[n]; rec == nil || rec.Unenrolled {
		request = object{}
	}
	return request, err
}
