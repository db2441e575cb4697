package onpremsim

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func (p *Platform) create(r *http.Request, k *kind, parent name) (any, error) {
	n, err := parent.child(k, r.URL.Query().Get(k.idField()))
	if err != nil {
		return nil, err
	}
	request, err := k.body.Decode(r.Body)
	if err != nil {
		return nil, err
	}
	return p.startCreate(r, n, request)
}

func (p *Platform) startCreate(r *http.Request, n name, request object) (any, error) {
	rec, err := p.build(n, request)
	if err != nil {
		return nil, err
	}
	return p.start(r, rec, &operation{Verb: createVerb, Desired: rec.Body.Clone(), KeepFailed: flag(r, "allowPreflightFailure")})
}

// build makes the record of a new resource, without storing it.
func (p *Platform) build(n name, request object) (*record, error) {
	if err := p.checkVacant(n); err != nil {
		return nil, err
	}
	if p.records[n] != nil {
		return nil, unready("%s already runs on premises. Enroll it.", n.id())
	}
	body := request.Clone()
	n.kind().keepOutput(body, nil)
	identify(n, body)
	return &record{Name: n, Body: body}, p.complete(n, body, nil)
}

func (p *Platform) checkVacant(n name) error {
	if _, err := p.find(n); err == nil {
		return alreadyExists(n)
	}
	if !n.kind().isPool() {
		return nil
	}
	cluster, err := p.find(n.parent())
	if err == nil && cluster.Body.Text("state") == "ERROR" {
		return unready("Cluster %s is in state ERROR.", cluster.Name)
	}
	return err
}

func (p *Platform) patch(r *http.Request, n name) (any, error) {
	request, err := n.kind().body.Decode(r.Body)
	if err != nil {
		return nil, err
	}
	rec, err := p.find(n)
	if err != nil && n.kind().upserts && flag(r, "allowMissing") {
		if _, err := n.parent().child(n.kind(), n.id()); err != nil {
			return nil, err
		}
		return p.startCreate(r, n, request)
	}
	if err != nil {
		return nil, err
	}
	op, err := p.planUpdate(rec, request, r.URL.Query().Get("updateMask"))
	if err != nil {
		return nil, err
	}
	return p.start(r, rec, op)
}

func (p *Platform) planUpdate(rec *record, request object, mask string) (*operation, error) {
	if err := rec.checkEtag(request.Text("etag")); err != nil {
		return nil, err
	}
	k, desired := rec.Name.kind(), rec.Body.Clone()
	if err := k.applyMask(desired, request, mask); err != nil {
		return nil, err
	}
	k.keepOutput(desired, rec.Body)
	if err := p.complete(rec.Name, desired, rec.Body); err != nil {
		return nil, err
	}
	return &operation{Verb: updateVerb, Desired: desired, Before: rec.Body.Clone()}, nil
}

func (rec *record) checkEtag(etag string) error {
	if etag != "" && etag != rec.Body.Text("etag") {
		return simkit.Errorf(codes.Aborted, "The etag %q is not the current one of %s.", etag, rec.Name)
	}
	return nil
}

// retire serves delete or unenroll, which differ only in their effect.
func (p *Platform) retire(verb string) onResource {
	return func(r *http.Request, n name) (any, error) {
		op := &operation{Verb: verb}
		rec, err := p.find(n)
		if err != nil && flag(r, "allowMissing") {
			p.open(op, n)
			p.end(op)
			return op.render(), nil
		}
		if err != nil {
			return nil, err
		}
		if err := rec.checkEtag(r.URL.Query().Get("etag")); err != nil {
			return nil, err
		}
		if !flag(r, "force") && slices.ContainsFunc(p.pools(n), func(pool *record) bool { return !pool.Unenrolled }) {
			return nil, unready("Resource '%s' has nested resources. Set force to include them.", n)
		}
		return p.start(r, rec, op)
	}
}

func (p *Platform) enroll(r *http.Request, k *kind, parent name) (any, error) {
	request, err := k.enroll.Decode(r.Body)
	if err != nil {
		return nil, err
	}
	n, err := parent.child(k, request.Text(k.idField()))
	if err != nil {
		return nil, err
	}
	membership := cmp.Or(request.Text(adminMembership), request.Text("membership"))
	if !k.isPool() && !membershipPattern.MatchString(membership) {
		return nil, invalid("The membership %q must match %s.", membership, membershipPattern)
	}
	if err := p.checkVacant(n); err != nil {
		return nil, err
	}
	rec := p.records[n]
	if rec == nil {
		if rec, err = p.invent(n, request); err != nil {
			return nil, err
		}
	}
	return p.start(r, rec, &operation{Verb: enrollVerb, ValidateOnly: request.Bool("validateOnly")})
}

// invent stands in for the premises, which are not simulated: whatever is enrolled is there.
func (p *Platform) invent(n name, request object) (*record, error) {
	k := n.kind()
	body := simkit.MustParse(k.found)
	body.Set(adminMembership, request[adminMembership])
	if !k.isPool() {
		body[k.version] = defaultVersion
	}
	rec, err := p.build(n, body)
	if err != nil {
		return nil, err
	}
	for field, path := range map[string]string{"localName": "localName", "localNamespace": "localNamespace", "membership": "fleet.membership"} {
		if value := request.Text(field); value != "" {
			rec.Body.Set(path, byNumber(value))
		}
	}
	rec.Unenrolled = true
	rec.markRunning()
	return rec, nil
}

// identify gives a new resource what the server decides once.
func identify(n name, body object) {
	body["name"], body["uid"], body["createTime"] = string(n), uuid.NewString(), now()
	body.Default("annotations", object{})
	body.Object("annotations")["onprem.cluster.gke.io/managed-by"] = string(Service)
	if !n.kind().isPool() {
		body["localName"] = n.id()
		body.Set("fleet.membership", n.membership())
	}
}
