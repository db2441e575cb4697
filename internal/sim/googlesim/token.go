package googlesim

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/fleetgate/fleetgate/internal/sim/simkit"
)

const (
	// TokenPath is for the token_uri of a service-account file.
	TokenPath = "/token"
	// ExchangePath is for the token_url of an external-account file.
	ExchangePath = "/v1/token"
)

// RequireToken makes every service refuse calls without a token from the token endpoints.
func (c *Cloud) RequireToken() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokenRequired = true
}

// Revoke voids an account's tokens and refuses it new ones. The account is a service account's
// e-mail address, or the subject token of an external account.
func (c *Cloud) Revoke(account string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.revoked[account] = true
}

// Tokens returns every access token issued so far, so that tests can look for leaks.
func (c *Cloud) Tokens() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.tokens))
}

func (c *Cloud) grantToken(w http.ResponseWriter, r *http.Request) {
	c.issue(w, r, "urn:ietf:params:oauth:grant-type:jwt-bearer", issuerOf(r.PostFormValue("assertion")))
}

func (c *Cloud) exchangeToken(w http.ResponseWriter, r *http.Request) {
	c.issue(w, r, "urn:ietf:params:oauth:grant-type:token-exchange", r.PostFormValue("subject_token"))
}

func (c *Cloud) issue(w http.ResponseWriter, r *http.Request, grantType, account string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	refuse := func(code, description string) {
		simkit.WriteJSON(w, http.StatusBadRequest, simkit.Object{"error": code, "error_description": description})
	}
	switch {
	case r.PostFormValue("grant_type") != grantType:
		refuse("unsupported_grant_type", "The grant type must be "+grantType+".")
	case account == "" || c.revoked[account]:
		refuse("invalid_grant", "The credential is malformed or revoked.")
	default:
		token := "ya29.simulated-" + rand.Text()
		c.tokens[token] = account
		simkit.WriteJSON(w, http.StatusOK, simkit.Object{
			"access_token":      token,
			"token_type":        "Bearer",
			"issued_token_type": "urn:ietf:params:oauth:token-type:access_token",
			"expires_in":        3599,
		})
	}
}

// issuerOf reads a JWT's issuer. The simulator knows no public keys, so it checks no signature.
func issuerOf(jwt string) string {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return ""
	}
	var claims simkit.Object
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return ""
	}
	return claims.Text("iss")
}
