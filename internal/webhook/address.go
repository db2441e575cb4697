package webhook

import (
	"net/netip"
	"slices"
)

// AddressRule says which addresses a delivery may connect to. The zero value allows the public ones.
type AddressRule struct {
	// Also are ranges that are allowed although they are not public.
	Also []netip.Prefix
	// LoopbackOnly allows loopback addresses, and no others.
	LoopbackOnly bool
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// nat64 holds IPv4 addresses in its last four bytes, for hosts that have only IPv6.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")

	// reserved has the ranges that are not public, beyond those that netip knows.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT, and some clouds' pods and metadata
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarks
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("240.0.0.0/4"),      // future use
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, such as Teredo
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("2002::/16"),        // 6to4
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
)

// Allows reports whether a delivery may connect to addr. An IPv4 address is judged the same in each of its IPv6 spellings.
func (r AddressRule) Allows(addr netip.Addr) bool {
	addr = addr.Unmap()
	if r.LoopbackOnly {
		return addr.IsLoopback()
	}
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return isPublic(addr) || inAny(r.Also, addr)
}

func isPublic(addr netip.Addr) bool {
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && (addr.Is4() || globalIPv6.Contains(addr)) && !inAny(reserved, addr)
}

func inAny(ranges []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(addr) })
}
