package onpremsim

import (
	"bytes"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetgate/fleetgate/internal/sim/googlesim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

var outputOnly = []string{
	"name", "uid", "etag", "createTime", "updateTime", "deleteTime", "state", "status", "reconciling", "endpoint",
	"fleet", "localName", "localNamespace", "adminClusterName", "maintenanceStatus", "validationCheck",
}

// keepOutput undoes what a client wrote to fields that are the server's.
func (k *kind) keepOutput(body, current object) {
	for _, path := range slices.Concat(outputOnly, k.outputOnly) {
		body.Set(path, current.Get(path))
	}
}

var intoMap = regexp.MustCompile(`(^|\.)(annotations|labels)\.`)

// applyMask replaces the masked fields of body, or without a mask those that request populates.
func (k *kind) applyMask(body, request object, mask string) error {
	if mask == "" {
		k.prune(request)
		maps.Copy(body, request.Clone())
		return nil
	}
	for given := range strings.SplitSeq(mask, ",") {
		path := googlesim.CamelCase(given)
		if !k.hasField(path) {
			return invalid("Invalid path %q in update_mask.", given)
		}
		body.Set(path, request.Get(path))
	}
	return nil
}

// hasField asks the schema, by having it read a body with a null at the path.
func (k *kind) hasField(path string) bool {
	var probe any
	for _, key := range slices.Backward(strings.Split(path, ".")) {
		probe = object{key: probe}
	}
	_, err := k.body.Decode(bytes.NewReader(simkit.AsObject(probe).JSON()))
	return err == nil && !intoMap.MatchString(path)
}

func (k *kind) prune(body object) {
	k.body.Prune(body, func(_, _ string) bool { return false })
}

// complete fills in and checks a body. current is the one that it replaces, if any.
func (p *Platform) complete(n name, body, current object) error {
	k := n.kind()
	k.prune(body)
	if err := k.checkFields(body); err != nil {
		return err
	}
	k.fillDefaults(body)
	p.fillFromOthers(n, body)
	for _, path := range k.immutable {
		if current != nil && !reflect.DeepEqual(body.Get(path), current.Get(path)) {
			return invalid("Field %s cannot be changed after creation.", path)
		}
	}
	return p.checkVersion(n, body, current)
}

func (k *kind) checkFields(body object) error {
	for _, path := range k.required {
		if !body.Has(path) {
			return invalid("Field %s is required.", path)
		}
	}
	if body.Has(adminMembership) && !membershipPattern.MatchString(body.Text(adminMembership)) {
		return invalid("Field %s must match %s.", adminMembership, membershipPattern)
	}
	for _, path := range []string{"proxy.uri", "proxy.url"} {
		if proxy, err := url.Parse(body.Text(path)); err == nil && proxy.User != nil {
			return invalid("Field %s must not hold a user name or password.", path)
		}
	}
	return nil
}

func (k *kind) fillDefaults(body object) {
	// In order, so that a block comes before its fields.
	for _, path := range slices.Sorted(maps.Keys(k.defaults)) {
		if dot := strings.LastIndex(path, "."); dot < 0 || body.Has(path[:dot]) {
			body.Default(path, k.defaults[path])
		}
	}
	for _, block := range body.Objects("networkConfig.staticIpConfig.ipBlocks") {
		for _, host := range block.Objects("ips") {
			host.Default("hostname", "host-"+strings.NewReplacer(".", "-", "/", "-", ":", "-").Replace(host.Text("ip")))
		}
	}
	const required = "platformConfig.requiredPlatformVersion" // Input only.
	if body.Has(required) {
		body.Set("platformConfig.platformVersion", body.Get(required))
		body.Set(required, nil)
	}
}

// fillFromOthers adds what follows from a resource's name, cluster or admin cluster.
func (p *Platform) fillFromOthers(n name, body object) {
	k := n.kind()
	if body.Has(adminMembership) {
		body[adminMembership] = byNumber(body.Text(adminMembership))
		if admin := p.adminOf(k, body.Text(adminMembership)); admin != nil {
			body["adminClusterName"] = string(admin.Name)
		}
	}
	switch k {
	case vmwarePool:
		body.Default(k.version, p.records[n.parent()].Body[k.version])
		body.Default("config.labels", object{})
		body.Object("config.labels")["onprem.cluster.gke.io/node-pool"] = n.id()
	case bareMetalPool:
		body.Default("nodePoolConfig.labels", object{})
		body.Object("nodePoolConfig.labels")["baremetal.cluster.gke.io/node-pool"] = n.id()
	default:
		body.Default(k.version, defaultVersion)
	}
}

// adminOf finds the admin cluster of a user cluster's kind, if it is a simulated one.
func (p *Platform) adminOf(user *kind, membership string) *record {
	for _, rec := range p.records {
		if k := rec.Name.kind(); k.isAdmin() && k.version == user.version && rec.Body.Text("fleet.membership") == byNumber(membership) {
			return rec
		}
	}
	return nil
}

// markRunning sets what a healthy resource reports.
func (rec *record) markRunning() {
	body := rec.Body
	body["state"] = "RUNNING"
	body.Set("status", object{"conditions": []object{{"type": "Ready", "state": "STATE_TRUE", "lastTransitionTime": now()}}})
	body.Set("status.version", body[rec.Name.kind().version])
	body.Set("endpoint", body.Get(controlPlaneVIP))
}
