package service

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"sync/atomic"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/store"
)

// pageTokens encrypts where a list goes on, since that may be the name of a
// resource that the caller cannot see. A token grants nothing.
type pageTokens struct {
	aead atomic.Pointer[cipher.AEAD]
}

func (t *pageTokens) cipher(ctx context.Context, s *store.Store) (cipher.AEAD, error) {
	if known := t.aead.Load(); known != nil {
		return *known, nil
	}
	key, err := s.TokenKey(ctx)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err == nil {
		t.aead.Store(&aead)
	}
	return aead, err
}

func (t *pageTokens) seal(ctx context.Context, s *store.Store, query, content string) (string, error) {
	aead, err := t.cipher(ctx, s)
	if err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString(aead.Seal(nil, nil, []byte(content), []byte(query))), nil
}

// open returns what a token holds, if it was sealed for the same query. An empty token holds nothing.
func (t *pageTokens) open(ctx context.Context, s *store.Store, query, token string) (string, error) {
	if token == "" {
		return "", nil
	}
	aead, err := t.cipher(ctx, s)
	if err != nil {
		return "", err
	}
	content, err := base64.RawURLEncoding.DecodeString(token)
	if err == nil {
		content, err = aead.Open(nil, nil, content, []byte(query))
	}
	if err != nil {
		return "", problem.Invalid("page_token", "is not one that this list returned; only page_size may change between pages")
	}
	return string(content), nil
}
