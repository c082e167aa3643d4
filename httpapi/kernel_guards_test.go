package httpapi

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

func TestKernelsBelongToTheirKeys(t *testing.T) {
	t.Parallel()
	s := start(t, testConfig(t))
	ctx := t.Context()
	keyless := s.connect(s.newKernel())
	ana := s.newKey(mayfly.Key{User: "ana"})
	keyless.fails("1", "Unauthorized")
	keyless.expect("closed 1008")
	path := s.newKernel(ana)

	t.Run("others find nothing", func(*testing.T) {
		for _, user := range []string{"an", "anabel", "ana/bo"} {
			other := s.newKey(mayfly.Key{User: user, EndUsers: true})
			s.expect(200, "[]", "GET /api/kernels", "", other)
			for _, line := range []string{"GET ?", "DELETE ?", "POST ?/restart", "POST ?/interrupt", "GET ?/channels"} {
				s.expect(404, "no such kernel", strings.Replace(line, "?", path, 1), "", other)
			}
		}
		s.expect(401, "needs a key", "GET "+path+"/channels", "")
		other := must(s.sandbox.CreateKernel(ctx, mayfly.Kernel{User: "ana", Kind: "another front end's"}))
		s.expect(404, "no such kernel", "GET /api/kernels/"+other.ID, "", ana)
	})

	t.Run("the key is the token", func(*testing.T) {
		must(s.state.ImportKey(ctx, mayfly.Key{User: "ana"}, "with+a+plus"))
		s.expect(200, "idle", "GET "+path, "", "Authorization: token with+a+plus")
		s.connect(path+"?token=with+a+plus").value("1", "1")
		s.expect(401, "unknown", "GET "+path+"?token=wrong", "")
		s.expect(401, "needs a key", "POST /v1/run?token=with+a+plus", small)
	})

	t.Run("an end user is banned and recorded alone", func(*testing.T) {
		app := s.newKey(mayfly.Key{User: "app", EndUsers: true})
		bos := "/api/kernels/" + idOf(s.expect(201, "", "POST /api/kernels", `{"env": {"KERNEL_USERNAME": "bo"}}`, app))
		s.expect(404, "no such kernel", "GET "+bos+"?user=cy", "", app)
		s.expect(404, "no such kernel", "GET "+bos, "", s.newKey(mayfly.Key{User: "app"}))
		k := s.connect(bos, app)
		k.value("1", "1")
		if !s.recorded(store.Filter{User: "app/bo"}) {
			t.Error("the cell was not recorded")
		}
		must(s.state.AddBan(ctx, "app/bo", "a test", time.Hour))
		k.fails("1", "Denied")
		s.connect(s.newKernel(app), app).value("1", "1")
	})

	t.Run("a revoked key neither runs nor watches", func(*testing.T) {
		key, secret, err := s.state.CreateKey(ctx, mayfly.Key{User: "ana"})
		check(err)
		path := s.newKernel(ana)
		watcher := s.connect(path + "?token=" + secret)
		runner := s.connect(s.newKernel(ana) + "?token=" + secret)
		check(s.state.RevokeKey(ctx, key.ID))

		runner.fails("1", "Unauthorized")
		runner.expect("closed 1008")
		s.connect(path, ana).execute("'private'")
		watcher.expect("closed 1008")
	})

	t.Run("cells count against the key, and sockets do not", func(*testing.T) {
		single := s.newKey(mayfly.Key{User: "cy", Concurrency: 1})
		busyPath := s.newKernel(single)
		busy := s.connect(busyPath, single)
		other := s.connect(s.newKernel(single), single)
		other.value("1", "1")
		busy.startSpinning()
		other.fails("1", "RateLimited")
		s.expect(429, "at once", "POST /v1/run", small, single)

		// The key's one place is taken by the very cell that is to be ended.
		busy.send("control", "interrupt_request", "{}")
		busy.until("error KeyboardInterrupt")
		busy.until("execute_reply")
		busy.execute(spin)
		busy.until("stream")
		s.expect(204, "", "DELETE "+busyPath, "", single)
	})
}

func TestKernelsCheckOrigin(t *testing.T) {
	t.Parallel()
	config := testConfig(t)
	config.Kernels.Origins = []string{"https://app.example"}
	s := start(t, config)
	expect := func(path string, statuses map[string]int) {
		t.Helper()
		for origin, want := range statuses {
			if _, status := s.dialKernel(path, "Origin: "+origin); status != want {
				t.Errorf("a socket from %s got %d, want %d", origin, status, want)
			}
		}
	}
	expect(s.newKernel(), map[string]int{"http://" + s.address: 101, "https://app.example": 403})

	key := s.newKey(mayfly.Key{User: "ana"})
	expect(s.newKernel(key)+"?token="+strings.TrimPrefix(key, "Authorization: Bearer "), map[string]int{
		"http://" + s.address:           101,
		"https://app.example":           101,
		"http://app.example":            403,
		"https://app.example.evil.test": 403,
		"http://127.0.0.1:1":            403,
		"null":                          403,
	})
	s.expect(403, "kernels.origins", "POST /api/kernels", "", key, "Origin: https://evil.test")
	for origin, want := range map[string]string{"https://app.example": "https://app.example", "https://evil.test": ""} {
		response := s.open("OPTIONS /api/kernels", nil, "Origin: "+origin)
		check(response.Body.Close())
		if got := response.Header.Get("Access-Control-Allow-Origin"); got != want {
			t.Errorf("%s is allowed as %q", origin, got)
		}
	}
}

