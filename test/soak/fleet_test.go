package soak

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg"
	"github.com/fleetgate/fleetgate/internal/sim"
	"github.com/fleetgate/fleetgate/internal/sim/akssim"
	"github.com/fleetgate/fleetgate/internal/sim/ekssim"
	"github.com/fleetgate/fleetgate/internal/sim/magnumsim"
	"github.com/fleetgate/fleetgate/internal/sim/simkit"
	"github.com/fleetgate/fleetgate/internal/sim/simtest"
)

const (
	token = "soak"
	// patience bounds every wait.
	patience = 6 * time.Minute
)

// fleet is three replicas, their database and their platforms.
type fleet struct {
	*testing.T
	dir      string
	sim      *simtest.Sim
	postgres *localpg.Server
	database string
	replicas []*replica
	http     *http.Client
	requests atomic.Int64
	// upgraded is closed once no replica runs the released binary.
	upgraded chan struct{}
	// watchers holds a func(simkit.Request) under each name. They see the requests that
	// reach the platforms, so that no log of them has to be kept.
	watchers sync.Map
}

// startFleet starts the replicas on a released binary, or on this build if that is "".
func startFleet(t *testing.T, released string) *fleet {
	f := &fleet{
		T: t, dir: t.TempDir(), upgraded: make(chan struct{}),
		http: &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
	}
	f.sim = simtest.StartWith(t, sim.Options{Delay: 200 * time.Millisecond, OnRequest: f.showWatchers})
	f.startPostgres(0)
	f.database = f.postgres.URL()
	t.Cleanup(func() { _ = f.postgres.Stop() })
	f.migrate(released)
	f.sql(auditLeases)
	f.write("tokens.yaml", fmt.Appendf(nil, "- {principal: 'user:soak', sha256: %x}", sha256.Sum256([]byte(token))))
	f.write("google.json", f.sim.ExternalAccountJSON(t, "soak-subject-token"))
	f.write("webhook.key", bytes.Repeat([]byte("soak"), 8))
	f.write("clouds.yaml", magnumsim.CloudsYAML(f.sim.URL))
	f.write("aws.json", f.sim.EKS.NewUser(ekssim.Account, "soak").JSON())
	f.write("azure.json", akssim.ServicePrincipalJSON("00000000-0000-4000-8000-00000000000a"))

	for range 3 {
		r := &replica{address: freeAddress(t), released: released}
		f.replicas = append(f.replicas, r)
		f.start(r)
		t.Cleanup(func() { _ = r.stop(syscall.SIGKILL) })
	}
	f.addTenant("demo", "sim-project")
	f.must("POST", "providers?providerId=openstack", `{"openstack": {"cloud": "sim"}, "credentials": {"file": "clouds.yaml"}, "allowedProjects": ["*"]}`)
	if released == "" {
		f.beginNewFeatures()
	}
	return f
}

// beginNewFeatures lets the run use what the released binary lacks.
func (f *fleet) beginNewFeatures() {
	f.mustOnce("POST", "providers?providerId=aws", fmt.Sprintf(`{"aws": {"accountId": %q, "roleArn": "arn:aws:iam::%[1]s:role/fleetgate", "endpoint": %q},
		"regions": [%q], "credentials": {"file": "aws.json"}, "allowedProjects": ["*"]}`, ekssim.Account, f.sim.URL, ekssim.Region))
	f.mustOnce("POST", "providers?providerId=azure", fmt.Sprintf(`{"azure": {"subscriptionId": %q, "resourceGroup": %q, "endpoint": %q},
		"credentials": {"file": "azure.json"}, "allowedProjects": ["*"]}`, akssim.Subscription, akssim.ResourceGroup, f.sim.URL))
	close(f.upgraded)
}

func (f *fleet) isUpgraded() bool {
	select {
	case <-f.upgraded:
		return true
	default:
		return false
	}
}

func (f *fleet) showWatchers(r simkit.Request) {
	for _, watch := range f.watchers.Range {
		watch.(func(simkit.Request))(r)
	}
}

// addTenant adds a project, and a provider of the same name.
func (f *fleet) addTenant(name, googleProject string) {
	f.must("POST", "projects?projectId="+name, `{}`)
	f.must("POST", "providers?providerId="+name,
		fmt.Sprintf(`{"gcp": {"project": %q, "endpoint": %q}, "credentials": {"file": "google.json"}, "allowedProjects": ["*"]}`, googleProject, f.sim.URL))
}

func (f *fleet) write(name string, content []byte) {
	require.NoError(f, os.WriteFile(filepath.Join(f.dir, name), content, 0o600))
}

func freeAddress(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (f *fleet) startPostgres(port int) {
	var err error
	f.postgres, err = localpg.Start(f.Context(), localpg.Options{Dir: filepath.Join(f.dir, "postgres"), Port: port})
	require.NoError(f, err)
}

// query runs statements, and returns the first column of what the last one selects.
func (f *fleet) query(statements string) (column []string, _ error) {
	conn, err := pgx.Connect(f.Context(), f.database)
	if err != nil {
		return nil, err
	}
	defer conn.Close(f.Context())
	results, err := conn.PgConn().Exec(f.Context(), statements).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, row := range results[len(results)-1].Rows {
		column = append(column, string(row[0]))
	}
	return column, nil
}

// sql is query for when Postgres is known to be up.
func (f *fleet) sql(statements string) []string {
	column, err := f.query(statements)
	require.NoError(f, err)
	return column
}

func (f *fleet) until(what string, holds func() bool) {
	for end := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			f.Fatalf("gave up waiting until %s; unfinished: %s", what, f.must("GET", "projects/-/operations?pageSize=3&filter=done=false", "").JSON())
		}
	}
}

// drain waits until no operation is unfinished, which is the check that none is stuck.
func (f *fleet) drain() {
	f.until("every operation has finished", func() bool {
		return !f.must("GET", "projects/-/operations?pageSize=1&filter=done=false", "").Has("operations")
	})
}

func (f *fleet) awaitLog() {
	f.until("every event is in the log", func() bool { return len(f.sql(`SELECT seq FROM new_events LIMIT 1`)) == 0 })
}
