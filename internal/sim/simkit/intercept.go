package simkit

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"google.golang.org/grpc/codes"
)

// ErrNoAnswer tells a transport to drop the call without an answer.
var ErrNoAnswer = errors.New("the answer was lost")

// Intercept logs a request of any protocol and calls serve, unless a fault says otherwise.
// The transport must keep serve's answer back until Intercept returns, and send it only
// if the result is nil. Otherwise the result is ErrNoAnswer, or an *Error or *RawAnswer to send instead.
func (k *Kit) Intercept(ctx context.Context, r Request, serve func(context.Context)) error {
	if k.onRequest != nil {
		k.onRequest(r)
	}
	ctx = context.WithValue(ctx, requestKey{}, r)
	in := k.faults.take(r, onWire)
	if in == nil {
		serve(ctx)
		k.log.add(r)
		return nil
	}
	f := in.fault
	carryOut := func() {
		if f.Status == 0 || f.CarryOut {
			serve(ctx)
		}
	}
	if f.Hang != HangBefore {
		carryOut()
	}
	k.log.add(r)
	in.strike()
	if f.Hang != 0 {
		select {
		case <-in.released:
		case <-k.closed:
			return ErrNoAnswer
		}
	}
	if f.Hang == HangBefore {
		carryOut()
	}
	return f.outcome(r)
}

func (f Fault) outcome(r Request) error {
	status := cmp.Or(f.Status, http.StatusOK)
	message := f.echo(cmp.Or(f.Message, http.StatusText(status)), r)
	switch {
	case f.LoseAnswer:
		return ErrNoAnswer
	case f.Body != 0:
		return &RawAnswer{Status: status, Body: f.Body, Message: message}
	case f.Status != 0:
		return &Error{
			Status:     f.Status,
			Code:       cmp.Or(f.Code, codeOfStatus[f.Status], codes.Unknown),
			Message:    message,
			Reason:     f.Reason,
			RetryAfter: f.RetryAfter,
		}
	}
	return nil
}
