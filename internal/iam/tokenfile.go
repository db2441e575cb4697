package iam

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"
)

// rereadAfter bounds how long a change goes unseen when it leaves the file's
// size and time as they were.
const rereadAfter = time.Second

// TokenFile authenticates static tokens, listed by hash in a YAML file:
//
//	# The hash is what `printf %s "$TOKEN" | sha256sum` prints.
//	- principal: serviceAccount:portal
//	  sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
//	  groups: [platform]
//
// A change to the file holds from the next request. If it breaks or removes
// the file, that is logged and the tokens stay as they were.
type TokenFile struct {
	path   string
	logger *slog.Logger

	mu       sync.Mutex
	callers  callersByHash
	content  []byte // that callers came from
	info     fs.FileInfo
	readTime time.Time
	failure  string // the last one logged
}

// OpenTokenFile reads the file at path. A nil logger means slog.Default.
func OpenTokenFile(path string, logger *slog.Logger) (*TokenFile, error) {
	if logger == nil {
		logger = slog.Default()
	}
	file := &TokenFile{path: path, logger: logger}
	if err := file.read(); err != nil {
		return nil, err
	}
	return file, nil
}

// Authenticate implements Authenticator.
func (f *TokenFile) Authenticate(ctx context.Context, token string) (Caller, error) {
	if token == "" {
		return Caller{}, errNoToken
	}
	// The look-up's timing can only betray something about a hash, which is no help in finding a token.
	caller, ok := f.current(ctx)[sha256.Sum256([]byte(token))]
	if !ok {
		return Caller{}, badToken("is not known")
	}
	return caller, nil
}

func (f *TokenFile) current(ctx context.Context) callersByHash {
	info, _ := os.Stat(f.path) // read reports what is wrong with the file

	f.mu.Lock()
	defer f.mu.Unlock()
	if sameVersion(info, f.info) && time.Since(f.readTime) < rereadAfter {
		return f.callers
	}
	f.info, f.readTime = info, time.Now()
	if err := f.read(); err == nil {
		f.failure = ""
	} else if err.Error() != f.failure {
		f.failure = err.Error()
		f.logger.ErrorContext(ctx, "the token file is unusable; keeping the tokens last read", "error", err)
	}
	return f.callers
}

func (f *TokenFile) read() error {
	content, err := os.ReadFile(f.path)
	if err != nil {
		return fmt.Errorf("reading the token file: %w", err)
	}
	if bytes.Equal(content, f.content) {
		return nil
	}
	callers, err := parseTokens(f.path, content)
	if err != nil {
		return err
	}
	f.callers, f.content = callers, content
	return nil
}

func sameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
