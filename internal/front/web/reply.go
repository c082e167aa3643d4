package web

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
)

// Header returns the header of the reply.
func (x *Exchange) Header() http.Header { return x.writer.Header() }

// Replied reports whether the reply has begun, so that its status can no longer change.
func (x *Exchange) Replied() bool { return x.status != 0 }

// WriteHeader begins the reply. It does nothing if that has begun.
func (x *Exchange) WriteHeader(status int) {
	if x.Replied() {
		return
	}
	// Without this, the HTTP/1 server would read the rest of the body before it replied.
	if x.bodyPending && x.Request.ProtoMajor == 1 {
		x.Header().Set("Connection", "close")
	}
	x.status = status
	x.writer.WriteHeader(status)
}

// Write sends a part of the reply. A large part counts against the site's buffers until the client has taken it.
func (x *Exchange) Write(p []byte) (int, error) {
	x.WriteHeader(http.StatusOK)
	if len(p) > chunkBytes {
		x.Site.buffers.force(x.Key.User, int64(len(p)))
		defer x.Site.buffers.release(x.Key.User, int64(len(p)))
	}

	written := 0
	for chunk := range slices.Chunk(p, chunkBytes) {
		n, err := x.writing.transfer(func() (int, error) {
			return x.writer.Write(chunk)
		})
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// Flush sends what has been written. It needs no error, because a write that fails ends the request's context.
func (x *Exchange) Flush() {
	x.WriteHeader(http.StatusOK)
	_, err := x.writing.transfer(func() (int, error) {
		return 0, x.control.Flush()
	})
	// A stream may now be silent for long. HTTP/2 would end it at the deadline, even with nothing to write.
	if err == nil {
		x.writing.pause()
	}
}

// Reply sends the value as the whole reply, in JSON.
func (x *Exchange) Reply(status int, value any) error {
	body, err := Encode(value)
	if err != nil {
		return err
	}
	return x.ReplyEncoded(status, body)
}

// ReplyEncoded is [Exchange.Reply] for what is JSON already.
func (x *Exchange) ReplyEncoded(status int, body []byte) error {
	x.Header().Set("Content-Type", "application/json")
	x.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.WriteHeader(status)
	_, err := x.Write(body)
	return err
}

// Encode returns JSON on one line, with no newline at its end and no escapes for the sake of HTML.
func Encode(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(line.Bytes(), []byte("\n")), nil
}
