package remote

import "encoding/binary"

const (
	headerSize = 14
	maxPiece   = 128 << 10 // bytes of a message in one packet
)

// The flags of a packet. All but the first stay set in every later packet, so a lost one does no harm.
const (
	flagMore   = 1 << iota // the message goes on in the next packet
	flagCancel             // the run is no longer wanted
	flagClosed             // the sender has closed its end
	flagTimeUp             // the run's clock has reached its limit
)

// A packet is one NATS message. It has the flags and the kind in a byte each, three 32-bit little-endian counts, and a
// piece of a message.
type packet struct {
	flags    byte
	kind     kind
	number   uint32 // counts from 1, and is 0 if the packet carries no piece
	received uint32 // how many of the other end's packets have reached the sender
	read     uint32 // how many of those the sender has consumed
	piece    []byte
}

func (p packet) encode() []byte {
	data := make([]byte, 0, headerSize+len(p.piece))
	data = append(data, p.flags, byte(p.kind))
	data = binary.LittleEndian.AppendUint32(data, p.number)
	data = binary.LittleEndian.AppendUint32(data, p.received)
	data = binary.LittleEndian.AppendUint32(data, p.read)
	return append(data, p.piece...)
}

func decodePacket(data []byte) (_ packet, ok bool) {
	if len(data) < headerSize || len(data) > headerSize+maxPiece {
		return packet{}, false
	}
	return packet{
		flags:    data[0],
		kind:     kind(data[1]),
		number:   binary.LittleEndian.Uint32(data[2:]),
		received: binary.LittleEndian.Uint32(data[6:]),
		read:     binary.LittleEndian.Uint32(data[10:]),
		piece:    data[headerSize:],
	}, true
}
