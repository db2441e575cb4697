package webhook

import (
	"context"
	"crypto/rand"
	"fmt"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/engine/txn"
	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
)

// RevealSecret returns a webhook's secret. From then on, only replicas with this one's key deliver to it.
func (m *Manager) RevealSecret(ctx context.Context, req txn.Request, name resource.Name) (secret string, _ error) {
	if err := m.requireKey(); err != nil {
		return "", err
	}
	_, err := m.change(ctx, req, name, func(w *store.Webhook) (*v1.Event, error) {
		event := &v1.Event{Type: v1.Event_SECRET_REVEALED, Message: fmt.Sprintf("secret_version %d", w.GetSecretVersion())}
		if !m.signsFor(w) {
			event.Message += ", under another --webhook-key-file than the last time"
			w.Status.NextAttemptTime = nil
		}
		w.KeyID, secret = m.key.id(), m.key.secret(w.GetUid(), w.GetSecretVersion())
		return event, nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Test posts one event to a webhook now, also if it is disabled, and leaves its cursor and status alone.
func (m *Manager) Test(ctx context.Context, req txn.Request, name resource.Name) (*v1.TestWebhookResponse, error) {
	if err := m.requireKey(); err != nil {
		return nil, err
	}
	var tested *store.Webhook
	event := &v1.Event{Type: v1.Event_WEBHOOK_TESTED}
	if _, err := m.change(ctx, req, name, func(w *store.Webhook) (*v1.Event, error) {
		tested = w
		return event, nil
	}); err != nil {
		return nil, err
	}
	result := m.send(ctx, tested, "msg_"+rand.Text(), event)
	return &v1.TestWebhookResponse{Delivered: result.delivered(), StatusCode: int32(result.status), Message: result.failure}, nil
}

// Replay moves a webhook's cursor to a resume token.
func (m *Manager) Replay(ctx context.Context, req txn.Request, name resource.Name, token string) (*v1.Webhook, error) {
	cursor, err := store.ParseCursor(token)
	if err != nil {
		return nil, err
	}
	return m.change(ctx, req, name, func(w *store.Webhook) (*v1.Event, error) {
		if w.Log.Check(cursor) != nil {
			return nil, problem.New(problem.ResumeTokenExpired, "resume_token is older than the log, or from before a restore; take one from an event that is still listed")
		}
		event := &v1.Event{Type: v1.Event_REPLAY_REQUESTED, Message: fmt.Sprintf("moved from event %d to event %d", w.Cursor.Position, cursor.Position)}
		replayFrom(w, cursor)
		return event, nil
	})
}

// SkipToEndAfterRestore moves the cursor of every webhook to the end of the log, and returns how many there are.
// The log must have its new epoch already. It may be run again.
func (m *Manager) SkipToEndAfterRestore(ctx context.Context) (int, error) {
	names, err := m.store.WebhookNames(ctx)
	if err != nil {
		return 0, err
	}
	log, err := m.store.Publish(ctx)
	for _, name := range names {
		if err == nil {
			_, err = m.change(ctx, txn.Request{Caller: txn.SystemActor}, name, func(w *store.Webhook) (*v1.Event, error) {
				replayFrom(w, log.Head)
				return nil, nil
			})
		}
	}
	return len(names), err
}

// change lets edit change a locked webhook's state, and stores that with the event that it returns, if any.
// The guard has checked the caller's role on the webhook's parent.
func (m *Manager) change(ctx context.Context, req txn.Request, name resource.Name, edit func(*store.Webhook) (*v1.Event, error)) (*v1.Webhook, error) {
	webhook, _, err := txn.Once(ctx, m.store, req, name, func(tx *store.Tx) (*v1.Webhook, error) {
		w, err := tx.LockWebhook(ctx, name)
		if err != nil {
			return nil, err
		}
		if err := resource.CheckCompatible(w.Webhook); err != nil {
			return nil, err
		}
		event, err := edit(w)
		if err != nil {
			return nil, err
		}
		tx.SetWebhookState(w)
		tx.AfterCommit(m.waker.Wake)
		if event == nil {
			return w.Webhook, nil
		}
		return w.Webhook, emit(ctx, tx, req, name, event)
	})
	return webhook, err
}

// emit writes an event about a webhook, with the labels of its parent, which decide who sees it.
func emit(ctx context.Context, tx *store.Tx, req txn.Request, name resource.Name, event *v1.Event) error {
	labels, err := store.ProjectLabels(ctx, tx, name.Project())
	if err != nil {
		return err
	}
	event.Target, event.Actor, event.Reason = string(name), req.Caller, req.Reason
	return tx.EmitNow(ctx, event, labels[name.Project()])
}
