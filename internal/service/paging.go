package service

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

const (
	defaultPageSize = 50
	maxPageSize     = 1000
	sealLength      = 9
)

type listRequest interface {
	GetPageSize() int32
	GetPageToken() string
	GetFilter() string
}

// paged fetches one page of a list, and returns it with the token for the next.
// list tells this list from others: a token is good for no other, nor for another filter.
func paged[T any](in listRequest, list string, parent resource.Name, fetch func(store.Page) ([]T, error), key func(T) string) ([]T, string, error) {
	if in.GetPageSize() < 0 {
		return nil, "", problem.Invalid("page_size", "%d must be 0 or more", in.GetPageSize())
	}
	size := min(int(cmp.Or(in.GetPageSize(), defaultPageSize)), maxPageSize)
	query := fmt.Sprintf("%s\x00%s\x00%s", list, parent, in.GetFilter())
	after, err := openToken(query, in.GetPageToken())
	if err != nil {
		return nil, "", err
	}
	// One more than asked for shows whether there is another page.
	found, err := fetch(store.Page{Parent: parent, Filter: in.GetFilter(), After: after, Limit: size + 1})
	if err != nil || len(found) <= size {
		return found, "", err
	}
	return found[:size], sealToken(query, key(found[size-1])), nil
}

// The seal catches mistakes, not forgery: a token grants nothing.
func seal(query, key string) []byte {
	sum := sha256.Sum256([]byte(query + "\x00" + key))
	return sum[:sealLength]
}

func sealToken(query, key string) string {
	return base64.RawURLEncoding.EncodeToString(append(seal(query, key), key...))
}

func openToken(query, token string) (key string, err error) {
	if token == "" {
		return "", nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil && len(raw) > sealLength {
		key = string(raw[sealLength:])
	}
	if key == "" || key != problem.Text(key) || !bytes.Equal(raw[:sealLength], seal(query, key)) {
		return "", problem.Invalid("page_token", "is not one that this list returned; only page_size may change between pages")
	}
	return key, nil
}
