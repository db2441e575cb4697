// Package rest serves RPCs as JSON over HTTP, at the routes in their
// google.api.http options. It decodes straight into the request message and
// calls the handler in process. Whatever a route would ignore is refused.
package rest

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/server/rpc"
)

// Router is an http.Handler for the methods added to it.
type Router struct {
	logger       *slog.Logger
	writeTimeout time.Duration
	routes       []*route
}

// NewRouter returns a router without routes. A client has writeTimeout to read
// an answer that is ready, or one message of a stream.
func NewRouter(logger *slog.Logger, writeTimeout time.Duration) *Router {
	return &Router{logger: logger, writeTimeout: writeTimeout}
}

// Add sends the routes of method to handler. It must not be called while serving.
func (rt *Router) Add(method protoreflect.MethodDescriptor, handler rpc.Handler) error {
	return rt.add(method, func(in *input, out *output) { out.answer(handler(in.request.Context(), in)) })
}

// AddStream is Add for a method that streams its answer.
func (rt *Router) AddStream(method protoreflect.MethodDescriptor, handler rpc.StreamHandler) error {
	return rt.add(method, func(in *input, out *output) {
		s := newStream(out)
		s.end(handler(in.request.Context(), in, s.send))
	})
}

func (rt *Router) add(method protoreflect.MethodDescriptor, serve func(*input, *output)) error {
	for _, rule := range rpc.HTTPRules(method) {
		added, err := newRoute(method.Input(), rule)
		if err != nil {
			return fmt.Errorf("a route of %s: %w", method.Name(), err)
		}
		if slices.ContainsFunc(rt.routes, added.sameAs) {
			return fmt.Errorf("a route of %s is taken", method.Name())
		}
		added.serve = serve
		rt.routes = append(rt.routes, added)
	}
	return nil
}

// Refuse answers r with err, in the envelope of every other error.
func (rt *Router) Refuse(w http.ResponseWriter, r *http.Request, err error) {
	rt.output(w, r, splitQuery(r.URL.RawQuery)).fail(err)
}

func (rt *Router) output(w http.ResponseWriter, r *http.Request, query []parameter) *output {
	return &output{writer: w, request: r, logger: rt.logger, timeout: rt.writeTimeout, indent: wantsIndent(r, query)}
}

// ServeHTTP implements http.Handler.
func (rt *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	in := &input{request: r, path: splitPath(r.URL.EscapedPath()), query: splitQuery(r.URL.RawQuery)}
	out := rt.output(w, r, in.query)

	var allowed []string
	for _, each := range rt.routes {
		if !each.template.matches(in.path) {
			continue
		}
		if each.method != r.Method {
			allowed = append(allowed, each.method)
			continue
		}
		in.route = each
		each.serve(in, out)
		return
	}

	path := problem.Quote(r.URL.EscapedPath())
	if len(allowed) == 0 {
		out.fail(problem.New(problem.NotFound, "there is no route %s", path))
		return
	}
	slices.Sort(allowed)
	methods := strings.Join(allowed, ", ")
	w.Header().Set("Allow", methods)
	out.failWith(http.StatusMethodNotAllowed,
		problem.New(problem.Unimplemented, "%s takes %s, not %s", path, methods, problem.Quote(r.Method)).GRPCStatus())
}
