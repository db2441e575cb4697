package webhook

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Nothing in this file opens a connection or looks a name up.

func TestTheAddressRule(t *testing.T) {
	t.Parallel()
	const (
		public   = "8.8.8.8 172.32.0.1 100.128.0.1 ::ffff:8.8.8.8 2606:4700::1111 64:ff9b::808:808"
		loopback = "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1"
		listed   = "10.20.0.1 ::ffff:10.20.255.255 64:ff9b::a14:1 fd12::1"
		other    = `10.21.0.1 172.16.0.1 192.168.1.1 169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 64:ff9b::7f00:1 64:ff9b:1::1
			100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 203.0.113.1 0.0.0.0 0.1.2.3 :: ::127.0.0.1 ::ffff:0:10.0.0.1 224.0.0.1 240.0.0.1
			255.255.255.255 fd00:ec2::254 fe80::1 fe80::1%eth0 2606:4700::1111%eth0 fec0::1 ff02::1 2002:7f00:1:: 2001::1 2001:db8::1`
	)
	for name, c := range map[string]struct {
		rule    AddressRule
		allowed string
	}{
		"default": {AddressRule{}, public},
		"ranges":  {AddressRule{Also: []netip.Prefix{netip.MustParsePrefix("10.20.0.0/16"), netip.MustParsePrefix("fd12::/16")}}, public + " " + listed},
		"dev":     {AddressRule{LoopbackOnly: true}, loopback},
	} {
		var allowed []string
		for text := range strings.FieldsSeq(strings.Join([]string{public, loopback, listed, other}, " ")) {
			if c.rule.Allows(netip.MustParseAddr(text)) {
				allowed = append(allowed, text)
			}
		}
		assert.Equal(t, strings.Fields(c.allowed), allowed, name)
	}
}

// fakeNetwork gives one of its answers to each lookup, and notes what is dialled.
type fakeNetwork struct{ answers, lookedUp, dialled []string }

var errNoRoute = errors.New("no route")

func (n *fakeNetwork) dialer(rule AddressRule) dialer {
	resolve := func(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
		for text := range strings.FieldsSeq(n.answers[len(n.lookedUp)]) {
			addrs = append(addrs, netip.MustParseAddr(text))
		}
		n.lookedUp = append(n.lookedUp, host)
		return addrs, nil
	}
	return dialer{rule, resolve, func(_ context.Context, _, address string) (net.Conn, error) {
		n.dialled = append(n.dialled, address)
		return nil, errNoRoute
	}}
}

func TestOnlyCheckedAddressesAreDialled(t *testing.T) {
	t.Parallel()
	network := &fakeNetwork{answers: []string{"8.8.8.8", "127.0.0.1", "::ffff:10.0.0.1", "10.0.0.1 ::ffff:8.8.4.4 ::1 2606:4700::1111"}}
	d := network.dialer(AddressRule{})
	// The name's address changes from one connection to the next.
	for _, want := range []error{errNoRoute, errAddressRefused, errAddressRefused, errNoRoute} {
		_, err := d.dial(t.Context(), "tcp", "hooks.example.com:443")
		require.ErrorIs(t, err, want)
	}
	for _, address := range []string{"127.0.0.1:80", "[::ffff:127.0.0.1]:80", "[::ffff:a00:1]:80", "[fe80::1%eth0]:80"} {
		_, err := d.dial(t.Context(), "tcp", address)
		require.ErrorIs(t, err, errAddressRefused, address)
	}
	assert.Equal(t, []string{"8.8.8.8:443", "8.8.4.4:443", "[2606:4700::1111]:443"}, network.dialled)
	assert.Len(t, network.lookedUp, 4, "one lookup for each connection")
}

func TestDevLooksUpNoNameButLocalhost(t *testing.T) {
	t.Parallel()
	network := &fakeNetwork{answers: []string{"8.8.8.8 127.0.0.1"}}
	for address, want := range map[string]error{"hooks.example.com:443": errAddressRefused, "8.8.8.8:80": errAddressRefused, "localhost:80": errNoRoute} {
		_, err := network.dialer(AddressRule{LoopbackOnly: true}).dial(t.Context(), "tcp", address)
		require.ErrorIs(t, err, want, address)
	}
	assert.Equal(t, []string{"localhost"}, network.lookedUp)
	assert.Equal(t, []string{"127.0.0.1:80"}, network.dialled)
}

func TestAProxyFromTheEnvironmentIsNotUsed(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://proxy.example.com:3128")
	t.Setenv("NO_PROXY", "nothing.example.com")
	network := &fakeNetwork{answers: []string{"10.0.0.1"}}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://inner.example.com/", nil)
	require.NoError(t, err)
	_, err = newTransport(network.dialer(AddressRule{})).RoundTrip(request) //nolint:bodyclose // There is no answer.
	require.ErrorIs(t, err, errAddressRefused)
	assert.Equal(t, []string{"inner.example.com"}, network.lookedUp)
	assert.Empty(t, network.dialled)
}
