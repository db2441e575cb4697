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

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/server/rpc"
)

// Router is an http.Handler for the methods added to it.
type Router struct {
	logger *slog.Logger
	routes []*route
}

// NewRouter returns a router without routes.
func NewRouter(logger *slog.Logger) *Router {
	return &Router{logger: logger}
}

// Add sends the routes of method to handler. It must not be called while serving.
func (rt *Router) Add(method protoreflect.MethodDescriptor, handler rpc.Handler) error {
	for _, rule := range rpc.HTTPRules(method) {
		added, err := newRoute(method.Input(), rule, handler)
		if err != nil {
			return fmt.Errorf("a route of %s: %w", method.Name(), err)
		}
		if slices.ContainsFunc(rt.routes, added.sameAs) {
			return fmt.Errorf("a route of %s is taken", method.Name())
		}
		rt.routes = append(rt.routes, added)
	}
	return nil
}

// ServeHTTP implements http.Handler.
func (rt *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	in := &input{request: r, path: splitPath(r.URL.EscapedPath()), query: splitQuery(r.URL.RawQuery)}
	out := &output{writer: w, request: r, logger: rt.logger, indent: wantsIndent(r, in.query)}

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
		out.answer(each.handler(r.Context(), in))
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
