package txn

import (
	"bytes"
	"cmp"
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Request is what all writes have in common.
type Request struct {
	// Caller is the principal who asks, and Groups are the groups in their token.
	Caller string
	Groups []string
	// Reason is why they ask, for the operation and the events. It is no part of Digest.
	Reason string
	// ID is the request_id, which makes a repeat harmless. Digest tells a repeat from another request with the same id.
	ID     string
	Digest []byte
	// ValidateOnly does everything but commit.
	ValidateOnly bool
	// Preflight adds the platform's own checks to ValidateOnly.
	Preflight bool
	// Etag must be the resource's, unless it is empty.
	Etag string
	// IDPrefix is the start of the id that a create without one generates.
	IDPrefix string
	// AllowMissing makes an update an upsert, and lets a delete find nothing.
	AllowMissing bool
	// Grouped lets the write share a transaction with the caller's others. It may then run twice, as store.Store.WriteFamily says.
	Grouped bool
	// Rollout is the rollout that asks on the caller's behalf, if one does.
	Rollout resource.Name
	// Allow returns an error unless the caller has a permission on a resource with
	// the given labels. clusterLabels is nil unless it is a pool. Allow is nil for the gateway's own requests.
	Allow func(permission string, name resource.Name, labels, clusterLabels map[string]string) error
}

// Authorize checks that the caller has a permission on a resource in each of the given states.
func (r Request) Authorize(permission string, name resource.Name, states ...resource.Message) error {
	return r.AuthorizeInCluster(nil, permission, name, states...)
}

// AuthorizeInCluster is Authorize for a resource that may be a pool, and then inherits clusterLabels.
func (r Request) AuthorizeInCluster(clusterLabels map[string]string, permission string, name resource.Name, states ...resource.Message) error {
	if r.Allow == nil {
		return nil
	}
	for _, state := range states {
		// A new resource's id is not validated yet, and must not reach the audit log.
		if err := r.Allow(permission, name.ValidPrefix(), state.GetLabels(), clusterLabels); err != nil {
			return err
		}
	}
	return nil
}

func (r Request) isIdempotent() bool { return r.ID != "" && !r.ValidateOnly }

// Once runs write in a transaction that will lock the named resource, and stores its
// response under the request's id. If the request is a repeat, it returns the stored response instead.
func Once[M proto.Message](ctx context.Context, s *store.Store, req Request, lock resource.Name, write func(*store.Tx) (M, error)) (response M, repeat bool, err error) {
	if response, repeat, err = StoredResponse[M](ctx, s, req); repeat || err != nil {
		return response, repeat, err
	}
	writeOnce := func(tx *store.Tx) (err error) {
		tx.DryRun = req.ValidateOnly
		if response, err = write(tx); err == nil && req.isIdempotent() {
			tx.InsertRequest(req.Caller, req.ID, req.Digest, response)
		}
		return err
	}
	if req.Grouped && !req.ValidateOnly {
		err = s.WriteFamilyFor(ctx, lock, req.Caller, writeOnce)
	} else {
		err = s.Write(ctx, lock, writeOnce)
	}
	if err == nil {
		return response, false, nil
	}
	// A copy of this request may have run at the same time, and taken the name or changed the etag.
	response, repeat, lookupErr := StoredResponse[M](ctx, s, req)
	if repeat {
		return response, true, nil
	}
	return response, false, cmp.Or(lookupErr, err)
}

// StoredResponse returns the first response to the request, if it is a repeat.
func StoredResponse[M proto.Message](ctx context.Context, s *store.Store, req Request) (response M, repeat bool, err error) {
	if !req.isIdempotent() {
		return response, false, nil
	}
	first, err := s.Request(ctx, req.Caller, req.ID)
	if first == nil || err != nil {
		return response, false, err
	}
	if !bytes.Equal(first.Digest, req.Digest) {
		reused := problem.New(problem.RequestIDReused, "request_id %s was already used for a different request", problem.Quote(req.ID))
		reused.Violations.Add("request_id", "was already used for a different request")
		return response, false, reused
	}
	response = response.ProtoReflect().New().Interface().(M)
	err = proto.Unmarshal(first.Response, response)
	return response, err == nil, err
}

// RetryUpsert runs write, and runs it again if it was an upsert that lost a race to create the resource.
func RetryUpsert[M any](req Request, write func() (M, error)) (M, error) {
	result, err := write()
	if req.AllowMissing && (problem.Is(err, problem.AlreadyExists) || problem.Is(err, problem.UpstreamIDTaken)) {
		return write()
	}
	return result, err
}

// CheckUpsert returns why an update may not create the resource that it did not find.
func (r Request) CheckUpsert(name resource.Name) error {
	switch {
	case !r.AllowMissing:
		return name.NotFound()
	case r.Etag != "":
		return problem.New(problem.EtagMismatch, "%s has been deleted since etag %s was read", name, problem.Quote(r.Etag))
	}
	return nil
}
