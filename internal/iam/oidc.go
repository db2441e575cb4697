package iam

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	lru "github.com/hashicorp/golang-lru/v2"
)

// The claims that name a caller, unless OIDCConfig says otherwise.
const (
	DefaultSubjectClaim = "email"
	DefaultGroupsClaim  = "groups"
)

const (
	maxVerifiedTokens = 10_000
	// reverifyAfter bounds how long a token outlives the key that signed it.
	reverifyAfter = time.Minute
)

// signingAlgorithms has no HMAC, whose key would be a secret shared with every reader of the issuer.
var signingAlgorithms = []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}

// OIDCConfig says whose tokens to accept. Issuer and Audience are required.
type OIDCConfig struct {
	// Issuer is the URL in the tokens' iss claim. It must be https, unless it is on loopback.
	Issuer string
	// Audience must be in the tokens' aud claim.
	Audience string
	// SubjectClaim holds the name after "user:". If it is "email", email_verified must be true.
	SubjectClaim string
	// GroupsClaim holds the name of a group, or a list of them.
	GroupsClaim string
	// Logger defaults to slog.Default.
	Logger *slog.Logger
}

// OIDC authenticates the signed tokens of one OpenID Connect issuer.
type OIDC struct {
	config   OIDCConfig
	keys     *issuerKeys
	verified *lru.Cache[tokenHash, verifiedToken]
}

type verifiedToken struct {
	caller Caller
	time   time.Time
}

// NewOIDC starts to fetch the issuer's keys, and does not wait for them. Its error is about the issuer's URL.
func NewOIDC(config OIDCConfig) (*OIDC, error) {
	if err := checkIssuerURL(config.Issuer); err != nil {
		return nil, err
	}
	config.SubjectClaim = cmp.Or(config.SubjectClaim, DefaultSubjectClaim)
	config.GroupsClaim = cmp.Or(config.GroupsClaim, DefaultGroupsClaim)
	verified, err := lru.New[tokenHash, verifiedToken](maxVerifiedTokens)
	if err != nil {
		return nil, err
	}
	return &OIDC{config, newIssuerKeys(config.Issuer, cmp.Or(config.Logger, slog.Default())), verified}, nil
}

// Authenticate implements Authenticator. It answers problem.Unavailable if
// the token may be good, but the issuer cannot be asked for its key.
func (o *OIDC) Authenticate(ctx context.Context, token string) (Caller, error) {
	if token == "" {
		return Caller{}, errNoToken
	}
	hash := sha256.Sum256([]byte(token))
	if known, ok := o.verified.Get(hash); ok && time.Since(known.time) < reverifyAfter && time.Now().Before(known.caller.Expiry) {
		return known.caller, nil
	}
	verified, err := o.verify(ctx, token)
	if err != nil {
		return Caller{}, err
	}
	caller, err := o.callerOf(verified)
	if err == nil {
		o.verified.Add(hash, verifiedToken{caller, time.Now()})
	}
	return caller, err
}

func (o *OIDC) verify(ctx context.Context, token string) (*oidc.IDToken, error) {
	signature := &signatureCheck{keys: o.keys, err: badToken("is not known, and is not a JWT signed with a public-key algorithm")}
	config := &oidc.Config{ClientID: o.config.Audience, SupportedSigningAlgs: signingAlgorithms}
	verified, err := oidc.NewVerifier(o.config.Issuer, signature, config).Verify(ctx, token)
	_, expired := errors.AsType[*oidc.TokenExpiredError](err)
	switch {
	case signature.err != nil:
		return nil, signature.err
	case expired:
		return nil, badToken("has expired")
	case err != nil: // about claims that the issuer signed, so safe to show
		return nil, badToken("is refused: %v", err)
	default:
		return verified, nil
	}
}

// signatureCheck keeps the outcome of one check, which the verifier flattens to text.
type signatureCheck struct {
	keys *issuerKeys
	err  error
}

// VerifySignature implements oidc.KeySet.
func (c *signatureCheck) VerifySignature(ctx context.Context, token string) (payload []byte, _ error) {
	payload, c.err = c.keys.verify(ctx, token)
	return payload, c.err
}

func (o *OIDC) callerOf(token *oidc.IDToken) (Caller, error) {
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return Caller{}, badToken("has claims that cannot be read")
	}
	subject, _ := claims[o.config.SubjectClaim].(string)
	if !isName(subject) {
		return Caller{}, badToken("has no name in its claim %q", o.config.SubjectClaim)
	}
	// Amazon Cognito sends the flag as text.
	if verified := claims["email_verified"]; o.config.SubjectClaim == "email" && verified != true && verified != "true" {
		return Caller{}, badToken("has an e-mail address that is not verified: email_verified must be true")
	}
	groups, ok := texts(claims[o.config.GroupsClaim])
	if !ok {
		return Caller{}, badToken("must have a name or a list of names in its claim %q", o.config.GroupsClaim)
	}
	return Caller{Principal: kindUser + ":" + subject, Groups: groups, Expiry: token.Expiry}, nil
}

// texts reads a claim that is absent, a string or a list of strings. It leaves
// out those that no policy could name.
func texts(claim any) (names []string, ok bool) {
	items, isList := claim.([]any)
	if !isList && claim != nil {
		items = []any{claim}
	}
	for _, item := range items {
		name, isText := item.(string)
		if !isText {
			return nil, false
		}
		if isName(name) {
			names = append(names, name)
		}
	}
	return names, true
}
