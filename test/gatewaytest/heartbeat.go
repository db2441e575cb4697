package gatewaytest

import (
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// Killable returns a replica without workers, and a function that cuts it off from the database for good.
// The others find it lost at their next heartbeat. Its calls to platforms stay open, like those of a frozen process.
func (g *Gateway) Killable(options Options) (_ *Gateway, kill func()) {
	var dead atomic.Bool
	behindProxy := *g
	behindProxy.DatabaseURL = ProxyDatabase(g.tb, g.DatabaseURL, func([]byte) bool { return dead.Load() })
	options.NoWorkers = true
	r := behindProxy.Replica(options)
	return r, func() {
		dead.Store(true)
		conn, err := pgx.Connect(g.tb.Context(), g.DatabaseURL)
		require.NoError(g.tb, err)
		defer conn.Close(g.tb.Context())
		_, err = conn.Exec(g.tb.Context(), `UPDATE heartbeats SET timeout = '0' WHERE replica = $1`, r.store.Presence().Holder())
		require.NoError(g.tb, err)
	}
}

// MissHeartbeats makes each of the replica's heartbeats late from now on.
func (g *Gateway) MissHeartbeats() { g.store.StartHeartbeat(g.tb.Context(), 0) }

// heartbeatTimeout is so long that no replica is lost because the machine is slow.
const heartbeatTimeout = time.Hour
