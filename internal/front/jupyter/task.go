package jupyter

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/coder/websocket"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/dropin"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// A task is a request and the client that sent it.
type task struct {
	*client
	request
	serial   int // its place among all tasks of the shell channel
	finished func()

	announced bool         // the kernel has said that it is busy with it
	metadata  object       // for the reply, if not nil
	revoked   *web.Problem // set if the client's key turned out to hold no longer
}

// A handler returns the content of a request's reply, or nil if there is to be none.
type handler func(*task) (object, error)

// handlerFor says how each kind of request is answered, on either channel.
func handlerFor(r request) handler {
	switch r.kind {
	case "execute_request":
		if r.channel == shell {
			return (*task).execute
		}
	case "kernel_info_request":
		return (*task).kernelInfo
	case "interrupt_request":
		return admitted((*task).interrupt)
	case "shutdown_request":
		return admitted((*task).shutdown)
	case "complete_request":
		return admitted((*task).complete)
	case "inspect_request":
		return always(object{"status": "ok", "found": false, "data": object{}, "metadata": object{}})
	case "history_request":
		return always(object{"status": "ok", "history": []string{}})
	case "is_complete_request":
		return always(object{"status": "unknown"})
	case "comm_info_request":
		return always(object{"status": "ok", "comms": object{}})
	case "comm_open":
		return (*task).closeComm
	}
	if strings.HasSuffix(r.kind, "_request") {
		return notOffered
	}
	return always(nil)
}

func always(content object) handler {
	return func(*task) (object, error) { return content, nil }
}

func notOffered(t *task) (object, error) {
	return nil, web.Refusal(http.StatusBadRequest, "mayfly does not answer %.60q on the %s channel", t.kind, t.channel)
}

// admitted is for a request that uses the store. It is held to its key as a request over HTTP is.
func admitted(handle handler) handler {
	return func(t *task) (object, error) {
		stops := t.kind == "interrupt_request" || t.kind == "shutdown_request"
		release, err := t.exchange.Admit(stops)
		if err != nil {
			return nil, err
		}
		defer release()
		return handle(t)
	}
}

func (t *task) answer() { t.respond(handlerFor(t.request)) }

// refuse answers a task that has no place in the queue.
func (t *task) refuse(problem *web.Problem) {
	t.respond(func(*task) (object, error) {
		if t.kind == "execute_request" {
			return t.fail(t.describeError(problem), 0), nil
		}
		return nil, problem
	})
}

// respond puts the states busy and idle around every reply, because clients wait for both.
func (t *task) respond(handle handler) {
	defer t.finished()
	var content object
	err := web.Recovering(func() (err error) {
		content, err = handle(t)
		return err
	})
	if err != nil {
		content = t.describeError(err).reply()
	}

	t.announce()
	if content != nil && strings.HasSuffix(t.kind, "_request") {
		t.reply(content)
	}
	t.publish("status", object{"execution_state": "idle"})
	if t.revoked != nil {
		t.socket.Close(websocket.StatusPolicyViolation, t.revoked.Message)
	}
}

// announce says that the kernel is busy, unless it has said so. It first closes the other websockets whose keys were
// revoked, so that they see nothing of the task.
func (t *task) announce() {
	if t.announced {
		return
	}
	t.announced = true
	for _, other := range t.server.hub.clients(t.kernelID) {
		if other != t.client {
			other.checkKey()
		}
	}
	t.publish("status", object{"execution_state": "busy"})
}

// publish sends a message to all of the kernel's websockets on this server.
func (t *task) publish(kind string, content object) {
	m := newMessage(t.kernelID, t.header, iopub, kind, content)
	for _, c := range t.server.hub.clients(t.kernelID) {
		c.send(m)
	}
}

// reply goes only to the client that asked. If that has connected again, it goes to its new websocket.
func (t *task) reply(content object) {
	m := newMessage(t.kernelID, t.header, t.channel, strings.TrimSuffix(t.kind, "_request")+"_reply", content)
	if t.metadata != nil {
		m.Metadata = t.metadata
	}
	clients := t.server.hub.clients(t.kernelID)
	i := slices.Index(clients, t.client)
	if i < 0 && t.session != "" {
		i = slices.IndexFunc(clients, func(c *client) bool { return c.session == t.session })
	}
	if i >= 0 {
		clients[i].send(m)
	}
}

// decode reads the request's content.
func (t *task) decode(into any) error {
	if err := t.exchange.CheckShape(t.content); err != nil {
		return err
	}
	return dropin.Decode(t.content, into)
}

// describeError says what a client is told of an error. It also ends the websockets that the error leaves useless.
func (t *task) describeError(err error) failure {
	if errors.Is(err, mayfly.ErrNoKernel) {
		t.exchange.Log.Refuse(t.exchange.Context(), err)
		t.server.hub.kernelIsGone(t.kernelID)
		return newFailure("KernelGone", kernelGone.reason)
	}
	if problem := revocation(err); problem != nil {
		t.revoked = problem
	}
	problem := t.exchange.Problem(err)
	return newFailure(problem.Type, problem.Message)
}

// A failure is an exception, as messages have it.
type failure struct {
	name      string
	value     string
	traceback []string
}

// newFailure gives a traceback even to what is no exception, since some clients show nothing else.
func newFailure(name, value string) failure {
	return failure{name: name, value: value, traceback: []string{name + ": " + value}}
}

func (f failure) content() object {
	return object{"ename": f.name, "evalue": f.value, "traceback": f.traceback}
}

func (f failure) reply() object {
	content := f.content()
	content["status"] = "error"
	return content
}
