package web

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// lingerSilence is how long a client that has its reply must be silent to be taken to have stopped sending.
const lingerSilence = time.Second

// Read reads the request's body. Any error but [io.EOF] is a [Problem].
func (x *Exchange) Read(p []byte) (int, error) {
	if !x.bodyPending {
		return 0, io.EOF
	}
	n, err := x.reading.transfer(func() (int, error) {
		return x.Request.Body.Read(p)
	})
	switch {
	case errors.Is(err, io.EOF):
		x.bodyPending = false
		x.reading.pause() // the HTTP server would take a passed deadline for a client that has gone
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = Refusal(http.StatusRequestTimeout, "the body came too slowly (serve.client_timeout)")
	case err != nil:
		err = Refusal(http.StatusBadRequest, "the body is broken: %v", err)
	}
	return n, err
}

// Body returns the whole body. It takes space in the buffers only as bytes arrive, because it costs a client nothing
// to announce a length.
func (x *Exchange) Body() ([]byte, error) {
	limit := x.Site.Config.Serve.RequestBytes
	if x.Request.ContentLength > limit {
		return nil, tooLarge(limit)
	}

	var chunks [][]byte
	var size int64
	for x.bodyPending {
		chunk, err := io.ReadAll(io.LimitReader(x, chunkBytes))
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
		size += int64(len(chunk))

		small := size < chunkBytes
		if !x.Site.buffers.take(x.Key.User, int64(len(chunk)), small) {
			return nil, errBuffersFull
		}
		x.bodyBytes += int64(len(chunk))
		if size > limit {
			return nil, tooLarge(limit)
		}
	}
	return bytes.Join(chunks, nil), nil
}

var errBuffersFull = Refusal(http.StatusServiceUnavailable,
	"the server is busy: it holds too many large requests and replies (serve.buffer_bytes)")

func tooLarge(limit int64) *Problem {
	const format = "the request is over the limit of %s (serve.request_bytes): send large files to /v1/files"
	return Refusal(http.StatusRequestEntityTooLarge, format, settings.Size(limit))
}

func (x *Exchange) releaseBody() {
	x.Site.buffers.release(x.Key.User, x.bodyBytes)
}

// JSONBody returns a body that is safe to decode.
func (x *Exchange) JSONBody() ([]byte, error) {
	body, err := x.Body()
	if err != nil {
		return nil, err
	}
	if err := x.CheckShape(body); err != nil {
		return nil, err
	}
	return body, nil
}

// CheckShape refuses JSON with far more values than any request has. Once decoded, each value of "{},{},{}" takes
// dozens of times its size, which the buffers would not know of.
func (x *Exchange) CheckShape(body []byte) error {
	limit := 10000 + 8*x.Site.Config.Limits.InputFiles
	values := 0
	inString := false
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '"':
			inString = !inString
		case '\\':
			i++
		case ',', '[', '{':
			if inString {
				continue
			}
			values++
			if values > limit {
				return Refusal(http.StatusBadRequest, "the JSON has more than %d values: see limits.input_files", limit)
			}
		}
	}
	return nil
}

// linger sends the reply, and then discards the rest of the body for a while. Closing a connection on which bytes
// still arrive resets it, and the client would lose the reply.
func (x *Exchange) linger() {
	x.Flush()
	end := time.Now().Add(x.Site.Config.Serve.ClientTimeout)
	discarded := make([]byte, chunkBytes)
	for {
		wait := min(lingerSilence, time.Until(end))
		_ = x.control.SetReadDeadline(time.Now().Add(wait))
		if _, err := x.Request.Body.Read(discarded); err != nil {
			return
		}
	}
}
