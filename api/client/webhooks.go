package client

import (
	"context"
	"iter"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

// AllWebhooks ranges over every page of a list.
func (c *Client) AllWebhooks(ctx context.Context, request *v1.ListWebhooksRequest) iter.Seq2[*v1.Webhook, error] {
	return all(ctx, c.Webhooks.ListWebhooks, request, (*v1.ListWebhooksResponse).GetWebhooks)
}

// ModifyWebhook is ModifyCluster for a webhook.
func (c *Client) ModifyWebhook(ctx context.Context, name string, change func(*v1.Webhook) error) (*v1.Webhook, error) {
	return modify(ctx, change,
		func() (*v1.Webhook, error) { return c.Webhooks.GetWebhook(ctx, &v1.GetWebhookRequest{Name: name}) },
		func(m *v1.Webhook, mask *fieldmaskpb.FieldMask) (*v1.Webhook, error) {
			return c.Webhooks.UpdateWebhook(ctx, &v1.UpdateWebhookRequest{Webhook: m, UpdateMask: mask})
		})
}
