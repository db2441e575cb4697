package onpremsim

import (
	"bytes"
	"io"
	"net/http"
	"path"
	"strings"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

const locationPath = "/v1/projects/{project}/locations/{location}"

// onResource serves a call on one resource; onCollection, a call under a location or cluster.
type (
	onResource   func(r *http.Request, n name) (any, error)
	onCollection func(r *http.Request, k *kind, parent name) (any, error)
)

func (p *Platform) route() {
	for _, k := range kinds {
		if !k.isPool() {
			p.routeKind(k, locationPath)
		}
		if k.pool != nil {
			p.routeKind(k.pool, locationPath+"/"+k.collection()+"/{cluster}")
		}
	}
	p.Handle(Service, "GET "+locationPath+"/operations/{operation}", p.getOperation)
	p.Handle(Service, "DELETE "+locationPath+"/operations/{operation}", p.deleteOperation)
	p.Handle(Service, "POST "+locationPath+"/operations/{operation}", notServed)
}

func (p *Platform) routeKind(k *kind, parentPath string) {
	base := parentPath + "/" + k.collection()
	collection := func(method, verb string, handle onCollection) {
		p.Handle(Service, method+" "+base+verb, func(r *http.Request) (any, error) {
			return handle(r, k, name(path.Dir(resourceIn(r))))
		})
	}
	collection(http.MethodGet, "", p.list)
	collection(http.MethodPost, "", p.create)
	collection(http.MethodPost, ":enroll", p.enroll)
	if !k.isPool() && !k.anyVersion {
		collection(http.MethodPost, ":queryVersionConfig", p.queryVersions)
	}

	calls := map[string]onResource{
		"GET":                     p.get,
		"PATCH":                   p.patch,
		"DELETE:unenroll":         p.retire(unenrollVerb),
		"GET:getIamPolicy":        p.getPolicy,
		"POST:setIamPolicy":       p.setPolicy,
		"POST:testIamPermissions": p.testPermissions,
	}
	if !k.isAdmin() {
		calls["DELETE"] = p.retire(deleteVerb)
	}
	p.Handle(Service, base+"/{id}", func(r *http.Request) (any, error) { return dispatch(r, calls) })
	p.Handle(Service, "GET "+base+"/{id}/operations", p.listOperations)
	p.Handle(Service, "GET "+base+"/{id}/operations/{operation}", p.getOperation)
}

// dispatch picks a call by method and custom verb, which http.ServeMux cannot match.
func dispatch(r *http.Request, calls map[string]onResource) (any, error) {
	var verb string
	if at := strings.Index(r.PathValue("id"), ":"); at >= 0 {
		verb = r.PathValue("id")[at:]
	}
	handle := calls[r.Method+verb]
	if handle == nil {
		return notServed(r)
	}
	n, err := parseName(strings.TrimSuffix(resourceIn(r), verb))
	if err != nil {
		return nil, err
	}
	return handle(r, n)
}

// Serves reports whether a request is for this API. Other APIs share the path of a location's
// operations, so there the id decides.
func (p *Platform) Serves(r *http.Request) bool {
	if path.Base(path.Dir(r.URL.Path)) == "operations" && !strings.HasPrefix(path.Base(r.URL.Path), operationPrefix) {
		return false
	}
	return p.Router.Serves(r)
}

func resourceIn(r *http.Request) string { return strings.TrimPrefix(r.URL.Path, "/v1/") }

func flag(r *http.Request, parameter string) bool { return r.URL.Query().Get(parameter) == "true" }

func notServed(r *http.Request) (any, error) { return nil, simkit.NotServed(r) }

func isWrite(r *http.Request) bool {
	collection, verb, _ := strings.Cut(path.Base(r.URL.Path), ":")
	switch verb {
	case "queryVersionConfig", "testIamPermissions":
		return false
	case "enroll":
		k := kindOf[collection]
		return k == nil || !k.enrollOnlyValidates(r)
	}
	return r.Method != http.MethodGet && !flag(r, "validateOnly")
}

// enrollOnlyValidates peeks at the body, where enrolling has its validateOnly.
func (k *kind) enrollOnlyValidates(r *http.Request) bool {
	data, _ := io.ReadAll(r.Body) // The kit has it in memory.
	r.Body = io.NopCloser(bytes.NewReader(data))
	request, _ := k.enroll.Decode(bytes.NewReader(data))
	return request.Bool("validateOnly")
}
