package trace

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func appendBytesField(message []byte, number protowire.Number, content []byte) []byte {
	message = protowire.AppendTag(message, number, protowire.BytesType)
	return protowire.AppendBytes(message, content)
}

func sockaddr(address netip.Addr, port uint16) []byte {
	portBytes := binary.BigEndian.AppendUint16(nil, port)
	if address.Is6() {
		flowInfo := make([]byte, 4)
		return slices.Concat([]byte{familyIPv6, 0}, portBytes, flowInfo, address.AsSlice())
	}
	return slices.Concat([]byte{familyIPv4, 0}, portBytes, address.AsSlice())
}

// The code chooses the address's bytes and its length, and what it tries first. No choice
// hides an attempt past loopback, or makes one up.
func FuzzConnect(f *testing.F) {
	f.Add([]byte{192, 0, 2, 1}, uint16(80), []byte("padding"), []byte("context"), uint8(0))
	f.Add([]byte{127, 0, 0, 9}, uint16(53), make([]byte, 5000), []byte{}, uint8(40))
	f.Add([]byte{10: 0xff, 0xff, 192, 0, 2, 1}, uint16(0), []byte{}, []byte{}, uint8(200))
	f.Add([]byte{15: 1}, uint16(1), []byte{}, []byte{}, uint8(1))
	f.Fuzz(func(t *testing.T, ip []byte, port uint16, padding, context []byte, decoys uint8) {
		address, ok := netip.AddrFromSlice(ip)
		if !ok || len(context) > 1000 {
			return
		}
		var seen attempts
		for i := range decoys {
			seen.add(connectTo(familyIPv4, 0, 1, i, 127, 0, 0, 1))
		}
		message := slices.Clone(connectHeader)
		message = appendBytesField(message, 1, context)
		message = protowire.AppendTag(message, 4, protowire.VarintType)
		message = protowire.AppendVarint(message, uint64(decoys))
		message = appendBytesField(message, addressField, append(sockaddr(address, port), padding...))
		seen.add(message[:min(len(message), maxMessage)])

		address = address.Unmap()
		var want, got []string
		if !address.IsLoopback() && !address.IsUnspecified() {
			want = []string{netip.AddrPortFrom(address, port).String()}
		}
		total := 0
		for _, e := range seen {
			total += e.Count
			if e.Outside {
				got = append(got, e.Destination)
			}
		}
		if !slices.Equal(got, want) || total != int(decoys)+1 || len(seen) > maxDestinations+3 {
			t.Errorf("want %q in %+v", want, seen)
		}
	})
}
