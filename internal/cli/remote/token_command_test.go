package remote

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATokenCommandIsRunAgainOnceItsTokenIsOld(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "token")
	command := &tokenCommand{words: []string{"cat", file}}
	after := func(prints string) (string, error) {
		require.NoError(t, os.WriteFile(file, []byte(prints), 0o600))
		return command.token(t.Context())
	}
	_, err := after("")
	require.ErrorContains(t, err, "must print one token")
	for _, prints := range []string{"first\r\n", "second"} {
		token, err := after(prints)
		require.NoError(t, err)
		assert.Equal(t, "first", token)
	}
	command.fetched = command.fetched.Add(-tokenLife)
	token, err := after("third")
	require.NoError(t, err)
	assert.Equal(t, "third", token)
}
