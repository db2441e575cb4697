package server

import (
	"bytes"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"sync"
)

// LoadTLS returns a configuration that serves the certificate in two PEM files.
// A change to them holds from the next connection. While they are broken or do
// not match, as halfway through a renewal, the last good pair is served.
func LoadTLS(certFile, keyFile string, logger *slog.Logger) (*tls.Config, error) {
	files := &certificateFiles{certFile: certFile, keyFile: keyFile, logger: logger}
	if err := files.read(); err != nil {
		return nil, err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: files.current}, nil
}

type certificateFiles struct {
	certFile, keyFile string
	logger            *slog.Logger

	mu          sync.Mutex
	certificate *tls.Certificate
	cert, key   []byte // that certificate came from
	failing     bool
}

// current reads both files each time, which is little beside a handshake.
func (f *certificateFiles) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.read()
	if err != nil && !f.failing {
		f.logger.Error("the TLS files are unusable; keeping the certificate last read", "error", err)
	}
	f.failing = err != nil
	return f.certificate, nil
}

func (f *certificateFiles) read() error {
	cert, certErr := os.ReadFile(f.certFile)
	key, keyErr := os.ReadFile(f.keyFile)
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	if f.certificate != nil && bytes.Equal(cert, f.cert) && bytes.Equal(key, f.key) {
		return nil
	}
	certificate, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return err
	}
	f.certificate, f.cert, f.key = &certificate, cert, key
	return nil
}
