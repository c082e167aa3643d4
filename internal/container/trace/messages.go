package trace

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// These are from gVisor's pkg/sentry/seccheck/points.
const (
	rawMessage     = 6
	connectMessage = 10

	exitField    = 2 // of a raw message
	errnoField   = 2 // of its exit
	addressField = 6 // of a connect message
)

// These are Linux's.
const (
	familyIPv4 = 2
	familyIPv6 = 10

	noRouteToNetwork = 101
	noRouteToHost    = 113
)

const dnsPort = 53

// maxDestinations is how many are told apart, inside and outside each.
const maxDestinations = 16

type attempts []engines.Egress

// add takes a message. Its header starts with the header's size and the message's type, in two bytes
// each. After the header comes a protobuf.
func (a *attempts) add(message []byte) {
	if len(message) < 4 {
		return
	}
	headerSize := int(binary.LittleEndian.Uint16(message))
	if headerSize > len(message) {
		return
	}
	switch binary.LittleEndian.Uint16(message[2:]) {
	case connectMessage:
		a.addConnect(message[headerSize:])
	case rawMessage:
		a.addSend(message[headerSize:])
	}
}

func (a *attempts) addConnect(body []byte) {
	to, ok := socketAddress(field(body, addressField))
	if !ok {
		return
	}
	inside := to.Addr().IsLoopback() || to.Addr().IsUnspecified()
	kind := "connect"
	if inside && to.Port() == dnsPort {
		kind = "lookup"
	}
	a.count(engines.Egress{Kind: kind, Destination: to.String(), Outside: !inside})
}

// addSend has no address to go by, but only a send past loopback fails for lack of a route.
func (a *attempts) addSend(body []byte) {
	exit := field(body, exitField)
	errno, _ := protowire.ConsumeVarint(field(exit, errnoField))
	if errno == noRouteToNetwork || errno == noRouteToHost {
		a.count(engines.Egress{Kind: "send", Destination: "unknown", Outside: true})
	}
}

func (a *attempts) count(e engines.Egress) {
	if a.index(e) < 0 && a.destinations(e.Outside) >= maxDestinations {
		e.Destination = "others"
	}
	i := a.index(e)
	if i < 0 {
		i = len(*a)
		*a = append(*a, e)
	}
	(*a)[i].Count++
}

// index finds the entry that differs from e only in its count, or returns -1.
func (a *attempts) index(e engines.Egress) int {
	return slices.IndexFunc(*a, func(seen engines.Egress) bool {
		seen.Count = e.Count
		return seen == e
	})
}

// destinations counts the entries that are outside, or those that are inside.
func (a *attempts) destinations(outside bool) int {
	count := 0
	for _, seen := range *a {
		if seen.Outside == outside {
			count++
		}
	}
	return count
}

// field returns the content of a field, which may be cut short, or nil.
func field(message []byte, wanted protowire.Number) []byte {
	for len(message) > 0 {
		number, kind, n := protowire.ConsumeTag(message)
		if n < 0 {
			return nil
		}
		message = message[n:]
		if number == wanted && kind == protowire.BytesType {
			size, n := protowire.ConsumeVarint(message)
			content := message[max(n, 0):]
			return content[:min(size, uint64(len(content)))]
		}
		if number == wanted {
			return message
		}
		n = protowire.ConsumeFieldValue(number, kind, message)
		if n < 0 {
			return nil
		}
		message = message[n:]
	}
	return nil
}

// socketAddress reads a sockaddr_in or a sockaddr_in6.
func socketAddress(raw []byte) (netip.AddrPort, bool) {
	var address netip.Addr
	switch {
	case len(raw) >= 8 && binary.LittleEndian.Uint16(raw) == familyIPv4:
		address = netip.AddrFrom4([4]byte(raw[4:]))
	case len(raw) >= 24 && binary.LittleEndian.Uint16(raw) == familyIPv6:
		address = netip.AddrFrom16([16]byte(raw[8:])).Unmap()
	default:
		return netip.AddrPort{}, false
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(raw[2:])), true
}
