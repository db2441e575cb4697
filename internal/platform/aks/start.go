package aks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"path"
	"strings"

	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/platform/transport"
	"github.com/fleetgate/fleetgate/internal/resource"
)

// Start implements platform.Client.
func (c *client) Start(ctx context.Context, change *platform.Change, step platform.Step) (platform.Receipt, error) {
	r, err := c.prepare(change, step)
	if err != nil {
		return platform.Receipt{}, err
	}
	got, err := c.send(ctx, r)
	if err != nil {
		return platform.Receipt{}, err
	}
	return c.receipt(got, step)
}

// prepare returns a step's request. A PUT creates what is absent and overwrites what exists, so each has a precondition.
func (c *client) prepare(change *platform.Change, step platform.Step) (r request, err error) {
	r = request{method: http.MethodPut, target: c.path(change.Ref) + apiVersion, header: http.Header{}}
	if step.Action == actionDelete {
		if etag := etagOf(change.Observed); etag != "" {
			r.header.Set("If-Match", etag)
		}
		r.method = http.MethodDelete
		return r, nil
	}
	if err := cmp.Or(checkIdle("cluster", change.Cluster), checkIdle(change.Ref.Type.Noun, change.Observed)); err != nil {
		return r, err
	}
	var body object
	switch {
	case step.Action != actionCreate:
		r.header.Set("If-Match", cmp.Or(etagOf(change.Observed), "*"))
		body, err = updated(change, step)
	case change.Ref.Type == resource.NodePool:
		r.header.Set("If-None-Match", "*")
		body, err = newPool(change)
	default:
		r.header.Set("If-None-Match", "*")
		body, err = c.newCluster(change)
	}
	if err == nil {
		r.body, err = json.Marshal(body)
	}
	if err != nil {
		return r, platform.Errorf(platform.Refused, "the request could not be built: %v", err)
	}
	if mark := []byte(transport.Redacted); step.Action != actionCreate && bytes.Contains(readJSON(change.Observed), mark) && bytes.Contains(r.body, mark) {
		return r, platform.Errorf(platform.Refused,
			"a value of the %s holds the provider's own secret or the text %s, which an update would write back; remove it in Azure first",
			change.Ref.Type.Noun, transport.Redacted)
	}
	return r, nil
}

// etagOf returns "" if Azure's answer had none, as is common.
func etagOf(found *platform.Observation) string {
	return cmp.Or(resource.AsCluster(found.Spec).GetAks().GetEtag(), resource.AsPool(found.Spec).GetAks().GetEtag())
}

// checkIdle spares a PUT that AKS would refuse, since after twenty it takes only one a minute.
func checkIdle(noun string, found *platform.Observation) error {
	if found != nil && found.Health == platform.Updating {
		return platform.Errorf(platform.Busy, "AKS is at work on the %s: %s", noun, found.Message)
	}
	return nil
}

// receipt reads a write's answer. Its handle is the path and query of the operation, whose query is signed and never shown.
func (c *client) receipt(got answer, step platform.Step) (platform.Receipt, error) {
	body, _ := parseObject(got.body) // A delete's answer has none.
	receipt := platform.Receipt{Handle: c.targetOf(got.header.Get("Azure-AsyncOperation"))}
	if step.Action == actionCreate {
		receipt.UID = at[string](body, "properties", "resourceUID")
	}
	switch operation, _, _ := strings.Cut(receipt.Handle, "?"); {
	case operation != "":
		receipt.Operation = path.Base(operation)
	case got.status != http.StatusNoContent && at[string](body, "properties", "provisioningState") != "Succeeded":
		// The step is then in doubt, and reads of the object show how it ends.
		return receipt, platform.Errorf(platform.Unavailable, "Azure accepted the request, but named no operation in the subscription")
	}
	return receipt, nil
}
