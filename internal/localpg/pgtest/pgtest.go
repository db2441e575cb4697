// Package pgtest gives each test its own database on a real PostgreSQL server.
//
// A test binary shares one throw-away server, which starts on first use:
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
//
//	func TestSomething(t *testing.T) {
//		t.Parallel()
//		url := pgtest.Database(t)
//		...
//	}
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/fleetgate/fleetgate/internal/localpg"
)

// settings trade durability, which a throw-away server does not need, for speed.
var settings = map[string]string{
	"fsync":            "off",
	"full_page_writes": "off",
	"max_connections":  "1000",
}

var (
	dir       string          // set by Main
	running   *localpg.Server // set once server has succeeded
	databases atomic.Int64

	server = sync.OnceValues(func() (_ *localpg.Server, err error) {
		if dir == "" {
			return nil, errors.New("the package's TestMain must call pgtest.Main")
		}
		running, err = localpg.Start(context.Background(), localpg.Options{Dir: dir, Settings: settings})
		return running, err
	})
)

// Main runs the tests, removes the server and exits. Call it from TestMain.
func Main(m *testing.M) {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	if dir, err = os.MkdirTemp("", "fleetgate-pgtest-"); err != nil {
		return 0, err
	}
	code = m.Run()
	if running != nil {
		err = running.Stop()
	}
	return code, errors.Join(err, os.RemoveAll(dir))
}

// Database returns the URL of a new, empty database, which is dropped when the test ends.
func Database(t testing.TB) string {
	t.Helper()
	return clone(t, "template0")
}

// Connect returns a connection to the database at url, which is closed when the test ends.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

// Template is a database that is prepared once and copied for each test.
type Template struct {
	name func() (string, error)
}

// NewTemplate returns a template, to keep in a package variable. On first use,
// prepare gets the URL of an empty database to fill, usually by migrating it.
// It must close its connections.
func NewTemplate(prepare func(ctx context.Context, url string) error) *Template {
	return &Template{name: sync.OnceValues(func() (string, error) {
		// The template outlives the test that happens to ask first.
		ctx := context.Background()
		name, url, err := create(ctx, "template0")
		if err != nil {
			return "", err
		}
		return name, prepare(ctx, url)
	})}
}

// Database returns the URL of a new copy of the template, which is dropped when the test ends.
func (tmpl *Template) Database(t testing.TB) string {
	t.Helper()
	name, err := tmpl.name()
	require.NoError(t, err, "prepare the template database")
	return clone(t, name)
}

func clone(t testing.TB, template string) string {
	t.Helper()
	name, url, err := create(t.Context(), template)
	require.NoError(t, err, "create a database")
	t.Cleanup(func() {
		require.NoError(t, execute(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)"))
	})
	return url
}

func create(ctx context.Context, template string) (name, url string, err error) {
	name = fmt.Sprintf("test_%d", databases.Add(1))
	if err := execute(ctx, "CREATE DATABASE "+name+" TEMPLATE "+template); err != nil {
		return "", "", err
	}
	return name, running.DatabaseURL(name), nil
}

func execute(ctx context.Context, sql string) error {
	s, err := server()
	if err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, s.URL())
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}
