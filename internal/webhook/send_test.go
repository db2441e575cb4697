package webhook

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	v1 "github.com/fleetgate/fleetgate/api/fleetgate/v1"
)

func TestAReceiverThatSwitchesProtocolsKeepsNoWorker(t *testing.T) {
	t.Parallel()
	hungUp := make(chan error, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			defer conn.Close()
			_ = conn.SetDeadline(time.Now().Add(2 * attemptTimeout))
			_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			_, err = io.Copy(io.Discard, conn)
		}
		hungUp <- err
	}))
	defer receiver.Close()
	m, w := NewManager(nil), newState()
	m.Configure(Config{Key: Key("one"), Addresses: AddressRule{LoopbackOnly: true}})
	w.Uri = &receiver.URL

	assert.Contains(t, m.post(t.Context(), w, "msg_1", &v1.Event{}).failure, "answered 101")
	assert.NoError(t, <-hungUp, "fleetgate must be the one to hang up")
}
