package trace

import (
	"slices"
	"testing"
)

var connectHeader = []byte{8, 0, connectMessage, 0, 0, 0, 0, 0}

func connectTo(address ...byte) []byte {
	return slices.Concat(connectHeader, []byte{addressField<<3 | 2, byte(len(address))}, address)
}

func TestLoopbackCannotCrowdAnAttemptOut(t *testing.T) {
	var seen attempts
	for port := range byte(100) {
		seen.add(connectTo(familyIPv4, 0, 1, port, 127, 0, 0, 1))
	}
	mapped := []byte{familyIPv6, 0, 0, 80, 0, 0, 0, 0, 18: 0xff, 0xff, 192, 0, 2, 1}
	seen.add(connectTo(mapped...))
	last := seen[len(seen)-1]
	if len(seen) != maxDestinations+2 || !last.Outside || last.Destination != "192.0.2.1:80" {
		t.Errorf("%+v", seen)
	}
}

func FuzzMessage(f *testing.F) {
	f.Add(connectTo(familyIPv4, 0, 0, 53, 127, 0, 0, 1))
	f.Add([]byte{8, 0, rawMessage, 0, 0, 0, 0, 0, exitField<<3 | 2, 2, errnoField << 3, noRouteToNetwork})
	f.Fuzz(func(t *testing.T, message []byte) {
		var seen attempts
		seen.add(message)
		if len(seen) > 1 || len(seen) == 1 && (seen[0].Count != 1 || len(seen[0].Destination) > 64) {
			t.Errorf("%+v", seen)
		}
	})
}
