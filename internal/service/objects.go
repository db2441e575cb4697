package service

import (
	"context"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// objects is the handlers that clusters, node pools and templates share. M is the type's message.
type objects[M resource.Doc] struct {
	t      *resource.Type
	engine *engine.Engine
	store  *store.Store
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
	return h.engine.Create(ctx, request(ctx, in, ""), h.t, parent, id, body)
}

func (h objects[M]) get(ctx context.Context, text string) (m M, err error) {
	name, err := h.t.Parse("name", text)
	if err != nil {
		return m, err
	}
	o, err := h.store.Object(ctx, name)
	if err != nil {
		return m, err
	}
	return o.Message().(M), nil
}

func (h objects[M]) list(ctx context.Context, in objectListRequest) (page []M, next string, err error) {
	parent, err := h.t.Parent.ParsePattern("parent", in.GetParent())
	if err != nil {
		return nil, "", err
	}
	full, list := in.GetView() == v1.View_FULL, h.t.Segment
	if full {
		list += "/full"
	}
	found, next, err := paged(in, list, parent,
		func(page store.Page) ([]*resource.Object, error) { return h.store.Objects(ctx, h.t, page, full) },
		func(o *resource.Object) string { return string(o.Name) })
	if err == nil && len(found) == 0 {
		err = checkParent(ctx, h.store, parent)
	}
	for _, o := range found {
		page = append(page, o.Message().(M))
	}
	return page, next, err
}

// checkParent tells an empty list from one whose parent does not exist.
func checkParent(ctx context.Context, s *store.Store, parent resource.Name) (err error) {
	switch project := parent.Project(); {
	case resource.Clusters.Holds(parent):
		_, err = s.Object(ctx, parent)
	case resource.Projects.Holds(project):
		_, err = store.Projects.Get(ctx, s, project)
	}
	return err
}

func (h objects[M]) update(ctx context.Context, in updateRequest, body M) (*longrunningpb.Operation, error) {
	name, mask, err := parseUpdate(h.t.Collection, in, body)
	if err != nil {
		return nil, err
	}
	return h.engine.Update(ctx, request(ctx, in, body.GetEtag()), name, body, mask)
}

func (h objects[M]) delete(ctx context.Context, in deleteRequest, force bool) (*longrunningpb.Operation, error) {
	name, err := h.t.Parse("name", in.GetName())
	if err != nil {
		return nil, err
	}
	return h.engine.Delete(ctx, request(ctx, in, in.GetEtag()), name, force)
}

func (h objects[M]) reconcile(ctx context.Context, in reconcileRequest) (*longrunningpb.Operation, error) {
	name, err := h.t.Parse("name", in.GetName())
	if err != nil {
		return nil, err
	}
	return h.engine.Reconcile(ctx, request(ctx, in, in.GetEtag()), name, in.GetMode())
}
