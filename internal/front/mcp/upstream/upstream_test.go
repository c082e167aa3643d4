package upstream

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

func TestSchemasAndResultsKeepTheirOrder(t *testing.T) {
	eachTransport(t, func(t *testing.T, f *fixture) {
		const value = `{"z":9007199254740993,"a":1.0}`
		equal(t, f.call(t.Context(), "echo", value), value)
		contains(t, mayfly.Stubs(f.offer.Tools()...), "def echo(z: Any = ..., a: Any = ...)")
	})
}

func TestOnlyAllowedToolsAreOffered(t *testing.T) {
	f := newFixture(t)
	started := filepath.Join(t.TempDir(), "started")
	touch := map[string]any{"command": "touch", "args": []string{started}}
	f.start(map[string]any{
		"shop":       f.entry("http", nil),
		"shop/inner": touch,
		"shops":      touch,
		"off":        map[string]any{"command": "touch", "args": []string{started}, "disabled": true},
	}, "shop/e*", "shop/fail", "shop/wai", "shop/l.rge", "nobody/*", "off/*")

	equal(t, f.names(), "echo fail")
	contains(t, f.log.String(), "entry=shop/wai", "entry=shop/l.rge", "entry=nobody/*", "entry=off/*")
	if _, err := os.Stat(started); err == nil {
		t.Error("a server with no allowed tool was started")
	}
	equal(t, newFixture(t).start(map[string]any{"shop": f.entry("http", nil)}).names(), "")
}

func TestABadToolOrServerCostsNoOther(t *testing.T) {
	f := newFixture(t)
	f.start(map[string]any{
		"shop":    f.entry("stdio", nil),
		"missing": map[string]any{"command": "no-such-program"},
		"quitter": map[string]any{"command": "sh", "args": []string{"-c", "echo no key >&2; exit 7"}},
		"lost":    map[string]any{"command": "sh", "cwd": "/no/such/folder"},
		"odd": scripted(t, func(string) string {
			return `"result":{"tools":[null,{"name":"a","description":5},{"name":"good"},{"name":"good"}]}`
		}),
	}, "*/*")
	equal(t, f.names(), "good die echo fail large stay surroundings wait")
	equal(t, strings.Join(f.offer.Failed, " "), "lost missing quitter")
	contains(t, f.log.String(), "tool=refused", "other.json", "no-such-program", "exit status 7", "no key",
		"/no/such/folder, is not a folder", "tool=a ", "stdout=Welcome!")
}

// scripted returns the entry of a server that gives the answers that no real one would. It knows only the newest
// protocol.
func scripted(t *testing.T, answer func(method string) string) map[string]any {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		check(json.NewDecoder(r.Body).Decode(&request))
		reply := `"result":{"supportedVersions":["2026-07-28"],"capabilities":{}}`
		if request.Method != "server/discover" {
			reply = answer(request.Method)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, reply)
	}))
	t.Cleanup(site.Close)
	return map[string]any{"url": site.URL}
}

func TestToolsPastTheLimitAreLeftOut(t *testing.T) {
	var tools []map[string]string
	for i := range 514 {
		tools = append(tools, map[string]string{"name": fmt.Sprintf("t%03d", i)})
	}
	entry := scripted(t, func(string) string { return `"result":{"tools":` + toJSON(tools) + "}" })
	f := newFixture(t).start(map[string]any{"many": entry}, "*/*")
	if len(f.offer.Functions) != 512 {
		t.Errorf("%d are offered", len(f.offer.Functions))
	}
	contains(t, f.log.String(), "tool=t512", "tool=t513", "limit of 512")
}

func TestASilentServerIsLeftOut(t *testing.T) {
	f := newFixture(t)
	f.load(map[string]any{"mute": map[string]any{"command": "sleep", "args": []string{"120"}}}, "*/*")
	f.servers.all[0].options.StartTimeout = 10 * time.Millisecond
	equal(t, strings.Join(must(f.servers.Offer(t.Context())).Failed, " "), "mute")
	contains(t, f.log.String(), "--start-timeout")
}

func TestAServersSecretsAreRemovedFromErrors(t *testing.T) {
	t.Setenv("FROM_OUTSIDE", "t0ken-of-variable")
	f := newFixture(t)
	local := f.entry("stdio", nil)
	local["args"] = []string{"--key=${FROM_OUTSIDE}", "postgres://me:t0ken-of-argument@db/x", "be-a-server"}
	remote := f.entry("http", nil)
	remote["url"] = fmt.Sprint(remote["url"], "?key=t0ken-of-query")
	remote["headers"].(map[string]string)["X-Login"] = "Basic bWU6dDBrZW4tb2YtYmFzaWM="
	f.start(map[string]any{"local": local, "remote": remote}, "*/fail")

	for _, place := range strings.Fields("env header variable argument query basic") {
		for _, name := range []string{"local_fail", "remote_fail"} {
			equal(t, f.call(t.Context(), name, `{"a":"t0ken-of-`+place+`"}`), `error: bad: {"a":"<redacted>"}`)
		}
	}
	f.servers.Close()
	contains(t, f.log.String(), "starting with <redacted>")
}

func TestAServerGetsLittleOfTheEnvironment(t *testing.T) {
	t.Setenv("CLOUD_KEY", "classified")
	f := newFixture(t)
	folder := must(filepath.EvalSymlinks(t.TempDir()))
	entry := f.entry("stdio", nil)
	entry["cwd"] = folder
	// The command is found by the server's own PATH.
	programs, program := filepath.Split(entry["command"].(string))
	entry["command"] = program
	entry["env"].(map[string]string)["PATH"] = programs
	f.start(map[string]any{"shop": entry}, "*/*")

	got := f.call(t.Context(), "surroundings", "{}")
	contains(t, got, `"TOKEN=t0ken-of-env"`, `"PATH=`+programs+`"`, `"HOME=`, `"`+folder+`"`, nestedVariable)
	if strings.Contains(got, "classified") {
		t.Error(got)
	}
}

