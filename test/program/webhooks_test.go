package program

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg/pgtest"
	"github.com/fleetgate/fleetgate/test/gatewaytest"
)

func TestWebhooksThroughAKillAndARestore(t *testing.T) {
	t.Parallel()
	in := &installation{t: t, database: pgtest.Database(t)}
	key := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(key, []byte("0123456789abcdef0123456789abcdef\n"), 0o600))
	allowed := []string{"--webhook-key-file", key, "--webhook-allow=127.0.0.1"}
	receiver := gatewaytest.NewReceiver(t)
	describe := func(text string) { in.Patch("projects/shop", `{"description": "`+text+`"}`).OK() }
	described := func(d gatewaytest.Delivery) string { return d.Objects("data.changes")[0].Text("to") }

	// Unless it is allowed, loopback is refused like any address that is not public.
	in.run("migrate")
	in.serve("--webhook-key-file", key)
	in.Post("projects?projectId=shop", `{}`).OK()
	in.Post("webhooks?webhookId=portal", `{"uri": "`+receiver.URL+`/s3cret", "filter": "target = projects/shop", "disabled": true}`).OK()
	assert.Contains(t, in.Post("webhooks/portal:test", `{}`).OK().Text("message"), "--webhook-allow")
	assert.Empty(t, receiver.Attempts(0))
	var want []string
	for i := range 40 {
		want = append(want, strconv.Itoa(i))
		describe(want[i])
	}

	in.serve(allowed...)
	doomed := in.server
	kill := sync.OnceFunc(func() { _ = doomed.stop(syscall.SIGKILL) })
	receiver.Answer(func(d gatewaytest.Delivery) int {
		if described(d) == "25" {
			kill()
		}
		return http.StatusOK
	})
	in.Patch("webhooks/portal", `{"disabled": false}`).OK()
	receiver.Accepted(26)
	conn := pgtest.Connect(t, in.database)
	_, err := conn.Exec(t.Context(), `UPDATE tasks SET lease_time = now()`) // Spares the wait for the lease.
	require.NoError(t, err)
	in.server = nil
	in.serve(allowed...)
	var got []string
	for n := 1; !slices.Contains(got, "39"); n++ {
		got = append(got, described(receiver.Accepted(n)[n-1]))
	}
	// The next replica goes on from the last cursor that was stored.
	require.GreaterOrEqual(t, len(got), 41)
	assert.Equal(t, slices.Concat(want[:26], want[40-len(got[26:]):]), got)
	assert.NotContains(t, in.server.log.String(), "s3cret")

	// What a backup had not sent is not sent.
	in.serve("--workers=0")
	describe("unsent")
	require.NoError(t, in.server.stop(syscall.SIGTERM))
	assert.Contains(t, in.run("restored"), "Webhooks moved to the end of the log: 1.")
	in.serve(allowed...)
	describe("after")
	assert.Equal(t, "after", described(receiver.Accepted(len(got) + 1)[len(got)]))
}

func TestWrongWebhookFlagsAreNamed(t *testing.T) {
	t.Parallel()
	short := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(short, []byte("short"), 0o600))
	for flag, want := range map[string]string{
		"--webhook-key-file=" + short: "--webhook-key-file: " + short + " has 5 bytes",
		"--webhook-allow=10.0.0.0/33": `--webhook-allow: "10.0.0.0/33" must be a range`,
		"--webhook-allow=10.0.0.0/8":  "dev posts only to loopback",
	} {
		assert.Contains(t, refuses(t, nil, "dev", "--data-dir", t.TempDir(), "--database-url", pgtest.Database(t), flag), want)
	}
}
