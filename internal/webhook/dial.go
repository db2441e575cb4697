package webhook

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// dialTimeout is for one address, so that a dead one leaves time for the next.
const dialTimeout = 4 * time.Second

var errAddressRefused = errors.New("the address is not allowed")

// dialer connects only to the addresses that its rule allows.
type dialer struct {
	rule    AddressRule
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	connect func(ctx context.Context, network, address string) (net.Conn, error)
}

// newTransport returns a transport that has no proxy, since a proxy would connect to what the rule refuses.
func newTransport(d dialer) *http.Transport {
	return &http.Transport{
		DialContext: d.dial, TLSHandshakeTimeout: attemptTimeout, DisableCompression: true, MaxResponseHeaderBytes: maxResponseBytes,
		MaxIdleConns: workers, MaxIdleConnsPerHost: 20, IdleConnTimeout: 30 * time.Second,
	}
}

// dial connects to the very address that it has checked, so a name cannot change its answer in between.
func (d dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	// A transport's dial outlives the request that began it.
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := d.addressesOf(ctx, host)
	if err != nil {
		return nil, err
	}
	err = errAddressRefused
	for _, addr := range slices.DeleteFunc(addrs, func(addr netip.Addr) bool { return !d.rule.Allows(addr) }) {
		var conn net.Conn
		if conn, err = d.connectTo(ctx, network, net.JoinHostPort(addr.Unmap().String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

func (d dialer) addressesOf(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	if d.rule.LoopbackOnly && !strings.EqualFold(host, "localhost") {
		return nil, errAddressRefused // Even looking it up would leave the machine.
	}
	return d.resolve(ctx, "ip", host)
}

func (d dialer) connectTo(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	return d.connect(ctx, network, address)
}
