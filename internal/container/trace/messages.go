package trace

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// From gVisor's pkg/sentry/seccheck/points, and Linux.
const (
	rawMessage, connectMessage = 6, 10
	exitField, errnoField      = 2, 2
	addressField               = 6

	familyIPv4, familyIPv6          = 2, 10
	noRouteToNetwork, noRouteToHost = 101, 113
	dnsPort                         = 53
)

// maxDestinations is how many are told apart, inside and outside each.
const maxDestinations = 16

type attempts []engines.Egress

// add takes a message: the size of its header, its type, and after the header a protobuf.
func (a *attempts) add(message []byte) {
	if len(message) < 4 || int(binary.LittleEndian.Uint16(message)) > len(message) {
		return
	}
	body := message[binary.LittleEndian.Uint16(message):]
	switch binary.LittleEndian.Uint16(message[2:]) {
	case connectMessage:
		to, ok := socketAddress(field(body, addressField))
		if !ok {
			return
		}
		e := engines.Egress{Kind: "connect", Destination: to.String(), Outside: !to.Addr().IsLoopback() && !to.Addr().IsUnspecified()}
		if !e.Outside && to.Port() == dnsPort {
			e.Kind = "lookup"
		}
		a.count(e)
	case rawMessage: // it has no address, but only one past loopback has no route
		if errno, _ := protowire.ConsumeVarint(field(field(body, exitField), errnoField)); errno == noRouteToNetwork || errno == noRouteToHost {
			a.count(engines.Egress{Kind: "send", Destination: "unknown", Outside: true})
		}
	}
}

func (a *attempts) count(e engines.Egress) {
	find := func() int {
		return slices.IndexFunc(*a, func(seen engines.Egress) bool { seen.Count = 0; return seen == e })
	}
	alike := 0
	for _, seen := range *a {
		if seen.Outside == e.Outside {
			alike++
		}
	}
	if find() < 0 && alike >= maxDestinations {
		e.Destination = "others"
	}
	if find() < 0 {
		*a = append(*a, e)
	}
	(*a)[find()].Count++
}

// field returns the content of a field, which may be cut short, or nil.
func field(message []byte, wanted protowire.Number) []byte {
	for len(message) > 0 {
		number, kind, n := protowire.ConsumeTag(message)
		if n < 0 {
			return nil
		}
		if message = message[n:]; number == wanted && kind == protowire.BytesType {
			size, n := protowire.ConsumeVarint(message)
			message = message[max(n, 0):]
			return message[:min(size, uint64(len(message)))]
		} else if number == wanted {
			return message
		}
		if n = protowire.ConsumeFieldValue(number, kind, message); n < 0 {
			return nil
		}
		message = message[n:]
	}
	return nil
}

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
