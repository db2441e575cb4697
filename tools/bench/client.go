//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// client speaks JSON over HTTP/1.1, without compression, to either side.
type client struct {
	url, token string
	http       *http.Client
}

func (b *bench) newClient(url, token string) *client {
	return &client{url, token, &http.Client{Transport: &http.Transport{
		TLSClientConfig: b.secrets.trust.Clone(), MaxIdleConnsPerHost: clients, DisableCompression: true,
	}}}
}

func (c *client) as(token string) *client { return &client{c.url, token, c.http} }

// The client shares the cores with the servers, so it reuses its buffers and parses no JSON.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// call fails unless the answer is a success. read, if not nil, sees its body, and must not keep it.
func (c *client) call(ctx context.Context, method, path, body string, read func([]byte) error) error {
	response, err := c.open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(answer)
	answer.Reset()
	switch _, err := answer.ReadFrom(response.Body); {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		return fmt.Errorf("%s %s: %s: %.500s", method, path, response.Status, answer)
	case read != nil:
		return read(answer.Bytes())
	}
	return nil
}

func (c *client) open(ctx context.Context, method, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	switch method {
	case "POST":
		request.Header.Set("Content-Type", "application/json")
	case "PATCH":
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	return c.http.Do(request)
}

// member returns the first string in compact JSON that has the given key, or "".
func member(text []byte, key string) string {
	_, rest, _ := bytes.Cut(text, []byte(`"`+key+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(value)
}