func TestKernelsAreBounded(t *testing.T) {
	t.Parallel()
	config := testConfig(t)
	config.Limits.Code = 1000
	first := start(t, config)
	refused := func(s *server, want int, path string, headers ...string) {
		s.t.Helper()
		if _, status := s.dialKernel(path, headers...); status != want {
			s.t.Errorf("one more socket got %d, want %d", status, want)
		}
	}

	t.Run("messages", func(t *testing.T) {
		s := first.with(t, func(config *mayfly.Config) { config.Serve.RequestBytes = 100_000 })
		k := s.connect(s.newKernel())
		k.fails(strings.Repeat("1", 90_000), "InvalidRequest: invalid request: the code is over the limit")
		k.execute(strings.Repeat("1", 100_000))
		k.expect("closed 1009")
	})

	t.Run("waiting requests", func(t *testing.T) {
		s := first.another(t)
		path := s.newKernel()
		k := s.connect(path)
		k.startSpinning()
		for range 1001 {
			k.execute("1")
		}
		k.expect("busy", "error RateLimited: the kernel has 1000 requests waiting")
		check(k.connection.CloseNow())
		s.expect(204, "", "DELETE "+path, "")
	})

	t.Run("their bytes", func(t *testing.T) {
		s := first.with(t, func(config *mayfly.Config) {
			config.Serve.RequestBytes = 100_000
			config.Serve.BufferBytes = 200_000
		})
		path := s.newKernel()
		k := s.connect(path)
		k.startSpinning()
		k.execute(strings.Repeat("1", 60_000))
		k.execute(strings.Repeat("1", 60_000))
		k.expect("closed 1013")
		s.expect(204, "", "DELETE "+path, "")
	})

	t.Run("a client that stalls", func(t *testing.T) {
		s := first.with(t, func(config *mayfly.Config) { config.Serve.ClientTimeout = time.Second })
		path := s.newKernel()
		writer := must(s.connect(path).connection.Writer(t.Context(), websocket.MessageText))
		must(writer.Write(make([]byte, 10_000)))
		s.connect(path).execute(`print('\x01' * 4_000_000)`)
		s.until("both sockets are closed", func() bool {
			return strings.Contains(s.expect(200, "", "GET "+path, ""), `"connections":0`)
		})
	})

	t.Run("idle kernels", func(t *testing.T) {
		s := first.with(t, func(config *mayfly.Config) { config.Kernels.IdleTimeout = time.Millisecond })
		path := s.newKernel()
		time.Sleep(2 * time.Millisecond)
		s.expect(404, "no such kernel", "GET "+path, "")
	})

	t.Run("sockets of a kernel", func(t *testing.T) {
		s := first.another(t)
		path := s.newKernel()
		for range 32 {
			s.connect(path)
		}
		refused(s, 429, path)
	})

	t.Run("sockets of a user and of all", func(t *testing.T) {
		s := first.with(t, func(config *mayfly.Config) { config.Serve.Connections = 4 })
		ana := s.newKey(mayfly.Key{User: "ana"})
		bo := s.newKey(mayfly.Key{User: "bo"})
		s.connect(s.newKernel(ana), ana)
		s.connect(s.newKernel(ana), ana)
		refused(s, 429, s.newKernel(ana), ana)
		s.connect(s.newKernel(bo), bo)
		refused(s, 503, s.newKernel(bo), bo)
		s.expect(200, "42", "POST /v1/run", small, bo)
	})
}

func TestKernelsOutlastAShutdown(t *testing.T) {
	t.Parallel()
	s := start(t, testConfig(t))
	path := s.newKernel()
	idle := s.connect(s.newKernel())
	busy := s.connect(path)
	busy.execute("import time; print(end='begun'); time.sleep(1); x = 1; x")
	busy.until("stream")
	check(s.stop())
	idle.expect("closed 1012")
	busy.expect("execute_result 1 [text/plain:1]", "execute_reply ok", "idle", "closed 1012")

	hasty := s.with(t, func(config *mayfly.Config) { config.Serve.DrainTimeout = 0 })
	k := hasty.connect(path)
	k.startSpinning()
	check(hasty.stop())
	k.expect("error HostFault: the request was cut off", "execute_reply error", "idle", "closed 1012")
	s.another(t).connect(path).value("x", "1")
}

// noAudit is a store that fails every run.
type noAudit struct{ store.Store }

func (noAudit) Append(context.Context, store.Record) error { return bytes.ErrTooLarge }

func TestAKernelsTokenIsNotLogged(t *testing.T) {
	t.Parallel()
	config := testConfig(t)
	kept := must(mayfly.OpenStore(t.Context(), config))
	defer kept.Close()
	var log testenv.Log
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	sandbox := must(mayfly.NewWithOptions(t.Context(), config, mayfly.Options{Store: noAudit{kept}, Logger: logger}))
	defer sandbox.Close()
	s := (&server{config: config, sandbox: sandbox, store: kept}).another(t)

	key := s.newKey(mayfly.Key{User: "ana"})
	secret := strings.TrimPrefix(key, "Authorization: Bearer ")
	s.connect(s.newKernel(key)+"?token="+secret).fails("1", "HostFault")
	check(s.stop())

	if text := log.String(); !strings.Contains(text, "/channels") || strings.Contains(text, secret) {
		t.Errorf("the log is %s", text)
	}
}
