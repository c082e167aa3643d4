package jupyter

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	protocolVersion = "5.3"

	// binaryProtocol is the websocket subprotocol in which a message is a table of offsets and then its parts. Without
	// it a message is one JSON object.
	binaryProtocol = "v1.kernel.websocket.jupyter.org"

	// maxHeader bounds a request's header, which every message about that request repeats.
	maxHeader = 4 << 10
)

// The channels.
const (
	shell   = "shell"
	control = "control"
	stdin   = "stdin"
	iopub   = "iopub"
)

// A request is a message from a client.
type request struct {
	channel string
	kind    string          // such as "execute_request"
	header  json.RawMessage // an object
	content json.RawMessage // an object
}

// decodeRequest reads a message in any of its three framings. It is as lenient as Jupyter is, since clients leave out
// what they do not need. It ignores buffers, which only widgets use.
func decodeRequest(data []byte, isBinary bool, subprotocol string) (request, error) {
	switch {
	case !isBinary:
		return decodeJSON(data)
	case subprotocol == binaryProtocol:
		return decodeParts(data)
	default:
		return decodeWithBuffers(data)
	}
}

func decodeJSON(data []byte) (request, error) {
	var fields struct {
		Channel string          `json:"channel"`
		Header  json.RawMessage `json:"header"`
		Content json.RawMessage `json:"content"`
	}
	if err := json.Unmarshal(data, &fields); err != nil {
		return request{}, errors.New("the message is not a JSON object with a header, a content and a channel")
	}
	return newRequest(fields.Channel, fields.Header, fields.Content)
}

var errOffsets = errors.New("the binary message's table of offsets is broken")

// decodeWithBuffers reads a count and as many offsets, each of 32 bits. The first part is JSON.
func decodeWithBuffers(data []byte) (request, error) {
	if len(data) < 12 {
		return request{}, errOffsets
	}
	start := uint64(binary.BigEndian.Uint32(data[4:]))
	end := uint64(len(data))
	if binary.BigEndian.Uint32(data) > 1 {
		end = uint64(binary.BigEndian.Uint32(data[8:]))
	}
	if start > end || end > uint64(len(data)) {
		return request{}, errOffsets
	}
	return decodeJSON(data[start:end])
}

// The binary protocol's parts are the channel, the header, the parent's header, the metadata and the content. Before
// them come a count and the offsets of their starts and of the last one's end, each of 64 bits.
const (
	partCount  = 5
	tableBytes = 8 * (1 + partCount + 1)
)

func decodeParts(data []byte) (request, error) {
	if len(data) < tableBytes || binary.LittleEndian.Uint64(data) <= partCount {
		return request{}, errOffsets
	}
	var parts [partCount][]byte
	for i := range parts {
		start := binary.LittleEndian.Uint64(data[8*(i+1):])
		end := binary.LittleEndian.Uint64(data[8*(i+2):])
		if start > end || end > uint64(len(data)) {
			return request{}, errOffsets
		}
		parts[i] = data[start:end]
	}
	return newRequest(string(parts[0]), parts[1], parts[4])
}

func newRequest(channel string, header, content []byte) (request, error) {
	r := request{channel: cmp.Or(channel, shell), header: header, content: content}
	if r.channel != shell && r.channel != control && r.channel != stdin {
		return request{}, fmt.Errorf("a client cannot send on the channel %.20q", r.channel)
	}
	if len(header) > maxHeader {
		return request{}, fmt.Errorf("the message's header is over %d bytes", maxHeader)
	}
	var fields struct {
		Kind string `json:"msg_type"`
	}
	if !isObject(header) || json.Unmarshal(header, &fields) != nil || fields.Kind == "" {
		return request{}, errors.New("the message has no header with a msg_type")
	}
	r.kind = fields.Kind

	if len(content) == 0 || string(content) == "null" {
		r.content = []byte("{}")
	}
	if !isObject(r.content) {
		return request{}, errors.New("the message's content is not a JSON object in UTF-8")
	}
	return r, nil
}

func isObject(text []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) && utf8.Valid(text) && json.Valid(text)
}

// A message is what a kernel sends. Clients read the copies of msg_id and msg_type that are outside the header too.
type message struct {
	Header   header          `json:"header"`
	ID       string          `json:"msg_id"`
	Kind     string          `json:"msg_type"`
	Parent   json.RawMessage `json:"parent_header"`
	Metadata object          `json:"metadata"`
	Content  object          `json:"content"`
	Channel  string          `json:"channel"`
	Buffers  [0]struct{}     `json:"buffers"`
}

type header struct {
	ID       string `json:"msg_id"`
	Kind     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Version  string `json:"version"`
	Date     string `json:"date"`
}

// newMessage returns a message about the request whose header is parent, or about none if that is nil.
func newMessage(kernelID string, parent json.RawMessage, channel, kind string, content object) message {
	if parent == nil {
		parent = []byte("{}")
	}
	h := header{
		ID:       uuid.NewString(),
		Kind:     kind,
		Session:  kernelID,
		Username: "mayfly",
		Version:  protocolVersion,
		Date:     time.Now().UTC().Format(timeLayout),
	}
	return message{
		Header:   h,
		ID:       h.ID,
		Kind:     kind,
		Parent:   parent,
		Metadata: object{},
		Content:  content,
		Channel:  channel,
	}
}

func (m message) encode(isBinary bool) ([]byte, error) {
	if !isBinary {
		return web.Encode(m)
	}

	data := binary.LittleEndian.AppendUint64(nil, partCount+1)
	data = binary.LittleEndian.AppendUint64(data, tableBytes)
	parts := []byte(m.Channel)
	for _, value := range []any{m.Header, m.Parent, m.Metadata, m.Content} {
		data = binary.LittleEndian.AppendUint64(data, uint64(tableBytes+len(parts)))
		part, err := web.Encode(value)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part...)
	}
	data = binary.LittleEndian.AppendUint64(data, uint64(tableBytes+len(parts)))
	return append(data, parts...), nil
}
