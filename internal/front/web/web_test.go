package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/store"
)

// answer returns what a client gets from a route with the handler, and what the server logs.
func answer(t *testing.T, handle func(*Exchange) error) (reply *httptest.ResponseRecorder, log string) {
	return answerOn(t, Route{Method: "GET", Path: "/a", Scope: mayfly.ScopeRun, Handle: handle})
}

func answerOn(t *testing.T, route Route) (reply *httptest.ResponseRecorder, log string) {
	config := mayfly.DefaultConfig()
	kept, err := mayfly.OpenStore(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer kept.Close()

	var logged strings.Builder
	site := NewSite(Options{
		Config:   config,
		State:    mayfly.NewState(kept, config),
		Queue:    mayfly.NewQueue(config),
		Logger:   slog.New(slog.NewTextHandler(&logged, nil)),
		Loopback: true,
	})
	defer site.Close()

	reply = httptest.NewRecorder()
	handler := site.Handler([]Route{route})
	handler.ServeHTTP(reply, httptest.NewRequest("GET", "http://localhost/a", nil))
	return reply, logged.String()
}

func TestARouteThatNamesNoScopeLetsNoOneIn(t *testing.T) {
	reply, _ := answerOn(t, Route{Method: "GET", Path: "/a", Handle: Says("in")})
	if reply.Code != http.StatusForbidden {
		t.Errorf("%d %s", reply.Code, reply.Body)
	}
}

func TestTheStatusOfEachError(t *testing.T) {
	cases := []struct {
		err    error
		status int
	}{
		{err: mayfly.ErrInvalidRequest, status: 400},
		{err: errors.Join(mayfly.ErrInvalidRequest, mayfly.ErrNoUpload), status: 404},
		{err: errors.Join(mayfly.ErrInvalidRequest, mayfly.ErrNoNotebook), status: 404},
		{err: mayfly.ErrQuota, status: 409},
		{err: mayfly.ErrTooLarge, status: 413},
		{err: mayfly.ErrBusy, status: 503},
		{err: store.ErrAway, status: 503},

		// These may have had an effect, so they must not have a status that clients retry.
		{err: errors.Join(store.ErrAway, store.ErrMidway), status: 500},
		{err: mayfly.ErrOvertaken, status: 500},
		{err: store.ErrFull, status: 500},
		{err: context.Canceled, status: 500},
	}
	for _, c := range cases {
		reply, _ := answer(t, func(*Exchange) error { return fmt.Errorf("wrapped: %w", c.err) })
		retry := reply.Header().Get("Retry-After") != ""
		if reply.Code != c.status || retry != (c.status == http.StatusServiceUnavailable) {
			t.Errorf("%v: %d, with the header %v", c.err, reply.Code, reply.Header())
		}
	}
}

func TestTheCauseOfAFaultGoesOnlyToTheLog(t *testing.T) {
	const cause = "a detail of the host"
	for name, handle := range map[string]func(*Exchange) error{
		"an error": func(*Exchange) error { return errors.New(cause) },
		"a panic":  func(*Exchange) error { panic(cause) },
	} {
		reply, log := answer(t, handle)
		if reply.Code != 500 || strings.Contains(reply.Body.String(), cause) || !strings.Contains(log, cause) {
			t.Errorf("%s: the reply is %d %s, and the log %q", name, reply.Code, reply.Body, log)
		}
	}
}

func TestANamedUserGoesBeneathTheKeys(t *testing.T) {
	const refused = ""
	app := mayfly.Key{User: "app", EndUsers: true}
	plain := mayfly.Key{User: "plain"}
	cases := []struct {
		key         mayfly.Key
		named, want string
	}{
		{key: app, named: "", want: "app"},
		{key: app, named: "ana", want: "app/ana"},
		{key: app, named: "app", want: "app/app"},
		{key: app, named: "a\nb", want: refused},
		{key: plain, named: "plain", want: "plain"},
		{key: plain, named: "ana", want: refused},
	}
	for _, c := range cases {
		x := &Exchange{Key: c.key, Log: &Log{}}
		if got, err := x.User(c.named); got != c.want || (err != nil) != (c.want == refused) {
			t.Errorf("%s names %q: got %q, %v", c.key.User, c.named, got, err)
		}
	}
}

func TestOneUserCannotFillTheBuffers(t *testing.T) {
	b := newBuffers(mayfly.ServeConfig{BufferBytes: 100, RequestBytes: 10})
	if !b.take("ana", 50, false) || b.take("ana", 1, true) {
		t.Error("a user does not get exactly half")
	}
	if !b.take("bo", 50, false) || b.take("cy", 1, false) || !b.take("cy", 1, true) {
		t.Error("full buffers must take small bodies, and no others")
	}
	b.release("ana", 50)
	if !b.take("cy", 40, false) {
		t.Error("what was released is not free")
	}
}

func TestAClientEarnsTimeOnlyByKeepingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var allowed time.Duration
		p := pace{timeout: 10 * time.Second, setDeadline: func(deadline time.Time) error {
			allowed = time.Until(deadline)
			return nil
		}}
		move := func(bytes int, takes time.Duration) {
			_, _ = p.transfer(func() (int, error) {
				time.Sleep(takes)
				return bytes, nil
			})
		}

		move(slowestRate, 5*time.Second)
		time.Sleep(time.Hour) // the server's own time is not the client's fault
		move(100*slowestRate, 0)
		if allowed != 6*time.Second {
			t.Errorf("four seconds behind, it is given %v", allowed)
		}
		move(1, 0)
		if allowed != 10*time.Second {
			t.Errorf("far ahead, it is given %v", allowed)
		}
	})
}
