package admission

import (
	"cmp"
	"context"
	"time"

	"cloud.google.com/go/longrunning/autogen/longrunningpb"
	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/family"
	"github.com/fleetgate/fleetgate/internal/engine/family/adoption"
	"github.com/fleetgate/fleetgate/internal/engine/family/planner"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/engine/upstream"
	"github.com/fleetgate/fleetgate/internal/platform"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/record"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Import says which upstream object to adopt, and as what.
type Import struct {
	Type   *resource.Type
	Parent resource.Name
	// ID defaults to one that resembles the upstream name.
	ID                             string
	Provider, Location, UpstreamID string
	Kind                           v1.Kind
	Management                     *v1.Management
	Labels                         map[string]string
	// Enroll, if set, has the platform enroll the cluster first.
	Enroll *v1.Enrollment
}

// Import adopts an existing object with its pools. It reads them while the caller
// waits, so a failed import leaves no record. Only an enrollment is left to the workers.
func (a *Admitter) Import(ctx context.Context, req txn.Request, in Import) (*longrunningpb.Operation, error) {
	// A repeat is answered without calling the platform.
	switch first, repeat, err := txn.StoredResponse[*longrunningpb.Operation](ctx, a.txns.Store, req); {
	case err != nil:
		return nil, err
	case repeat:
		return a.currentState(ctx, first)
	}
	o, err := a.buildImport(ctx, req, in)
	if err != nil {
		return nil, err
	}
	var observed family.ClusterObservation
	if in.Enroll == nil {
		if observed, err = a.observeImport(ctx, o); err != nil {
			return nil, err
		}
		o.Name = in.Type.Name(in.Parent, cmp.Or(in.ID, adoption.IDFromUpstream(cmp.Or(observed.Root.Own.Title, in.UpstreamID))))
	}
	return a.accept(ctx, req, o.Name, o.Provider, func(w *Write) error { return w.importObject(ctx, in, o, observed) })
}

// buildImport validates a request, and returns the record that it asks for.
func (a *Admitter) buildImport(ctx context.Context, req txn.Request, in Import) (*resource.Object, error) {
	name, err := resource.Providers.Parse("provider", in.Provider)
	if err != nil {
		return nil, err
	}
	provider, err := store.Providers.Get(ctx, a.txns.Store, name)
	if err = cmp.Or(req.Authorize(resource.Providers.Permission(resource.Administer), name, provider), err); err != nil {
		return nil, err
	}
	if _, err := store.Projects.Get(ctx, a.txns.Store, in.Parent); err != nil {
		return nil, err
	}
	if !resource.ProviderAllows(provider, in.Parent) {
		return nil, ErrNotAllowed(name, in.Parent)
	}
	kind, v := a.txns.Drivers.FindAt(provider, in.Type, in.Kind, in.Location)
	if in.ID != "" {
		resource.IDs.Check(&v, in.Type.Field()+"_id", in.ID)
	}
	if kind.KindInfo == nil {
		return nil, v.Err()
	}

	o := &resource.Object{
		Type: in.Type, Name: in.Type.Name(in.Parent, cmp.Or(in.ID, adoption.IDFromUpstream(in.UpstreamID))), UID: uuid.NewString(),
		Kind: in.Kind, Provider: name, Location: in.Location, BaseState: v1.State_CREATING, Status: &record.Status{Adopted: true},
		Fields: kind.ImportedFields(in.Provider, in.Location, in.UpstreamID, in.Management, in.Labels),
	}
	o.RootUID, o.Applied = o.UID, resource.Spec(o.Fields)
	if kind.AssignsID {
		o.Status.UpstreamUid = in.UpstreamID
	}
	o.UpstreamKey = kind.UpstreamKey(provider, in.Location, in.UpstreamID)
	kind.CheckImport(&v, o, in.UpstreamID)
	if kind.CheckID != nil {
		kind.CheckID(&v, "upstream_id", provider, in.UpstreamID)
	}
	switch {
	case in.Enroll == nil:
	case !kind.CanEnroll:
		v.Add("enroll", "is not for the kind %s, which the platform already knows", in.Kind)
	case in.Enroll.GetMembership() == "":
		v.Add("enroll.membership", "is required")
	}
	return o, v.Err()
}

// observeImport reads the object to import, and its pools.
func (a *Admitter) observeImport(ctx context.Context, o *resource.Object) (family.ClusterObservation, error) {
	now, err := a.txns.Store.Now(ctx)
	if err != nil {
		return family.ClusterObservation{}, err
	}
	f := family.New(a.txns.Config, now, []*resource.Object{o}, nil)
	return upstream.Query(ctx, a.clients, o.Provider, f.KindInfo(o), "import",
		func(ctx context.Context, client *upstream.Client, _ platform.Lister) (family.ClusterObservation, error) {
			reader := upstream.NewReader(client, f, time.Now())
			root, err := reader.Observe(ctx, o)
			switch {
			case err != nil:
				return family.ClusterObservation{}, err
			case root.Own == nil:
				return family.ClusterObservation{}, problem.New(problem.NotFound, "%s has no %s %s %s in %s", o.Provider, o.Kind, o.Type.Noun,
					problem.Quote(cmp.Or(o.Status.GetUpstreamUid(), o.UpstreamID())), o.Location)
			case root.Own.Location != "" && root.Own.Location != o.Location:
				return family.ClusterObservation{}, problem.New(problem.NotFound, "the %s %s of %s is in %s, not in %s",
					o.Type.Noun, problem.Quote(o.UpstreamID()), o.Provider, problem.Quote(root.Own.Location), o.Location)
			}
			return reader.ObservePools(ctx, root)
		})
}

func (w *Write) importObject(ctx context.Context, in Import, o *resource.Object, observed family.ClusterObservation) error {
	action := resource.Create
	if !proto.Equal(o.Fields.GetManagement(), w.KindInfo(o).ImportedFields("", "", "", nil, nil).GetManagement()) {
		action = resource.Administer
	}
	if err := w.authorize(action, o, o.Fields); err != nil {
		return err
	}
	if err := w.checkNameNotHeld(ctx, o, observed.Root.Own); err != nil {
		return err
	}
	if w.ByName(o.Name) != nil {
		return o.Name.AlreadyExists()
	}
	fields := o.Fields
	o.Fields, o.CreateTime = nil, w.Now
	o.SetFields(fields, w.Now)
	w.Objects = append(w.Objects, o)
	if in.Enroll != nil {
		op := w.begin(family.Enroll, o)
		op.Work.Enrollment = in.Enroll
		w.InitConditions(o)
		return planner.ForecastSteps(w.Family, op)
	}
	if err := w.checkUnclaimed(ctx, o, observed.Root.Own); err != nil {
		return err
	}
	adoption.CompleteImport(w.Family, w.begin(family.Import, o), observed)
	return nil
}

// checkNameNotHeld names the record to delete, if one has the object's upstream name without managing it.
func (w *Write) checkNameNotHeld(ctx context.Context, o *resource.Object, found *platform.Observation) error {
	records, err := store.IdentitiesByKey(ctx, w.Tx, o.UpstreamKey)
	if holder := records[o.UpstreamKey]; holder != nil && found != nil && family.OnlySharesName(holder, found) {
		return problem.New(problem.UpstreamIDTaken,
			"%s is %s and has the same upstream_id, but does not manage this %s; delete that record, which leaves the %[3]s alone, and import again",
			holder.Name, holder.BaseState, o.Type.Noun)
	}
	return err
}

// checkUnclaimed refuses an object that was created for a record that still exists. Where
// the platform assigns ids, a record has no upstream key while it is being created. It
// would then claim any object that carries its uid, as the marker or as a template's id.
func (w *Write) checkUnclaimed(ctx context.Context, o *resource.Object, found *platform.Observation) error {
	if !w.KindInfo(o).AssignsID {
		return nil
	}
	claimed, err := store.ExistingUIDs(ctx, w.Tx, found.Marker, found.UID)
	if len(claimed) > 0 {
		return problem.New(problem.UpstreamIDTaken,
			"upstream_id %s was made for another record, and can be imported only once that is gone", problem.Quote(found.UID))
	}
	return err
}
