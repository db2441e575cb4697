//go:build linux

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"time"
)

// webhooks measures how fast one webhook works off a backlog while another's receiver hangs, and what idle ones cost.
func webhooks(ctx context.Context, b *bench) error {
	s, err := newSite()
	if err != nil {
		return err
	}
	defer s.close()
	events := b.size(5000)
	arrivals, hanging := make(chan string, events), make(chan struct{}, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A short body fails the check of the order.
		if r.URL.Path == "/healthy" {
			arrivals <- member(body, "to")
			return
		}
		select {
		case hanging <- struct{}{}:
		default:
		}
		<-r.Context().Done()
	}))
	s.stops = append(s.stops, receiver.Close) // It runs once the gateway has stopped, and with it the request that hangs.

	if err := os.WriteFile(s.path("webhook.key"), []byte(rand.Text()+rand.Text()), 0o600); err != nil {
		return err
	}
	g, err := b.startGateway(ctx, s, nowhere, "--sync-interval=0", "--webhook-key-file", s.path("webhook.key"), "--webhook-allow=127.0.0.1")
	if err != nil {
		return err
	}
	without, err := g.idleLoad(ctx, b.span(countLag))
	if err != nil {
		return err
	}
	add := func(id, members string) error {
		return g.admin.call(ctx, "POST", "/v1/"+project+"/webhooks?webhookId="+id, fmt.Sprintf(`{"uri": "%s/%s", %s}`, receiver.URL, id, members), nil)
	}
	for i := range 18 {
		err = cmp.Or(err, add("idle-"+strconv.Itoa(i), `"filter": "failed = true"`))
	}
	with, loadErr := g.idleLoad(ctx, b.span(countLag))
	const filter = `"filter": "target = ` + project + `"`
	err = cmp.Or(err, loadErr, add("healthy", filter+`, "disabled": true`), add("stuck", filter))
	for i := 0; i < events && err == nil; i++ {
		err = g.admin.call(ctx, "PATCH", "/v1/"+project, fmt.Sprintf(`{"description": "%d"}`, i), nil)
	}
	if err != nil {
		return err
	}
	if _, err := receive(ctx, hanging); err != nil {
		return err
	}

	began := time.Now()
	if err := g.admin.call(ctx, "PATCH", "/v1/"+project+"/webhooks/healthy", `{"disabled": false}`, nil); err != nil {
		return err
	}
	for i := range events {
		if got, err := receive(ctx, arrivals); err != nil || got != strconv.Itoa(i) {
			return errors.Join(err, fmt.Errorf("delivery %d had the event %q", i, got))
		}
	}
	rate := float64(events) / time.Since(began).Seconds()
	b.table("Webhooks",
		row(fmt.Sprintf("%d events to one webhook, while another hangs", events), perSecond(rate), b.verdict("200/s", rate >= 200)),
		row("Database transactions of an idle replica", perSecond(without)),
		row("The same, with 18 webhooks", perSecond(with)))
	return nil
}

// idleLoad returns the database's transactions a second, once those so far have been counted.
func (g *gateway) idleLoad(ctx context.Context, span time.Duration) (float64, error) {
	if err := pause(ctx, span); err != nil {
		return 0, err
	}
	before, err := g.db.transactions(ctx)
	began := time.Now()
	if err := cmp.Or(err, pause(ctx, span)); err != nil {
		return 0, err
	}
	after, err := g.db.transactions(ctx)
	return (after - before) / time.Since(began).Seconds(), err
}

func receive[T any](ctx context.Context, from <-chan T) (value T, _ error) {
	select {
	case value = <-from:
	case <-ctx.Done():
	}
	return value, ctx.Err()
}
