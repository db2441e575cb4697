package onpremsim

import (
	"reflect"

	"google.golang.org/grpc/codes"
)

// finish ends an operation as its checks and its fate say.
func (p *Platform) finish(op *operation) {
	defer p.end(op)
	var failedCheck object
	if op.Desired != nil {
		failedCheck = p.preflight(op)
	}
	switch {
	case failedCheck != nil:
		op.fail(codes.FailedPrecondition, "Preflight checks failed.")
		op.Error["details"] = []object{{"@type": op.Target.kind().typeURL(), "validationCheck": failedCheck}}
	case op.Fate.Failure != "":
		op.fail(codes.Internal, op.Fate.Failure)
	}
	rec := p.records[op.Target]
	if rec == nil || rec.Busy != op.Name { // It only validates, or landed just before a crash.
		op.respond(op.Desired)
		return
	}
	rec.Busy, rec.Body["state"] = "", op.Resume
	delete(rec.Body, "reconciling")
	if op.Error == nil && !op.Fate.Ignored {
		p.land(op, rec)
	} else {
		p.undo(op, rec, failedCheck)
	}
	if p.records[op.Target] != nil {
		p.reportDrain(rec, nil)
		p.save(rec)
	}
	if cluster := p.records[op.Target.parent()]; cluster != nil {
		p.reportDrain(cluster, nil)
		p.put(cluster)
	}
	op.respond(rec.Body)
}

func (op *operation) respond(body object) {
	if body != nil && op.Type != "DELETE" {
		op.Response = body.Clone()
		op.Response["@type"] = op.Target.kind().typeURL()
	}
}

func (p *Platform) land(op *operation, rec *record) {
	switch {
	case op.Verb == deleteVerb, op.Verb == unenrollVerb && rec.CloudOnly:
		p.remove(rec)
	case op.Verb == unenrollVerb:
		p.setEnrolled(rec, false)
	case op.Verb != enrollVerb:
		if op.Verb == updateVerb {
			replay(rec.Body, op.Before, op.Desired)
		}
		rec.CloudOnly = false
		delete(rec.Body, "validationCheck")
		rec.markRunning()
		if op.Type == "UPGRADE" {
			p.upgradePools(rec)
		}
	}
}

// replay writes the fields that differ between before and after, so that an Edit of another
// field in the meantime survives.
func replay(body, before, after object) {
	for _, side := range []object{before, after} {
		for field := range side {
			if !reflect.DeepEqual(before[field], after[field]) {
				body.Set(field, after[field])
			}
		}
	}
}

// undo clears up after an operation that has no effect.
func (p *Platform) undo(op *operation, rec *record, failedCheck object) {
	if failedCheck != nil {
		rec.Body.Set("validationCheck", failedCheck)
	}
	switch {
	case op.Verb == enrollVerb:
		p.setEnrolled(rec, false)
	case op.Verb != createVerb:
	case op.Error == nil, failedCheck != nil && !op.KeepFailed:
		p.remove(rec)
	default:
		rec.Body["state"], rec.CloudOnly = "ERROR", failedCheck != nil
		rec.Body.Set("status.errorMessage", op.Error["message"])
	}
}
