//go:build soak

package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
)

// These are the media types that a client may accept.
const (
	anyReply    = "*/*"
	eventStream = "text/event-stream"
)

// errNoReply is the cause of an error when the server was not there, or went away.
var errNoReply = errors.New("there was no reply")

// send makes a request with an end user's key, to a route such as "GET /metrics". It returns the body of a success.
func (d *deployment) send(ctx context.Context, user, route string, body []byte, accept string) ([]byte, error) {
	url := d.url.Load()
	if url == nil {
		return nil, errNoReply
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, *url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	request.Header.Set("Authorization", d.authorization(user))

	response, err := d.client.Do(request)
	if err != nil {
		return nil, transportError(ctx, err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, transportError(ctx, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s: %s: %s", route, response.Status, bytes.TrimSpace(reply))
	}
	return reply, nil
}

// transportError tells a server that hangs, which no fault excuses, from one that is gone or was hung up on.
func transportError(ctx context.Context, err error) error {
	timedOut := os.IsTimeout(err) || errors.Is(err, context.DeadlineExceeded)
	if timedOut && ctx.Err() == nil {
		return fmt.Errorf("the server hangs: %w", err)
	}
	return fmt.Errorf("%w: %w", errNoReply, err)
}

// postRun returns a run's result, and the whole reply that it came in.
func (d *deployment) postRun(
	ctx context.Context, request mayfly.Request, accept string,
) (mayfly.Result, []byte, error) {
	var result mayfly.Result
	body, err := json.Marshal(request)
	if err != nil {
		return result, nil, err
	}
	reply, err := d.send(ctx, request.User, "POST /v1/run", body, accept)
	if err != nil {
		return result, nil, err
	}

	if accept == eventStream {
		result, err = decodeStream(reply)
		return result, reply, err
	}
	err = json.Unmarshal(reply, &result)
	return result, reply, err
}

// decodeStream returns the result at the end of a stream, to which the events before it must add up.
func decodeStream(reply []byte) (mayfly.Result, error) {
	var result mayfly.Result
	printed := map[string]string{}
	for event := range strings.SplitSeq(string(reply), "\n\n") {
		name, data, _ := strings.Cut(strings.TrimPrefix(event, "event: "), "\ndata: ")
		var err error
		switch name {
		case "stdout", "stderr":
			var piece struct{ Text string }
			err = json.Unmarshal([]byte(data), &piece)
			printed[name] += piece.Text
		case "escalated":
			clear(printed)
		case "error":
			err = errors.New(data)
		case "result":
			err = json.Unmarshal([]byte(data), &result)
		}
		if err != nil {
			return result, err
		}
	}

	if result.ID == "" || printed["stdout"] != result.Stdout || printed["stderr"] != result.Stderr {
		return result, wrong("the stream does not add up to its result: %.300q", reply)
	}
	return result, nil
}
