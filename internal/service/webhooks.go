package service

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/store"
)

type webhooks struct {
	v1.UnsafeWebhookServiceServer
	catalogHandlers[*v1.Webhook]
}

func newWebhooks(b *Backend) *webhooks {
	return &webhooks{catalogHandlers: newCatalogHandlers(b, store.Webhooks, b.Webhooks.Hooks())}
}

func (h *webhooks) CreateWebhook(ctx context.Context, in *v1.CreateWebhookRequest) (*v1.Webhook, error) {
	// A new webhook starts at the end of the log, so earlier events must be in the log by then.
	if _, err := h.Store.Publish(ctx); err != nil {
		return nil, err
	}
	return h.create(ctx, in, in.GetWebhookId(), in.GetWebhook())
}

func (h *webhooks) GetWebhook(ctx context.Context, in *v1.GetWebhookRequest) (*v1.Webhook, error) {
	return h.get(ctx, in.GetName())
}

func (h *webhooks) ListWebhooks(ctx context.Context, in *v1.ListWebhooksRequest) (*v1.ListWebhooksResponse, error) {
	page, err := h.list(ctx, in)
	return &v1.ListWebhooksResponse{Webhooks: page.items, NextPageToken: page.next, ResumeToken: page.resume}, err
}

func (h *webhooks) UpdateWebhook(ctx context.Context, in *v1.UpdateWebhookRequest) (*v1.Webhook, error) {
	if in.GetAllowMissing() {
		if _, err := h.Store.Publish(ctx); err != nil {
			return nil, err
		}
	}
	return h.update(ctx, in, in.GetWebhook())
}

func (h *webhooks) DeleteWebhook(ctx context.Context, in *v1.DeleteWebhookRequest) (*emptypb.Empty, error) {
	return h.delete(ctx, in)
}

func (h *webhooks) RevealWebhookSecret(ctx context.Context, in *v1.RevealWebhookSecretRequest) (*v1.RevealWebhookSecretResponse, error) {
	name, err := h.table.Parse("name", in.GetName())
	if err != nil {
		return nil, err
	}
	secret, err := h.Webhooks.RevealSecret(ctx, byCaller(ctx), name)
	return &v1.RevealWebhookSecretResponse{Secret: secret}, err
}

func (h *webhooks) TestWebhook(ctx context.Context, in *v1.TestWebhookRequest) (*v1.TestWebhookResponse, error) {
	name, err := h.table.Parse("name", in.GetName())
	if err != nil {
		return nil, err
	}
	return h.Webhooks.Test(ctx, byCaller(ctx), name)
}

func (h *webhooks) ReplayWebhook(ctx context.Context, in *v1.ReplayWebhookRequest) (*v1.Webhook, error) {
	name, err := h.table.Parse("name", in.GetName())
	if err != nil {
		return nil, err
	}
	return h.Webhooks.Replay(ctx, request(ctx, in, ""), name, in.GetResumeToken())
}
