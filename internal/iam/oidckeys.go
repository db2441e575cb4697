package iam

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"github.com/fleetgate/fleetgate/internal/problem"
)

const (
	// fetchGap is the least time between two fetches, however many unknown keys callers show.
	fetchGap = time.Second
	// refetchAfter bounds how long a key that the issuer has withdrawn stays good.
	refetchAfter   = 5 * time.Minute
	fetchTimeout   = 5 * time.Second
	maxKeySetBytes = 1 << 20
)

var errIssuerDown = &problem.Error{
	Reason:     problem.Unavailable,
	Message:    "the token cannot be checked, as its issuer's keys are out of reach; try again",
	RetryAfter: fetchGap,
}

// issuerKeys keeps an issuer's public keys. The library's own RemoteKeySet
// fetches for every bad token, and never drops a withdrawn key by itself.
type issuerKeys struct {
	issuer  string
	logger  *slog.Logger
	client  *http.Client
	fetches singleflight.Group
	latest  atomic.Pointer[keyFetch]
}

// keyFetch is what is known after a fetch. One that failed keeps the keys of the one before.
type keyFetch struct {
	keys   *oidc.StaticKeySet
	url    string // of the keys; empty if it must be discovered
	time   time.Time
	failed bool
}

func newIssuerKeys(issuer string, logger *slog.Logger) *issuerKeys {
	k := &issuerKeys{issuer: issuer, logger: logger, client: &http.Client{Transport: secureTransport{}}}
	k.latest.Store(&keyFetch{keys: &oidc.StaticKeySet{}})
	k.refresh()
	return k
}

// verify returns the payload of a token that the issuer signed. A token that no
// known key fits waits for the next fetch, so that a new key is never refused.
func (k *issuerKeys) verify(ctx context.Context, token string) ([]byte, error) {
	known := k.latest.Load()
	if payload, err := known.keys.VerifySignature(ctx, token); err == nil {
		if time.Since(known.time) > refetchAfter {
			k.refresh()
		}
		return payload, nil
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-k.refresh():
	}
	known = k.latest.Load()
	switch payload, err := known.keys.VerifySignature(ctx, token); {
	case err == nil:
		return payload, nil
	case known.failed:
		return nil, errIssuerDown
	default:
		return nil, badToken("is not signed by any key of the issuer")
	}
}

// refresh starts a fetch or joins the one under way. Nobody has to wait for it.
func (k *issuerKeys) refresh() <-chan singleflight.Result {
	return k.fetches.DoChan("", func() (any, error) {
		before := k.latest.Load()
		time.Sleep(time.Until(before.time.Add(fetchGap)))
		ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
		defer cancel()

		after, err := k.fetch(ctx, before.url)
		if err != nil {
			after = &keyFetch{keys: before.keys, failed: true}
			if !before.failed {
				k.logger.Error("the OIDC issuer's keys cannot be fetched; keeping those last read", "issuer", k.issuer, "error", err)
			}
		}
		after.time = time.Now()
		k.latest.Store(after)
		return nil, nil
	})
}

func (k *issuerKeys) fetch(ctx context.Context, keysURL string) (_ *keyFetch, err error) {
	if keysURL == "" {
		if keysURL, err = k.discover(ctx); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, keysURL, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := k.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", keysURL, response.Status)
	}
	keys, err := readKeys(io.LimitReader(response.Body, maxKeySetBytes))
	return &keyFetch{keys: keys, url: keysURL}, err
}

func (k *issuerKeys) discover(ctx context.Context) (keysURL string, _ error) {
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, k.client), k.issuer)
	if err != nil {
		return "", err
	}
	var document oidc.ProviderConfig
	err = provider.Claims(&document)
	return document.JWKSURL, err
}

// readKeys skips the keys that it cannot use, as RFC 7517 asks.
func readKeys(body io.Reader) (*oidc.StaticKeySet, error) {
	var document struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(body).Decode(&document); err != nil || document.Keys == nil {
		return nil, errors.Join(errors.New("the answer is not a key set"), err)
	}
	var set oidc.StaticKeySet
	for _, encoded := range document.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(encoded) == nil && key.IsPublic() && key.Use != "enc" {
			set.PublicKeys = append(set.PublicKeys, key.Key)
		}
	}
	return &set, nil
}

// secureTransport keeps a redirect or a discovery document from leading to plain HTTP.
type secureTransport struct{}

func (secureTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isSecure(request.URL) {
		return nil, errors.New("keys are fetched only over https, or from loopback")
	}
	return http.DefaultTransport.RoundTrip(request)
}

func checkIssuerURL(issuer string) error {
	switch parsed, err := url.Parse(issuer); {
	case err != nil || parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "":
		return errors.New("must be a URL without a user, query or fragment")
	case !isSecure(parsed):
		return fmt.Errorf("%s must be an https URL, unless it is on loopback", problem.Quote(issuer))
	default:
		return nil
	}
}

func isSecure(u *url.URL) bool {
	return u.Scheme == "https" && u.Hostname() != "" || u.Scheme == "http" && IsLoopback(u.Hostname())
}

// IsLoopback reports whether host, which has no port, can only mean this machine.
func IsLoopback(host string) bool {
	return lowerASCII(host) == "localhost" || net.ParseIP(host).IsLoopback()
}
