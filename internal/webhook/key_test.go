package webhook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAKeyFileGivesTheSameSecretHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	read := func(content string) (Key, error) {
		path := filepath.Join(t.TempDir(), "key")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return ReadKey(path)
	}
	const text = "0123456789abcdef0123456789abcdef"
	for _, content := range []string{text, text + "\n", text + "\r\n", "\ufeff" + text + " \n\n"} {
		key, err := read(content)
		require.NoError(t, err)
		// openssl gave this value. Receivers hold secrets, so it must never change.
		assert.Equal(t, "whsec_K78sR3gTVnl8dUIXBik8cnQcLQfQPGzJ3JSTI+wFIsM=", key.secret("some-uid", 2))
	}

	// openssl wraps a longer key.
	unix, err := read(text + "\n" + text + "\n")
	require.NoError(t, err)
	windows, err := read(text + " \r\n" + text + "\r\n")
	require.NoError(t, err)
	assert.Equal(t, unix, windows)

	key, err := read(text[1:] + "\n")
	require.NoError(t, err, "any 32 bytes are a key")
	assert.Len(t, key, 32)
	_, err = read(text[1:])
	require.ErrorContains(t, err, "has 31 bytes")
	_, err = read(strings.Repeat("k", 1<<20+1))
	require.ErrorContains(t, err, "larger than 1 MiB")
}
