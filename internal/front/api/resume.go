package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
	"github.com/mayfly-sandbox/mayfly/internal/wire"
)

// errNoRun is also what another key's run gets, so that no one can learn which IDs exist.
var errNoRun = web.Refusal(http.StatusNotFound, "this key has no such run: it has ended, or its server has. "+
	"Its calls may have had their effects, so look before running the code again")

// An order is what a client wants done with a run. It may pass from one server of a cluster to another.
type order struct {
	RunID  string
	KeyID  string
	Delete bool
	body   []byte // of a resume
}

func (all *toolRuns) resume(x *web.Exchange) error {
	body, err := x.Body()
	if err != nil {
		return err
	}
	return all.deliver(x, order{body: body})
}

func (all *toolRuns) delete(x *web.Exchange) error { return all.deliver(x, order{Delete: true}) }

// deliver takes an order to the server that has the run.
func (all *toolRuns) deliver(x *web.Exchange, o order) error {
	o.RunID = x.Request.PathValue("id")
	o.KeyID = x.Key.ID
	if r := all.find(o.RunID); r != nil {
		answer, err := all.obey(x.Context(), r, o)
		if err != nil {
			return err
		}
		return answer.send(x)
	}

	peers := x.Site.Sandbox.Peers()
	if peers == nil {
		return errNoRun
	}
	message, found, err := peers.Send(x.Context(), o.RunID, packMessage(o, o.body))
	if err != nil {
		// It is safe to send again, whether or not it arrived.
		return web.Refusal(http.StatusServiceUnavailable, "the server that has the run cannot be reached")
	}
	if !found {
		return errNoRun
	}
	var answer reply
	answer.body, err = unpackMessage(message, &answer)
	if err != nil {
		return err
	}
	return answer.send(x)
}

func (all *toolRuns) answerPeer(ctx context.Context, r *toolRun, message []byte) []byte {
	var answer reply
	err := web.Recovering(func() (err error) {
		var o order
		o.body, err = unpackMessage(message, &o)
		if err == nil {
			answer, err = all.obey(ctx, r, o)
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		r.site.Logger.ErrorContext(ctx, "another server's request failed", "cause", err)
	}
	if err != nil {
		answer = refusal(web.Refusal(http.StatusInternalServerError, "the run's server failed, and its log says why"))
	}
	return packMessage(answer, answer.body)
}

// A message between servers is a line of JSON, and then a body as the client sent it or is to get it.
func packMessage(header any, body []byte) []byte {
	line, _ := json.Marshal(header) // an order and a reply never fail
	return slices.Concat(line, []byte("\n"), body)
}

func unpackMessage(message []byte, header any) (body []byte, err error) {
	line, body, _ := bytes.Cut(message, []byte("\n"))
	if len(body) == 0 {
		body = nil
	}
	return body, json.Unmarshal(line, header)
}

// obey returns an error only when its context ends.
func (all *toolRuns) obey(ctx context.Context, r *toolRun, o order) (reply, error) {
	if o.KeyID != r.keyID {
		return refusal(errNoRun), nil
	}
	if o.Delete {
		r.cancel(errDeleted)
		_, err := r.next(ctx, true)
		all.forget(o.RunID)
		return reply{Status: http.StatusNoContent}, err
	}

	results, wait, err := decodeResults(o.body, r.site.Config.Tools.CallsAtOnce)
	if err == nil {
		err = r.accept(results)
	}
	if err != nil {
		return refusal(web.Refusal(http.StatusBadRequest, "%v", err)), nil
	}
	if !wait {
		return reply{Status: http.StatusNoContent}, nil
	}
	return r.next(ctx, false)
}

// decodeResults leaves each result as the text that it is, so a large one takes no more memory than its size.
func decodeResults(body []byte, most int) (results []mayfly.ToolResult, wait bool, err error) {
	tooMany := fmt.Errorf("there are more than %d results (tools.calls_at_once)", most)
	count := 0
	countOne := jsonv2.UnmarshalFromFunc(func(*jsontext.Decoder, *wire.ToolResult) error {
		count++
		if count > most {
			return tooMany
		}
		return errors.ErrUnsupported // this has it decoded as usual
	})

	var form wire.Resumption
	err = jsonv2.Unmarshal(body, &form, jsonv2.WithUnmarshalers(countOne), jsonv2.RejectUnknownMembers(true),
		jsontext.AllowInvalidUTF8(true))
	if errors.Is(err, tooMany) {
		return nil, false, tooMany
	}
	if err != nil {
		return nil, false, describeDecoding(err)
	}

	for _, each := range form.Results {
		result := mayfly.ToolResult{ID: each.ID, Result: each.Result}
		if each.Error != nil {
			result.Error = *each.Error
		}
		switch {
		case each.Error == nil && each.Result == nil:
			return nil, false, fmt.Errorf(`the result for %.40q needs "result" or "error"`, each.ID)
		case each.Error != nil && each.Result != nil && string(each.Result) != "null":
			return nil, false, fmt.Errorf(`the result for %.40q has both "result" and "error"`, each.ID)
		case each.Error != nil && result.Error == "":
			result.Error = "the tool failed"
		}
		results = append(results, result)
	}
	return results, form.Wait == nil || *form.Wait, nil
}

func describeDecoding(err error) error {
	const form = `the body must be {"results": [{"id": ..., "result": ...} or {"id": ..., "error": "text"}]}`
	if wrong, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		return fmt.Errorf("%s, and is not at %.100q", form, wrong.JSONPointer)
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the body is not JSON at byte %d: %.200s", broken.ByteOffset, fmt.Sprint(broken.Err))
	}
	return errors.New(form)
}
