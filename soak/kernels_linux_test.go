//go:build soak

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/mayfly-sandbox/mayfly"
)

// A kernelMessage has the parts of Jupyter's messages that make up a cell's result.
type kernelMessage struct {
	Kind   string `json:"msg_type"`
	Parent struct {
		ID string `json:"msg_id"`
	} `json:"parent_header"`
	Content struct {
		Stream string `json:"name"`
		Text   string
		Type   string `json:"ename"`
		Error  string `json:"evalue"`
	}
	Metadata struct {
		Mayfly struct {
			Run      string
			Status   mayfly.Status
			Notebook *mayfly.NotebookStep
		}
	}
}

// runCell runs a step in the notebook's kernel, which it starts if there is none yet.
func (n *notebook) runCell(ctx context.Context, l *load, code string) (mayfly.Result, error) {
	if n.kernelID == "" {
		reply, err := l.send(ctx, n.user, "POST /api/kernels?user="+n.user, []byte("{}"), anyReply)
		if err != nil {
			return mayfly.Result{}, err
		}
		var kernel struct{ ID string }
		if err := json.Unmarshal(reply, &kernel); err != nil {
			return mayfly.Result{}, err
		}
		n.kernelID = kernel.ID
	}

	bounded, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	result, err := n.execute(bounded, l, code)
	if err != nil {
		return result, transportError(ctx, err)
	}
	if result.ID == "" {
		return result, fmt.Errorf("a cell was refused: %+v", result.Error)
	}
	return result, l.acknowledge(mayfly.Request{User: n.user}, result)
}

// execute opens a websocket for one cell. Its error is always the connection's.
func (n *notebook) execute(ctx context.Context, l *load, code string) (mayfly.Result, error) {
	url := l.url.Load()
	if url == nil {
		return mayfly.Result{}, errNoReply
	}
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {l.authorization(n.user)}}}
	channels := *url + "/api/kernels/" + n.kernelID + "/channels"
	socket, _, err := websocket.Dial(ctx, channels, options) //nolint:bodyclose // Dial closes it.
	if err != nil {
		return mayfly.Result{}, err
	}
	defer socket.CloseNow() //nolint:errcheck // The cell has its outcome by then.

	id := newToken()
	request := map[string]any{
		"channel":       "shell",
		"header":        map[string]string{"msg_id": id, "msg_type": "execute_request", "session": id},
		"parent_header": struct{}{},
		"metadata":      struct{}{},
		// A cell that was hung up on may fail while this one waits, and must not abort it.
		"content": map[string]any{"code": code, "stop_on_error": false},
	}
	if err := wsjson.Write(ctx, socket, request); err != nil {
		return mayfly.Result{}, err
	}
	return readResult(ctx, socket, id)
}

// readResult puts together the messages that answer a request. The result has no ID if the cell did not run.
func readResult(ctx context.Context, socket *websocket.Conn, requestID string) (mayfly.Result, error) {
	var result mayfly.Result
	for {
		var m kernelMessage
		if err := wsjson.Read(ctx, socket, &m); err != nil {
			return result, err
		}
		if m.Parent.ID != requestID {
			continue
		}
		switch {
		case m.Kind == "stream" && m.Content.Stream == "stdout":
			result.Stdout += m.Content.Text
		case m.Kind == "error":
			result.Error = &mayfly.Error{Type: m.Content.Type, Message: m.Content.Error}
		case m.Kind == "execute_reply":
			result.ID = m.Metadata.Mayfly.Run
			result.Status = m.Metadata.Mayfly.Status
			result.Notebook = m.Metadata.Mayfly.Notebook
			return result, nil
		}
	}
}
