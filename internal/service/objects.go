package service

import (
	"context"
	"fmt"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// objects is the handlers that clusters, node pools and templates share. M is the type's message.
type objects[M resource.Doc] struct {
	*Backend
	t *resource.Type
}

type (
	createRequest interface {
		writeRequest
		GetParent() string
	}
	objectListRequest interface {
		listRequest
		GetParent() string
		GetView() v1.View
	}
	reconcileRequest interface {
		namedRequest
		GetMode() v1.ReconcileMode
		GetFields() []string
	}
)

func (h objects[M]) create(ctx context.Context, in createRequest, id string, body M) (*longrunningpb.Operation, error) {
	parent, err := h.t.Parent.Parse("parent", in.GetParent())
	if err != nil {
		return nil, err
	}
	if err := requireBody(h.t.Collection, body); err != nil {
		return nil, err
	}
	req := request(ctx, in, "")
	req.IDPrefix = idPrefix(in)
	return h.Engine.Admitter.Create(ctx, req, h.t, parent, id, body)
}

// idPrefix returns the start of the id that a create asks to have generated, or "".
func idPrefix(request any) string {
	switch in := request.(type) {
	case *v1.CreateClusterRequest:
		return in.GetClusterIdPrefix()
	case *v1.CreateNodePoolRequest:
		return in.GetNodePoolIdPrefix()
	}
	return ""
}

func (h objects[M]) get(ctx context.Context, text string) (m M, err error) {
	name, err := h.t.Parse("name", text)
	if err != nil {
		return m, err
	}
	encoded, read := ctx.Value(encodedKey{}).(store.EncodedResource)
	if !read {
		encoded, err = h.Store.EncodedResource(ctx, name)
	}
	return sendOnlyMessage[M](encoded), err
}

func (h objects[M]) list(ctx context.Context, in objectListRequest) (page[M], error) {
	parent, err := h.t.Parent.ParsePattern("parent", in.GetParent())
	if err != nil {
		return page[M]{}, err
	}
	order, err := orderOf(in)
	if err != nil {
		return page[M]{}, err
	}
	full, get := in.GetView() == v1.View_FULL, h.t.Permission(resource.Get)
	name := fmt.Sprint(h.t.Segment, full)
	if order != (store.Order{}) { // The tokens of the default order stay those that earlier releases take.
		name += fmt.Sprint(order)
	}
	found, err := paged(ctx, h.Backend, in, listing[store.EncodedResource]{
		name: name, parent: parent, watchable: true,
		fetch: func(part store.Page) ([]store.EncodedResource, bool, error) {
			part.Order = order
			return h.Store.EncodedResources(ctx, h.t, part, full)
		},
		size: func(encoded store.EncodedResource) int { return len(encoded.Bytes) },
		key:  order.Key,
		visible: func(access iam.Access, encoded store.EncodedResource) bool {
			return access.Can(get, iam.Target{Name: encoded.Name, Labels: encoded.Labels})
		},
	})
	messages := make([]M, len(found.items))
	for i, encoded := range found.items {
		messages[i] = sendOnlyMessage[M](encoded)
	}
	return page[M]{messages, found.next, found.resume}, err
}

// orderOf returns the order that a list asks for. Templates have only the default.
func orderOf(in listRequest) (store.Order, error) {
	if ordered, ok := in.(interface{ GetOrderBy() string }); ok {
		return store.ParseOrder(ordered.GetOrderBy())
	}
	return store.Order{}, nil
}

func (h objects[M]) update(ctx context.Context, in updateRequest, body M) (*longrunningpb.Operation, error) {
	name, mask, err := parseUpdate(h.t.Collection, in, body)
	if err != nil {
		return nil, err
	}
	return h.Engine.Admitter.Update(ctx, request(ctx, in, body.GetEtag()), name, body, mask)
}

func (h objects[M]) delete(ctx context.Context, in deleteRequest, force bool) (*longrunningpb.Operation, error) {
	name, err := h.t.Parse("name", in.GetName())
	if err != nil {
		return nil, err
	}
	return h.Engine.Admitter.Delete(ctx, request(ctx, in, in.GetEtag()), name, force)
}

func (h objects[M]) reconcile(ctx context.Context, in reconcileRequest) (*longrunningpb.Operation, error) {
	name, err := h.t.Parse("name", in.GetName())
	if err != nil {
		return nil, err
	}
	return h.Engine.Admitter.Reconcile(ctx, request(ctx, in, in.GetEtag()), name, in.GetMode(), in.GetFields())
}
