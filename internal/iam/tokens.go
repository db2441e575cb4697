package iam

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/yamlfile"
)

type (
	tokenHash     = [sha256.Size]byte
	callersByHash map[tokenHash]Caller
)

// parseTokens reads the content of a token file.
func parseTokens(name string, content []byte) (callersByHash, error) {
	documents, err := yamlfile.Parse(name, content)
	if err != nil {
		return nil, err
	}
	callers := callersByHash{}
	for _, document := range documents {
		entries, err := document.List()
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if err := callers.add(entry); err != nil {
				return nil, err
			}
		}
	}
	return callers, nil
}

func (c callersByHash) add(entry yamlfile.Node) error {
	fields, err := entry.Fields("principal", "sha256", "groups")
	if err != nil {
		return err
	}
	principal, err := parsePrincipal(fields["principal"])
	if err != nil {
		return err
	}
	hash, err := parseHash(fields["sha256"])
	if err != nil {
		return err
	}
	groups, err := parseGroups(fields["groups"])
	if err != nil {
		return err
	}
	if other, taken := c[hash]; taken {
		return fields["sha256"].Errorf("is already listed, for %s", other.Principal)
	}
	c[hash] = Caller{Principal: principal, Groups: groups}
	return nil
}

func parsePrincipal(node yamlfile.Node) (string, error) {
	text, err := node.Text()
	if err != nil {
		return "", err
	}
	if kind, name := Member(text).split(); (kind != kindUser && kind != kindServiceAccount) || !isName(name) {
		return "", node.Errorf("%s must be user:NAME or serviceAccount:NAME", problem.Quote(text))
	}
	return text, nil
}

// parseHash never repeats a bad value, which may well be the token itself.
func parseHash(node yamlfile.Node) (tokenHash, error) {
	text, err := node.Text()
	if err != nil {
		return tokenHash{}, err
	}
	hash, err := hex.DecodeString(text)
	if err != nil || len(hash) != sha256.Size {
		return tokenHash{}, node.Errorf(
			`must be 64 hex digits, as printed by: printf %%s "$TOKEN" | sha256sum (this has %d characters)`, len(text))
	}
	if tokenHash(hash) == sha256.Sum256(nil) {
		return tokenHash{}, node.Errorf("is the hash of an empty token")
	}
	return tokenHash(hash), nil
}

func parseGroups(node yamlfile.Node) ([]string, error) {
	items, err := node.List()
	if err != nil {
		return nil, err
	}
	var groups []string
	for _, item := range items {
		text, err := item.Text()
		if err != nil {
			return nil, err
		}
		name := strings.TrimPrefix(text, kindGroup+":")
		if !isName(name) {
			return nil, item.Errorf("%s must be a name, without control characters or spaces around it", problem.Quote(text))
		}
		groups = append(groups, name)
	}
	return groups, nil
}
