package server

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rs/cors"

	"github.com/fleetgate/fleetgate/internal/iam"
	"github.com/fleetgate/fleetgate/internal/problem"
)

const preflightMaxAge = 10 * time.Minute

// ParseOrigin returns an origin as browsers spell it, for Config.CORSOrigins.
func ParseOrigin(text string) (string, error) {
	origin := strings.TrimSuffix(strings.ToLower(text), "/")
	parsed, err := url.Parse(origin)
	if err == nil && parsed.Hostname() != "" && origin == parsed.Scheme+"://"+parsed.Host && !strings.Contains(origin, "*") {
		if port, ok := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]; ok {
			return strings.TrimSuffix(origin, port), nil
		}
	}
	return "", fmt.Errorf("%s must be one origin, without a path or a wildcard, such as https://portal.example.com", problem.Quote(text))
}

// allowOrigins lets the pages of the named origins call the API.
func (s *Server) allowOrigins(next http.Handler) http.Handler {
	headers := []string{"Accept", "Authorization", "Cache-Control", "Content-Type", reasonHeader}
	for _, header := range conditionHeaders {
		headers = append(headers, header.name)
	}
	return cors.New(cors.Options{
		// Not AllowedOrigins, where none means all.
		AllowOriginFunc: s.isNamedOrigin,
		AllowedMethods:  []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
		AllowedHeaders:  headers,
		ExposedHeaders:  []string{"Retry-After", "WWW-Authenticate"},
		MaxAge:          int(preflightMaxAge.Seconds()),
	}).Handler(next)
}

func (s *Server) isNamedOrigin(origin string) bool {
	return slices.Contains(s.config.CORSOrigins, origin)
}

// requireLocal stops a web page from using its visitor's browser to reach a server
// that asks for no token, whether by DNS rebinding or by a cross-origin write.
func (s *Server) requireLocal(next http.Handler) http.Handler {
	if !s.config.LocalOnly {
		return next
	}
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !iam.IsLoopback((&url.URL{Host: r.Host}).Hostname()):
			s.routes.Refuse(w, r, problem.New(problem.PermissionDenied,
				"this development server answers only to localhost or a loopback address, not to the Host %s", problem.Quote(r.Host)))
		case crossOrigin.Check(r) != nil && !s.isNamedOrigin(r.Header.Get("Origin")):
			s.routes.Refuse(w, r, problem.New(problem.PermissionDenied,
				"this development server takes no writes from other origins; allow %s with --cors-origin", problem.Quote(r.Header.Get("Origin"))))
		default:
			next.ServeHTTP(w, r)
		}
	})
}
