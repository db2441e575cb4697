// Package googlesim is what Google's simulated APIs have in common: access tokens, APIs that
// can be switched off, project numbers, the error envelope and the JSON rules.
package googlesim

import (
	"hash/crc32"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/grpc/codes"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

// Service is an API's host name.
type Service string

// The simulated services.
const (
	Container Service = "container.googleapis.com"
	Compute   Service = "compute.googleapis.com"
)

const errorDomain = "googleapis.com"

// Cloud decides who may call which service, and serves the token endpoints.
// By default everybody may call everything. It is safe for concurrent use.
type Cloud struct {
	*Router

	mu            sync.Mutex
	blocked       map[Service]*simkit.Error
	tokenRequired bool
	tokens        map[string]string // to the account
	revoked       map[string]bool   // by account
}

// New returns a Cloud.
func New(kit *simkit.Kit) *Cloud {
	c := &Cloud{blocked: map[Service]*simkit.Error{}, tokens: map[string]string{}, revoked: map[string]bool{}}
	c.Router = newRouter(kit, c, func(*http.Request) bool { return false })
	c.mux.HandleFunc("POST "+TokenPath, c.grantToken)
	c.mux.HandleFunc("POST "+ExchangePath, c.exchangeToken)
	return c
}

// DisableAPI answers calls to a service with SERVICE_DISABLED until restore is called.
func (c *Cloud) DisableAPI(s Service) (restore func()) {
	return c.block(s, simkit.Errorf(codes.PermissionDenied, "The API %s is disabled in this project.", s).
		Because(errorDomain, "SERVICE_DISABLED"))
}

// Deny answers calls to a service as if the caller lacked the permission, until restore is called.
func (c *Cloud) Deny(s Service) (restore func()) {
	return c.block(s, simkit.Errorf(codes.PermissionDenied, "The caller lacks a permission that %s requires.", s).
		Because(errorDomain, "IAM_PERMISSION_DENIED"))
}

func (c *Cloud) block(s Service, refusal *simkit.Error) (restore func()) {
	set := func(refusal *simkit.Error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.blocked[s] = refusal
	}
	set(refusal)
	return func() { set(nil) }
}

// Admit checks a call to a service, given its Authorization header or gRPC metadata.
func (c *Cloud) Admit(s Service, authorization string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tokenRequired {
		token, isBearer := strings.CutPrefix(authorization, "Bearer ")
		if account, issued := c.tokens[token]; !isBearer || !issued || c.revoked[account] {
			return simkit.Errorf(codes.Unauthenticated, "The request lacks a valid OAuth 2 access token.")
		}
	}
	if refusal := c.blocked[s]; refusal != nil {
		return refusal
	}
	return nil
}

// ProjectNumber returns the twelve digits that stand for a project in links.
func ProjectNumber(project string) string {
	return strconv.FormatInt(100_000_000_000+int64(crc32.ChecksumIEEE([]byte(project))), 10)
}
