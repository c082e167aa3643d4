package jupyter

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

const kernelInfoRequest = `{"header": {"msg_type": "kernel_info_request"}}`

func TestDecodeRequest(t *testing.T) {
	for _, c := range []struct{ data, subprotocol, want string }{
		{data: kernelInfoRequest, want: "shell kernel_info_request {}"},
		{data: kernelInfoRequest, subprotocol: binaryProtocol, want: "shell kernel_info_request {}"},
		{
			data: `{"header": {"msg_type": "a", "date": 1.5}, "channel": "control", "buffers": {}, "content": {"b":1}}`,
			want: `control a {"b":1}`,
		},
		{data: "\x00\x00\x00\x01\x00\x00\x00\x08" + kernelInfoRequest, want: "shell kernel_info_request {}"},
		{
			data: "\x00\x00\x00\x02\x00\x00\x00\x0c\x00\x00\x00\x3b" + kernelInfoRequest + "a buffer",
			want: "shell kernel_info_request {}",
		},
		{data: "\x00\x00\x00\x01\xff\x00\x00\x08" + kernelInfoRequest, want: "offsets is broken"},
		{data: "\x00" + strings.Repeat("\xff", 99), subprotocol: binaryProtocol, want: "offsets is broken"},
		{data: `[]`, want: "not a JSON object"},
		{data: `{"header": null}`, want: "no header with a msg_type"},
		{data: `{"header": {"msg_type": "a"}, "channel": "iopub"}`, want: `cannot send on the channel "iopub"`},
		{data: `{"header": {"msg_type": "a"}, "content": {"code": "` + "\xff" + `"}}`, want: "UTF-8"},
		{data: `{"header": {"msg_type": "` + strings.Repeat("a", maxHeader) + `"}}`, want: "header is over"},
	} {
		r, err := decodeRequest([]byte(c.data), c.data[0] == 0, c.subprotocol)
		got := r.channel + " " + r.kind + " " + string(r.content)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.80q gave %q, want %q", c.data, got, c.want)
		}
	}
}

// Whatever is taken as a request can be answered, with messages that a client can read.
func FuzzDecodeRequest(f *testing.F) {
	parts, err := newMessage("kernel", nil, shell, "execute_request", object{"code": "1"}).encode(true)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(parts, true, true)
	f.Add([]byte(kernelInfoRequest), false, false)
	f.Add([]byte("\x00\x00\x00\x01\x00\x00\x00\x08"+kernelInfoRequest), true, false)

	f.Fuzz(func(t *testing.T, data []byte, isBinary, agreed bool) {
		subprotocol := ""
		if agreed {
			subprotocol = binaryProtocol
		}
		r, err := decodeRequest(data, isBinary, subprotocol)
		if err != nil {
			return
		}
		reply := newMessage("kernel", r.header, r.channel, "reply", object{"echo": r.content})
		text, err := reply.encode(false)
		if err != nil || !utf8.Valid(text) || !json.Valid(text) {
			t.Fatalf("the reply is %q: %v", text, err)
		}
		encoded, err := reply.encode(true)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := decodeParts(encoded); err != nil || again.channel != r.channel || again.kind != "reply" {
			t.Fatalf("the binary reply reads as %+v: %v", again, err)
		}
	})
}
