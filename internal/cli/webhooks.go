package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/fleetgate/fleetgate/internal/webhook"
)

// webhookFlags say how deliveries are signed, and where they may go.
type webhookFlags struct {
	keyFile string
	allow   []string
}

func (f *webhookFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.keyFile, "webhook-key-file", "", "`file` of 32 bytes or more that webhooks' secrets are derived from; the same on every replica")
	flags.StringSliceVar(&f.allow, "webhook-allow", nil, "`ranges` that webhooks may post to besides public addresses, such as 10.20.0.0/16")
}

func (f *webhookFlags) config(dev bool) (config webhook.Config, err error) {
	config.Addresses.LoopbackOnly = dev
	for _, text := range f.allow {
		allowed, err := parseRange(strings.TrimSpace(text))
		if err != nil {
			return config, fmt.Errorf("--webhook-allow: %w", err)
		}
		if dev && !allowed.Addr().IsLoopback() {
			return config, fmt.Errorf("--webhook-allow: dev posts only to loopback, so it cannot allow %s", allowed)
		}
		config.Addresses.Also = append(config.Addresses.Also, allowed)
	}
	if f.keyFile != "" {
		if config.Key, err = webhook.ReadKey(f.keyFile); err != nil {
			return config, fmt.Errorf("--webhook-key-file: %w", err)
		}
	}
	return config, nil
}

// parseRange reads a CIDR range, or one address.
func parseRange(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	if addr, addrErr := netip.ParseAddr(text); addrErr == nil {
		prefix, err = addr.Prefix(addr.BitLen())
	}
	if err != nil || prefix.Addr().Is4In6() {
		return prefix, fmt.Errorf("%q must be a range such as 10.20.0.0/16 or fd00::/8, or one address", text)
	}
	return prefix.Masked(), nil
}

// useOwnKey makes path the key file unless the flag names one, and writes a key there unless it has one.
func (f *webhookFlags) useOwnKey(path string) error {
	if f.keyFile != "" {
		return nil
	}
	f.keyFile = path
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte(rand.Text()+rand.Text()+"\n"), 0o600)
}
