package webhook

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"os"
)

// The sizes that a key file may have.
const (
	minKeyBytes = 32
	maxKeyBytes = 1 << 20
)

// Key is what every webhook's secret is derived from.
type Key []byte

// ReadKey reads a key file. Space around the key does not count, and all space within it is alike, so an editor changes no secret.
func ReadKey(path string) (Key, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxKeyBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(content) < minKeyBytes:
		return nil, fmt.Errorf("%s has %d bytes, and a key needs at least %d; make one with `openssl rand -base64 32`", path, len(content), minKeyBytes)
	case len(content) > maxKeyBytes:
		return nil, fmt.Errorf("%s is larger than 1 MiB, so it is not a key", path)
	}
	words := bytes.Fields(bytes.TrimPrefix(content, []byte("\ufeff")))
	// Random bytes may hold what looks like space.
	if tidy := bytes.Join(words, []byte("\n")); len(tidy) >= minKeyBytes {
		return tidy, nil
	}
	return content, nil
}

// secret returns one version of a webhook's secret. Receivers hold it, so how it is derived must never change.
func (k Key) secret(uid string, version int32) string {
	return "whsec_" + base64.StdEncoding.EncodeToString(k.derive(fmt.Sprintf("fleetgate webhook secret %s %d", uid, version)))
}

// id tells the key from others, and gives nothing of it away.
func (k Key) id() string { return hex.EncodeToString(k.derive("fleetgate webhook key id")[:8]) }

func (k Key) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}