func TestACancelledCallIsCancelledAtItsServer(t *testing.T) {
	eachTransport(t, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		answer := make(chan string, 1)
		go func() { answer <- f.call(ctx, "wait", "{}") }()
		eventually(t, "the call arrives", func() bool { return f.calls() == "wait" })
		cancel()
		contains(t, <-answer, "error: ")
		eventually(t, "the call is cancelled", func() bool { return f.calls() == "wait cancelled" })
		f.expect(`{"a":1}`, "echo", `{"a":1}`)
	})
}

func TestADeadServerIsStartedAgainAndNoCallIsResent(t *testing.T) {
	f := startShop(t, "stdio", nil)
	f.expect("exit status 3", "die", "{}")
	f.expect(`{"a":1}`, "echo", `{"a":1}`)
	equal(t, f.calls(), "die echo")
}

// onCall answers a call of the tool in another way.
func onCall(tool string, instead http.HandlerFunc) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := must(io.ReadAll(r.Body))
			r.Body = io.NopCloser(bytes.NewReader(body))
			if bytes.Contains(body, []byte(`"`+tool+`"`)) {
				instead(w, r)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

func TestALostCallIsNotResentOverHTTP(t *testing.T) {
	faults := map[string]http.HandlerFunc{
		"hangs up":            func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"forgets its session": http.NotFound,
		"is busy":             func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
	}
	for _, transport := range transports[1:] {
		for name, fault := range faults {
			t.Run(transport+" "+name, func(t *testing.T) {
				var arrived atomic.Int32
				f := startShop(t, transport, onCall("die", func(w http.ResponseWriter, r *http.Request) {
					arrived.Add(1)
					fault(w, r)
				}))
				f.expect("was not sent again", "die", "{}")
				f.expect(`{"a":1}`, "echo", `{"a":1}`)
				equal(t, fmt.Sprint(arrived.Load()), "1")
			})
		}
	}
}

func TestAForgottenSessionIsReplacedBeforeACall(t *testing.T) {
	var forgotten atomic.Value
	f := startShop(t, "http", func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Mcp-Session-Id") == forgotten.Load() {
				http.Error(w, "no such session", http.StatusBadRequest)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	idle := f.servers.all[0].current
	idle.usedAt = time.Now().Add(-time.Hour)
	forgotten.Store(idle.session.ID())
	f.expect(`{"a":1}`, "echo", `{"a":1}`)
}

func TestACallIsNotResentWhenItsServerAsksForThat(t *testing.T) {
	for _, reply := range []string{
		`"error":{"code":-32020,"message":"the headers do not match"}`,
		`"result":{"resultType":"input_required","requestState":"again"}`,
	} {
		var lists, calls atomic.Int32
		entry := scripted(t, func(method string) string {
			if method == methodCall {
				calls.Add(1)
				return reply
			}
			const tool = `{"name":"pay","inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"H%d"}}}}`
			return fmt.Sprintf(`"result":{"tools":[`+tool+`]}`, lists.Add(1))
		})
		newFixture(t).start(map[string]any{"bank": entry}, "*/*").expect("error: ", "pay", `{"a":"x"}`)
		equal(t, fmt.Sprint(calls.Load()), "1")
	}
}

func TestHeadersGoOnlyToTheServersOwnAddress(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another address got %v", r.Header)
	}))
	defer elsewhere.Close()

	f := startShop(t, "http", onCall("echo", func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("Authorization"), "Bearer t0ken-of-header")
		equal(t, r.Header.Get(versionHeader), handshakeVersion)
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	}))
	f.expect("gave no answer", "echo", "{}")

	f = startShop(t, "sse", func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", elsewhere.URL)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
	})
	contains(t, f.log.String(), "another address")
}

func TestAMessagePastTheLimitFailsItsCall(t *testing.T) {
	eachTransport(t, func(_ *testing.T, f *fixture) {
		f.expect("gave no answer to large", "large", "{}")
		f.expect(`{"a":1}`, "echo", `{"a":1}`)
	})
}

func TestNoServerOutlivesMayfly(t *testing.T) {
	expectEnded := func(t *testing.T, list string) {
		var pids []int
		check(json.Unmarshal([]byte(list), &pids))
		eventually(t, "the server and its child end", func() bool { return hasEnded(pids[0]) && hasEnded(pids[1]) })
	}
	t.Run("when it closes", func(t *testing.T) {
		f := startShop(t, "stdio", nil)
		pids := f.call(t.Context(), "stay", "{}")
		f.servers.Close()
		expectEnded(t, pids)
		f.expect("mayfly is stopping", "echo", "{}")
	})
	t.Run("when it is killed", func(t *testing.T) {
		file := toJSON(map[string]any{"servers": map[string]any{"shop": newFixture(t).entry("stdio", nil)}})
		client := exec.Command(must(os.Executable()), "be-a-client")
		client.Env = append(os.Environ(), "SERVERS="+writeFile(t, file))
		output := must(client.StdoutPipe())
		check(client.Start())
		pids := must(bufio.NewReader(output).ReadString('\n'))
		check(client.Process.Kill())
		_ = client.Wait()
		expectEnded(t, pids)
	})
}
