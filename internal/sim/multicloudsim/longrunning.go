package multicloudsim

import (
	"context"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

func (p *Platform) findOperation(req object) (*operation, error) {
	n, err := parseName(req.Text("name"))
	if err != nil {
		return nil, err
	}
	op, ok := p.operations[n.String()]
	if !ok {
		return nil, notFound(n.String())
	}
	return op, nil
}

func (p *Platform) getOperation(_ context.Context, req object) (object, error) {
	op, err := p.findOperation(req)
	if err != nil {
		return nil, err
	}
	return op.wire(), nil
}

func (p *Platform) listOperations(_ context.Context, req object) (object, error) {
	location, err := parseName(strings.TrimSuffix(req.Text("name"), "/operations"))
	switch {
	case err != nil:
		return nil, err
	case location.Path != "":
		return nil, invalid("Operations are listed by location, and %q is none.", req.Text("name"))
	case req.Has("filter"):
		return nil, simkit.Errorf(codes.Unimplemented, "The simulator does not filter operations.")
	}
	prefix := location.String() + "/"
	return page(req, prefix, keysUnder(p.operations, prefix), "operations", func(n string) object { return p.operations[n].wire() })
}

func (p *Platform) cancelOperation(_ context.Context, req object) (object, error) {
	op, err := p.findOperation(req)
	if err == nil && op.Ended == "" {
		op.Cancelled = true
		p.fail(op, codes.Canceled, "The operation was cancelled.")
	}
	return object{}, err
}

func (p *Platform) deleteOperation(_ context.Context, req object) (object, error) {
	op, err := p.findOperation(req)
	if err != nil {
		return nil, err
	}
	if op.Ended == "" {
		return nil, simkit.Errorf(codes.FailedPrecondition, "The operation %q is still running.", op.Name)
	}
	delete(p.operations, op.Name)
	p.kit.Store.Delete(operationFolder, op.Name)
	return object{}, nil
}
