package googlesim

import (
	"encoding/json"
	"net/http"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// Router serves a Google REST API, behind the faults, the request log and the access checks.
type Router struct {
	http.Handler

	kit   *simkit.Kit
	cloud *Cloud
	mux   *http.ServeMux
}

// Method answers a call with a value to send as JSON. It runs inside Kit.Do, and the value is
// encoded outside, so it must not share memory with state that changes.
type Method func(*http.Request) (any, error)

// NewRouter returns a Router without routes. isWrite tells the request log what is a write.
func (c *Cloud) NewRouter(isWrite func(*http.Request) bool) *Router {
	return newRouter(c.kit, c, isWrite)
}

func newRouter(kit *simkit.Kit, cloud *Cloud, isWrite func(*http.Request) bool) *Router {
	mux := http.NewServeMux()
	dialect := simkit.Dialect{IsWrite: isWrite, WriteError: WriteError}
	return &Router{Handler: kit.Handler(dialect, mux), kit: kit, cloud: cloud, mux: mux}
}

// Handle adds a route, given as a pattern of http.ServeMux.
func (rt *Router) Handle(s Service, pattern string, method Method) {
	rt.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		var answer any
		err := rt.cloud.Admit(s, r.Header.Get("Authorization"))
		if err == nil {
			err = rt.kit.Do(func() (err error) {
				answer, err = method(r)
				return err
			})
		}
		if err != nil {
			WriteError(w, simkit.AsError(err))
			return
		}
		simkit.WriteJSON(w, http.StatusOK, answer)
	})
}

// Serves reports whether a route matches the request.
func (rt *Router) Serves(r *http.Request) bool {
	_, pattern := rt.mux.Handler(r)
	return pattern != ""
}

// legacyReasons fill the envelope's older "errors" list.
var legacyReasons = map[codes.Code]string{
	codes.InvalidArgument:    "badRequest",
	codes.FailedPrecondition: "failedPrecondition",
	codes.Unauthenticated:    "authError",
	codes.PermissionDenied:   "forbidden",
	codes.NotFound:           "notFound",
	codes.AlreadyExists:      "alreadyExists",
	codes.Aborted:            "aborted",
	codes.ResourceExhausted:  "rateLimitExceeded",
	codes.Internal:           "backendError",
	codes.Unavailable:        "backendError",
}

// WriteError sends a refusal in Google's envelope.
func WriteError(w http.ResponseWriter, e *simkit.Error) {
	status := e.GRPCStatus().Proto()
	body := simkit.Object{"code": e.Status, "message": e.Message, "status": code.Code(status.GetCode()).String()}
	if reason, ok := legacyReasons[e.Code]; ok {
		body["errors"] = []simkit.Object{{"domain": "global", "message": e.Message, "reason": reason}}
	}
	var details []json.RawMessage
	for _, detail := range status.GetDetails() {
		if data, err := protojson.Marshal(detail); err == nil {
			details = append(details, data)
		}
	}
	if details != nil {
		body["details"] = details
	}
	simkit.WriteJSON(w, e.Status, simkit.Object{"error": body})
}
