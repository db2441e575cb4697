package webhook

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/catalog"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// Hooks returns what webhooks add to the standard methods.
func (m *Manager) Hooks() catalog.Hooks[*v1.Webhook] {
	return catalog.Hooks[*v1.Webhook]{Validate: validate, Prepare: m.prepare, Written: m.written}
}

func validate(v *problem.Violations, webhook *v1.Webhook) {
	if mistake := checkURI(webhook.GetUri()); mistake != "" {
		v.Add("uri", "%s", mistake)
	}
	if err := store.CheckEventFilter(webhook.GetFilter()); err != nil {
		v.Add("filter", "%v", err)
	}
}

// checkURI returns what is wrong with a uri, without quoting it. Its address is checked when it is dialled.
func checkURI(text string) string {
	uri, err := url.Parse(text)
	switch {
	case text == "":
		return "is required"
	case strings.ContainsFunc(text, unicode.IsSpace):
		return "must have no space or line break"
	case err != nil || uri.Scheme != "http" && uri.Scheme != "https" || uri.Hostname() == "":
		return "must be an http or https address, such as https://portal.example.com/events"
	}
	if port, err := strconv.ParseUint(uri.Port(), 10, 16); uri.Port() != "" && (err != nil || port == 0) {
		return "must have a port from 1 to 65535"
	}
	return ""
}

func (m *Manager) prepare(_ context.Context, _ *store.Tx, before, webhook *v1.Webhook) error {
	if before == nil {
		return m.requireKey()
	}
	// A lower version would bring back a secret that may have been replaced because it leaked.
	if webhook.GetSecretVersion() < before.GetSecretVersion() {
		return problem.Invalid("webhook.secret_version", "cannot go down from %d to %d", before.GetSecretVersion(), webhook.GetSecretVersion())
	}
	return nil
}

// written starts a new webhook at the end of the log, and lets an updated one try again at once.
func (m *Manager) written(ctx context.Context, tx *store.Tx, before, webhook *v1.Webhook) error {
	tx.AfterCommit(m.waker.Wake)
	if before == nil {
		head, err := tx.LogHead(ctx)
		webhook.Status = &v1.WebhookStatus{}
		tx.SetWebhookState(&store.Webhook{Webhook: webhook, Cursor: head})
		return err
	}
	w, err := store.ReadWebhook(ctx, tx, resource.Name(webhook.GetName()))
	if err != nil {
		return err
	}
	w.Webhook = webhook
	recordUpdate(w, before)
	tx.SetWebhookState(w)
	return nil
}
