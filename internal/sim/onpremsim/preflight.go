package onpremsim

import (
	"slices"
	"strings"
)

// Check is a preflight check that fails.
type Check struct {
	Category, Description, Reason, Details string
}

// preflight returns the validationCheck of a create or update, or nil if every check passes.
func (p *Platform) preflight(op *operation) object {
	var results []object
	for _, check := range slices.Concat(p.failedChecks, p.nextFailedChecks, checkAddresses(op.Desired)) {
		results = append(results, object{
			"state": "STATE_FAILURE", "category": check.Category, "description": check.Description,
			"reason": check.Reason, "details": check.Details,
		})
	}
	p.nextFailedChecks = nil
	if results == nil {
		return nil
	}
	return object{"scenario": strings.ToUpper(op.Verb), "status": object{"result": results}}.Clone()
}

func checkAddresses(body object) []Check {
	vip := body.Text(controlPlaneVIP)
	taken := append(machines(body), body.Text("loadBalancer.vipConfig.ingressVip"), body.Text("loadBalancer.vipConfig.addonsVip"))
	if vip == "" || !slices.Contains(taken, vip) {
		return nil
	}
	return []Check{{
		Category: "Network", Description: "The control plane's VIP is free", Reason: "AddressInUse",
		Details: vip + " is also the address of a node or another VIP.",
	}}
}
