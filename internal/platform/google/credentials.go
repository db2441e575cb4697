package google

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"sync"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"github.com/fleetgate/fleetgate/internal/platform"
)

// tokensOf returns an account's source of access tokens, or nil if it has no
// credentials. Its errors are Denied and in our own words, since the library's
// may quote the file or a token endpoint's answer.
func tokensOf(account platform.Account) (auth.TokenProvider, error) {
	switch source := account.Provider.GetCredentials(); {
	case source.GetAmbient():
		return &tokens{}, nil
	case source.GetFile() == "":
		return nil, nil
	}
	var file struct {
		Type credentials.CredType `json:"type"`
	}
	if json.Unmarshal(account.Credentials, &file) != nil ||
		file.Type != credentials.ServiceAccount && file.Type != credentials.ExternalAccount {
		return nil, platform.Errorf(platform.Denied, "the credentials file must be JSON of type service_account or external_account")
	}
	found, err := credentials.NewCredentialsFromJSON(file.Type, account.Credentials, detectOptions())
	if err != nil {
		return nil, platform.Errorf(platform.Denied, "the credentials file is not a complete %s file", file.Type)
	}
	return &tokens{found: found}, nil
}

func detectOptions() *credentials.DetectOptions {
	return &credentials.DetectOptions{Scopes: []string{"https://www.googleapis.com/auth/cloud-platform"}, Logger: silent}
}

type tokens struct {
	mu sync.Mutex
	// found starts as nil for ambient credentials, as looking for them may call the network.
	found *auth.Credentials
}

func (t *tokens) Token(ctx context.Context) (*auth.Token, error) {
	found, err := t.credentials()
	if err != nil {
		return nil, platform.Errorf(platform.Denied, "this machine has no usable ambient Google credentials")
	}
	token, err := found.Token(ctx)
	if err != nil {
		return nil, platform.Errorf(platform.Denied, "the credentials gave no access token: %s", tokenFailure(err))
	}
	return token, nil
}

func (t *tokens) credentials() (found *auth.Credentials, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.found == nil {
		t.found, err = credentials.DetectDefault(detectOptions())
	}
	return t.found, err
}

// oauthCodes matches the error codes of RFC 6749 and RFC 8693.
var oauthCodes = regexp.MustCompile(`\b(invalid_(request|client|grant|scope|target)|unauthorized_client|access_denied)\b`)

// tokenFailure says what it can of err with none of its free text.
func tokenFailure(err error) string {
	if code := oauthCodes.FindString(err.Error()); code != "" {
		return "the token endpoint answered " + code
	}
	if refusal, ok := errors.AsType[*auth.Error](err); ok && refusal.Response != nil {
		return "the token endpoint answered " + statusLine(refusal.Response.StatusCode)
	}
	return "check the key or the credential source, and that the token endpoint can be reached"
}
