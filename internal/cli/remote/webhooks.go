package remote

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
)

var webhookType = resourceType{
	pattern: patternOf(resource.Webhooks), command: "webhooks",
	sample: "portal --root", filter: "labels.env=prod", header: "NAME HOST FORMAT STATE FILTER",
	row: rowOf(func(w *v1.Webhook) []string {
		return []string{w.GetName(), resource.HostOf(w.GetUri()), cmp.Or(w.GetFormat(), v1.Webhook_EVENT).String(), webhookStateCell(w), w.GetFilter()}
	}),
	details: showDeliveries,
	writes: &writeFlags{
		create: "portal --root --uri https://portal.example.com/events --filter failed=true",
		update: "portal --root --disabled false",
		fields: []fieldFlag{
			{"uri", "uri", "the http or https `address` to post to"},
			{"filter", "filter", "an AIP-160 `expression` for the events to send (default: all)"},
			{"format", "format", "the `form` of the body: event (the default), or text for a chat service"},
			{"disabled", "disabled", "`true` stops deliveries, and false goes on from where they stopped"},
		},
	},
}

func webhookStateCell(w *v1.Webhook) string {
	switch {
	case w.GetDisabled():
		return "DISABLED"
	case w.GetStatus().GetFailureCount() > 0:
		return "FAILING"
	}
	return "OK"
}

func showDeliveries(t *terminal, m proto.Message) {
	status := m.(*v1.Webhook).GetStatus()
	if status.GetLastDeliveryTime() != nil {
		t.line(plain, "  last delivery: %s", timeCell(status.GetLastDeliveryTime()))
	}
	if status.GetMessage() != "" {
		t.line(red, "  failing since %s: %s", timeCell(status.GetFirstFailureTime()), status.GetMessage())
	}
	if status.GetNextAttemptTime() != nil {
		t.line(plain, "  next attempt: %s", timeCell(status.GetNextAttemptTime()))
	}
	if status.GetSkippedEventCount() > 0 {
		t.line(yellow, "  events passed over, because the receiver refused them: %d", status.GetSkippedEventCount())
	}
	t.line(plain, "  resume token: %s", status.GetResumeToken())
}

func (s *session) webhooksCommand() *cobra.Command {
	return s.resourceCommand(webhookType, s.webhookSecretCommand(), s.rotateWebhookCommand(), s.testWebhookCommand(), s.replayWebhookCommand())
}

func (s *session) webhookSecretCommand() *cobra.Command {
	return s.withNameArg(webhookType, &cobra.Command{
		Use: "secret NAME", Short: "Print the secret that the receiver checks signatures with", Example: "  fleetgate webhooks secret portal --root",
	}, func(ctx context.Context, name string, _ []string) error {
		answer, err := s.client.Webhooks.RevealWebhookSecret(ctx, &v1.RevealWebhookSecretRequest{Name: name})
		if err != nil {
			return err
		}
		return s.printOrSay(answer, plain, "%s", answer.GetSecret())
	})
}

func (s *session) rotateWebhookCommand() *cobra.Command {
	return s.withNameArg(webhookType, &cobra.Command{
		Use: "rotate NAME", Short: "Give a webhook a new secret; the old one also signs for a day", Example: "  fleetgate webhooks rotate portal --root",
	}, func(ctx context.Context, name string, _ []string) error {
		rotated, err := s.client.ModifyWebhook(ctx, name, func(w *v1.Webhook) error {
			w.SecretVersion = new(w.GetSecretVersion() + 1)
			return nil
		})
		if err != nil {
			return err
		}
		return s.printOrSay(rotated, green, "%s: rotated; give the receiver the secret from `%s` before %s",
			name, s.commandLine("webhooks secret", name), timeCell(rotated.GetStatus().GetPreviousSecretExpireTime()))
	})
}

func (s *session) testWebhookCommand() *cobra.Command {
	return s.withNameArg(webhookType, &cobra.Command{
		Use: "test NAME", Short: "Post a test event now, and say how the receiver answered", Example: "  fleetgate webhooks test portal --root",
	}, func(ctx context.Context, name string, _ []string) error {
		answer, err := s.client.Webhooks.TestWebhook(ctx, &v1.TestWebhookRequest{Name: name})
		if err != nil {
			return err
		}
		if answer.GetDelivered() {
			return s.printOrSay(answer, green, "%s: delivered; the receiver answered %d", name, answer.GetStatusCode())
		}
		if s.format != formatTable {
			err = s.print(answer)
		}
		return cmp.Or(err, fmt.Errorf("%s: not delivered: %s", name, answer.GetMessage()))
	})
}

func (s *session) replayWebhookCommand() *cobra.Command {
	var token string
	cmd := s.withNameArg(webhookType, &cobra.Command{
		Use: "replay NAME", Short: "Send the events after a resume token, again if they were sent before",
		Example: `  fleetgate webhooks replay portal --root --resume-token "$TOKEN"`,
	}, func(ctx context.Context, name string, _ []string) error {
		answer, err := s.client.Webhooks.ReplayWebhook(ctx, &v1.ReplayWebhookRequest{Name: name, ResumeToken: token})
		if err != nil {
			return err
		}
		if answer.GetDisabled() {
			return s.printOrSay(answer, yellow, "%s: the events will be sent once it is no longer disabled", name)
		}
		return s.printOrSay(answer, green, "%s: the events are being sent", name)
	})
	cmd.Flags().StringVar(&token, "resume-token", "", "the `token` of an event, a list or the webhook's status, after which to start")
	_ = cmd.MarkFlagRequired("resume-token") // It fails only for a flag that does not exist.
	return cmd
}

// printOrSay prints an answer in the format that was asked for, or else one line about it.
func (s *session) printOrSay(answer proto.Message, how color, format string, args ...any) error {
	if s.format != formatTable {
		return s.print(answer)
	}
	s.out.line(how, format, args...)
	return nil
}
