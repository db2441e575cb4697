package cli

import (
	"context"
	"fmt"
	"net"

	"github.com/fleetgate/fleetgate/internal/iam"
)

// listen opens the address that a flag gives.
func listen(ctx context.Context, flag, address string, loopbackOnly bool) (net.Listener, error) {
	if loopbackOnly {
		host, _, err := net.SplitHostPort(address)
		if err == nil && !iam.IsLoopback(host) {
			return nil, fmt.Errorf("--%s: %q is not a loopback address such as 127.0.0.1; this command lets in callers without a token", flag, address)
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return listener, nil
}
