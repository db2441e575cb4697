package onpremsim

import (
	"net/netip"
	"slices"
)

// drainingPods is how many pods a machine has left while it drains.
const drainingPods = 7

// machines returns the addresses of the bare-metal nodes that a body names.
func machines(body object) (addresses []string) {
	for _, pool := range []string{
		"nodePoolConfig", controlPlane,
		"loadBalancer.metalLbConfig.loadBalancerNodePoolConfig.nodePoolConfig",
		"loadBalancer.bgpLbConfig.loadBalancerNodePoolConfig.nodePoolConfig",
	} {
		for _, node := range body.Objects(pool + ".nodeConfigs") {
			addresses = append(addresses, node.Text("nodeIp"))
		}
	}
	return addresses
}

func inMaintenance(cluster object, machine string) bool {
	address, _ := netip.ParseAddr(machine) // No block contains what is not an address.
	return slices.ContainsFunc(cluster.Texts("maintenanceConfig.maintenanceAddressCidrBlocks"), func(block string) bool {
		prefix, err := netip.ParsePrefix(block)
		return err == nil && prefix.Contains(address)
	})
}

// reportDrain lists the machines in maintenance as drained, and as draining those that the
// running update, if any, is putting there.
func (p *Platform) reportDrain(rec *record, desired object) {
	if !rec.Name.kind().drains {
		return
	}
	all := machines(rec.Body)
	for _, pool := range p.pools(rec.Name) {
		all = append(all, machines(pool.Body)...)
	}
	slices.Sort(all)
	rec.Body.Set("maintenanceStatus", nil)
	add := func(list string, machine object) {
		path := "maintenanceStatus.machineDrainStatus." + list
		rec.Body.Set(path, append(rec.Body.Objects(path), machine))
	}
	for _, machine := range slices.Compact(all) {
		switch {
		case inMaintenance(rec.Body, machine):
			add("drainedMachines", object{"nodeIp": machine})
		case inMaintenance(desired, machine):
			add("drainingMachines", object{"nodeIp": machine, "podCount": drainingPods})
		}
	}
}
