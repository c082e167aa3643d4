package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"time"
)

// arrowSchemaKey is where Arrow's writers keep what Parquet's own types cannot say: zones, durations and categories.
const arrowSchemaKey = "ARROW:schema"

// These are the positions of fields in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader = 2
	schemaFields  = 1

	fieldTypeID     = 2
	fieldType       = 3
	fieldDictionary = 4
	fieldMetadata   = 6

	timestampZone     = 1
	durationUnit      = 0
	dictionaryOrdered = 2
	pairKey           = 0
	pairValue         = 1
)

// These are members of the union Type in Schema.fbs.
const (
	arrowTimestamp = 10
	arrowDuration  = 18
)

var arrowUnits = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// applyArrowSchema adds to the fields what Arrow's schema says of them. Like Arrow, it ignores a schema that has
// another number of fields.
func applyArrowSchema(fields []Field, encoded string) {
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return
	}
	start := flatbuffer{data: message}
	prefixSize := 4 // for the message's length, which newer writers put after a marker
	if start.uint32At(0) == 0xffffffff {
		prefixSize = 8
	}
	list := start.follow(prefixSize).child(messageHeader).child(schemaFields)
	if list.length() != len(fields) {
		return
	}
	for i := range fields {
		fields[i].applyArrowField(list.item(i))
	}
}

func (f *Field) applyArrowField(field flatbuffer) {
	const maxPairs = 100
	details := field.child(fieldType)
	switch typeID := field.byteOr(fieldTypeID, 0); {
	case typeID == arrowTimestamp && f.Zone != "" && details.child(timestampZone).length() > 0:
		f.Zone = details.child(timestampZone).text()
	case typeID == arrowDuration && f.Kind == Signed && f.Bits == 64:
		f.Kind = Duration
		f.Unit = arrowUnits[int(details.byteOr(durationUnit, 1))%len(arrowUnits)]
	}

	dictionary := field.child(fieldDictionary)
	f.Categorical = dictionary.data != nil
	f.Ordered = dictionary.byteOr(dictionaryOrdered, 0) != 0

	pairs := field.child(fieldMetadata)
	for i := range min(pairs.length(), maxPairs) {
		if pairs.item(i).child(pairKey).text() == "ARROW:extension:name" {
			f.Extension = pairs.item(i).child(pairValue).text()
		}
	}
}

// A flatbuffer is a table, a vector or a string at an offset of a message. One that is absent, or out of bounds, has
// no data, and all that is read from it is zero.
type flatbuffer struct {
	data []byte
	at   int
}

func (b flatbuffer) bytesAt(offset, length int) []byte {
	if offset < 0 || offset+length > len(b.data) {
		return make([]byte, length)
	}
	return b.data[offset : offset+length]
}

func (b flatbuffer) uint32At(offset int) uint32 {
	return binary.LittleEndian.Uint32(b.bytesAt(offset, 4))
}

func (b flatbuffer) uint16At(offset int) int {
	return int(binary.LittleEndian.Uint16(b.bytesAt(offset, 2)))
}

// follow returns what the reference at an offset leads to.
func (b flatbuffer) follow(offset int) flatbuffer {
	return flatbuffer{data: b.data, at: offset + int(b.uint32At(offset))}
}

// offsetOf returns where a table's field is, or 0 if the table leaves it out.
func (b flatbuffer) offsetOf(field int) int {
	layout := b.at - int(int32(b.uint32At(b.at)))
	entry := 4 + 2*field
	if entry >= b.uint16At(layout) || b.uint16At(layout+entry) == 0 {
		return 0
	}
	return b.at + b.uint16At(layout+entry)
}

func (b flatbuffer) child(field int) flatbuffer {
	if b.offsetOf(field) == 0 {
		return flatbuffer{}
	}
	return b.follow(b.offsetOf(field))
}

func (b flatbuffer) byteOr(field int, otherwise byte) byte {
	if b.offsetOf(field) == 0 {
		return otherwise
	}
	return b.bytesAt(b.offsetOf(field), 1)[0]
}

func (b flatbuffer) length() int { return int(b.uint32At(b.at)) }

func (b flatbuffer) item(index int) flatbuffer { return b.follow(b.at + 4 + 4*index) }

// text returns a string, which it cuts short if it is longer than the name of any zone or type.
func (b flatbuffer) text() string {
	const longest = 200
	return string(b.bytesAt(b.at+4, min(b.length(), longest)))
}
