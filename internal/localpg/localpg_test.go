package localpg

import (
	"context"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func start(t *testing.T, opts Options) *Server {
	t.Helper()
	s, err := Start(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Stop()) })
	return s
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func query(t *testing.T, url, sql string) (value string) {
	t.Helper()
	require.NoError(t, connect(t, url).QueryRow(t.Context(), sql).Scan(&value))
	return value
}

func remember(t *testing.T, url string) {
	t.Helper()
	_, err := connect(t, url).Exec(t.Context(), "CREATE TABLE notes AS SELECT 'kept' AS note")
	require.NoError(t, err)
}

func requireRemembered(t *testing.T, url string) {
	t.Helper()
	require.Equal(t, "kept", query(t, url, "SELECT note FROM notes"))
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestServer(t *testing.T) {
	t.Parallel()
	// Too long for a socket's path, and below a folder that no other user can enter.
	private := filepath.Join(t.TempDir(), "private")
	dir := filepath.Join(private, "it's a földer", strings.Repeat("long", 40))
	s := start(t, Options{Dir: dir})
	remember(t, s.URL())

	t.Run("is durable and on loopback only", func(t *testing.T) {
		assert.Equal(t, "on", query(t, s.URL(), "SHOW fsync"))
		assert.Equal(t, "127.0.0.1", query(t, s.URL(), "SHOW listen_addresses"))
		assert.Empty(t, query(t, s.URL(), "SHOW unix_socket_directories"))
	})
	t.Run("refuses a wrong password", func(t *testing.T) {
		u, err := url.Parse(s.URL())
		require.NoError(t, err)
		u.User = url.UserPassword(superuser, "wrong")
		_, err = pgx.Connect(t.Context(), u.String())
		require.ErrorContains(t, err, "password authentication failed")
	})
	t.Run("refuses a second server", func(t *testing.T) {
		_, err := Start(t.Context(), Options{Dir: dir})
		require.ErrorIs(t, err, ErrInUse)
		requireRemembered(t, s.URL())
	})
	t.Run("comes with pg_dump", func(t *testing.T) {
		dump, err := exec.CommandContext(t.Context(), s.Program("pg_dump"), s.URL()).CombinedOutput()
		require.NoError(t, err, "%s", dump)
		assert.Contains(t, string(dump), "kept")
	})

	require.NoError(t, s.Stop())

	t.Run("reports a taken port", func(t *testing.T) {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address(0))
		require.NoError(t, err)
		defer listener.Close()
		_, err = Start(t.Context(), Options{Dir: dir, Port: listener.Addr().(*net.TCPAddr).Port})
		require.ErrorContains(t, err, listener.Addr().String())
	})
	t.Run("reports why postgres ended", func(t *testing.T) {
		_, err := Start(t.Context(), Options{Dir: dir, Settings: map[string]string{"fsnyc": "off"}})
		require.ErrorContains(t, err, `unrecognized configuration parameter "fsnyc"`)
	})
	t.Run("restarts with the same URL and data", func(t *testing.T) {
		again := start(t, Options{Dir: dir, Port: s.Port(), Settings: map[string]string{"fsync": "off"}})
		require.Equal(t, s.URL(), again.URL())
		requireRemembered(t, s.URL())
		assert.Equal(t, "off", query(t, s.URL(), "SHOW fsync"))
	})
}

func TestInterruptedFirstRunIsRepeated(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, stagingDir, dataDir, "PG_VERSION"), "15\n")
	assert.Equal(t, superuser, query(t, start(t, Options{Dir: dir}).URL(), "SELECT current_user::text"))
}

func TestUnusableData(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]string{
		"99":      "the data is from PostgreSQL 99, but this machine has only",
		"rubbish": `its PG_VERSION is "rubbish"`,
	} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, clusterDir, dataDir, "PG_VERSION"), version)
		_, err := Start(t.Context(), Options{Dir: dir})
		assert.ErrorContains(t, err, want)
	}
}

func TestMissingPrograms(t *testing.T) {
	t.Setenv(BinEnv, t.TempDir())
	_, err := Start(t.Context(), Options{Dir: t.TempDir()})
	require.ErrorIs(t, err, ErrNotInstalled)
	assert.ErrorContains(t, err, "apt install postgresql")
	assert.ErrorContains(t, err, "--database-url")
}
