package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
	"github.com/fleetgate/fleetgate/internal/resource"
	"github.com/fleetgate/fleetgate/internal/store"
	"github.com/fleetgate/fleetgate/internal/telemetry"
)

const (
	attemptTimeout = 15 * time.Second
	// maxResponseBytes bounds an answer's headers, and how much of its body is read to keep the connection.
	maxResponseBytes = 64 << 10
)

// attempt is the result of posting one event once.
type attempt struct {
	// status is the HTTP status of the answer, or 0 if there was none.
	status int
	// failure says why the event was not delivered, or is empty. It has no word of the answer, and of the uri only the host.
	failure string
}

func (a attempt) delivered() bool { return a.failure == "" }

// refused reports whether the receiver objects to this event, and may well take the next.
func (a attempt) refused() bool {
	return a.status == http.StatusBadRequest || a.status == http.StatusRequestEntityTooLarge || a.status == http.StatusUnprocessableEntity
}

// messageID is the webhook-id of an event. Positions repeat after a restore, but then the log has another epoch.
func messageID(w *store.Webhook, event store.Cursor) string {
	sum := sha256.Sum256([]byte(w.GetUid() + " " + event.Token()))
	return fmt.Sprintf("msg_%x", sum[:16])
}

// send posts an event once.
func (m *Manager) send(ctx context.Context, w *store.Webhook, id string, event *v1.Event) attempt {
	result := m.post(ctx, w, id, event)
	switch {
	case result.delivered():
		telemetry.WebhookAttempted("delivered")
	case result.refused():
		telemetry.WebhookAttempted("refused")
	case ctx.Err() == nil:
		telemetry.WebhookAttempted("failed")
	}
	return result
}

func (m *Manager) post(ctx context.Context, w *store.Webhook, id string, event *v1.Event) attempt {
	// A receiver may answer a wrong signature with 400, which would have its events passed over.
	if !m.signsFor(w) {
		return attempt{failure: "a replica's --webhook-key-file is not the one that the secret was revealed under; " +
			"give every replica that key, or reveal the secret again and give it to the receiver"}
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	host := resource.HostOf(w.GetUri())
	request, err := m.newRequest(ctx, w, id, event)
	if err != nil {
		return attempt{failure: "the request to " + host + " could not be made"}
	}
	// Unlike a client, a transport follows no redirect.
	response, err := m.transport.RoundTrip(request)
	if err != nil {
		return attempt{failure: host + " " + explain(err)}
	}
	defer response.Body.Close()
	// After a 101 the body is the bare connection, and ctx would not end a read of it.
	if response.StatusCode != http.StatusSwitchingProtocols {
		_, _ = io.CopyN(io.Discard, response.Body, maxResponseBytes) // The status is the whole answer.
	}
	result := attempt{status: response.StatusCode}
	if result.status/100 != 2 {
		result.failure = strings.TrimSpace(fmt.Sprintf("%s answered %d %s", host, result.status, http.StatusText(result.status)))
	}
	if result.status/100 == 3 {
		result.failure += ", and redirects are not followed"
	}
	return result
}

func (m *Manager) newRequest(ctx context.Context, w *store.Webhook, id string, event *v1.Event) (*http.Request, error) {
	body, err := payload(w.GetFormat(), event)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signatures, err := m.sign(w, id, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.GetUri(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "fleetgate")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signatures)
	// This is not sent. It lets the transport try again if the receiver had just closed an idle connection.
	request.Header["Idempotency-Key"] = nil
	return request, nil
}

// sign returns the signature by the webhook's secret and, for a day after a rotation, that by the one before.
func (m *Manager) sign(w *store.Webhook, id string, now time.Time, body []byte) (string, error) {
	versions := []int32{w.GetSecretVersion()}
	if rotating(w) {
		versions = append(versions, w.PreviousSecretVersion)
	}
	signatures := make([]string, len(versions))
	for i, version := range versions {
		signer, err := standardwebhooks.NewWebhook(m.key.secret(w.GetUid(), version))
		if err != nil {
			return "", err
		}
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return "", err
		}
	}
	return strings.Join(signatures, " "), nil
}

// explain completes a sentence that starts with the host. The error's own text may quote the answer, or name an inner address.
func explain(err error) string {
	_, lookup := errors.AsType[*net.DNSError](err)
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	network, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errAddressRefused):
		return "has no address that is allowed; `serve` allows public addresses and the ranges in --webhook-allow, and `dev` only loopback"
	case lookup:
		return "could not be looked up"
	case certificate:
		return "has a TLS certificate that is not valid for it, or not trusted"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "refused the connection"
	case network != nil && network.Timeout():
		return "did not answer in time"
	}
	return "gave no HTTP answer"
}
