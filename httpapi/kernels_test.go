package httpapi

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cluster"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

func TestKernelConversations(t *testing.T) {
	t.Parallel()
	first := start(t, testConfig(t))
	conversations := map[string]func(s *server, path string, k *kernelSocket){
		"output comes in order": func(_ *server, _ string, k *kernelSocket) {
			k.execute("import sys\nprint(end='a')\ndisplay(1)\nsys.stderr.write('b\\n')\nprint(end='c')\n2")
			k.expect("busy", "execute_input 1", "stream stdout a", "display_data [text/plain:1]", "stream stderr b\n")
			k.expect("stream stdout c", "execute_result 1 [text/plain:2]", "execute_reply ok 1", "idle")
		},
		"displays are streamed, updated and cleared": func(_ *server, _ string, k *kernelSocket) {
			k.execute("from IPython.display import *\ndisplay(1, display_id='d').update(2)\nclear_output()\nwhile 1: 1")
			k.expect("busy", "execute_input", "display_data [text/plain:1] [display_id:d]")
			k.expect("update_display_data [text/plain:2] [display_id:d]", "clear_output")
			k.send("control", "interrupt_request", "{}")
			k.until("error KeyboardInterrupt")
		},
		"lost displays are named": func(_ *server, _ string, k *kernelSocket) {
			k.execute("for i in range(51): display(i)")
			k.until("display_data [text/plain:49]")
			k.expect("stream stderr [Some displays were left out", "execute_reply ok")
		},
		"long output comes whole, in small messages": func(_ *server, _ string, k *kernelSocket) {
			k.execute(`print('\x01é' * 400_000)`)
			k.expect("busy", "execute_input")
			if text, after := k.text(); text != strings.Repeat("\x01é", 400_000)+"\n" {
				k.t.Errorf("got %d bytes, and then %q", len(text), after)
			}
		},
		"only some cells are counted": func(_ *server, _ string, k *kernelSocket) {
			k.execute("x = 1; x", `"silent": true`)
			k.expect("busy", "execute_reply ok 0", "idle")
			k.execute("x", `"store_history": false`)
			k.expect("busy", "execute_input", "execute_result 0 [text/plain:1]", "execute_reply ok 0", "idle")
			k.execute(" ")
			k.expect("busy", "execute_input", "execute_reply ok 0", "idle")
			k.fails("x = 2; 1 / 0", "ZeroDivisionError")
			k.execute("x")
			k.until("execute_result 2 [text/plain:2]")
		},
		"an error aborts the cells that wait": func(s *server, path string, k *kernelSocket) {
			for field, want := range map[string]string{"true": "aborted", "false": "ok"} {
				k.execute(spin, `"stop_on_error": `+field)
				k.until("stream")
				k.execute("y = 1")
				k.send("control", "kernel_info_request", "{}") // its reply shows that the second cell has been read
				k.until("kernel_info_reply")
				s.expect(200, `"busy"`, "GET "+path, "")
				s.expect(204, "", "POST "+path+"/interrupt", "")
				k.until("execute_reply error")
				if got := k.until("execute_reply"); !strings.Contains(got, want) {
					k.t.Errorf("with stop_on_error %s: %s", field, got)
				}
			}
		},
		"a kernel runs what it was sent after its socket has closed": func(s *server, path string, k *kernelSocket) {
			k.execute("import time; x = 1; print(end='begun'); time.sleep(0.3)")
			k.until("stream")
			check(k.connection.CloseNow())
			again := s.connect(path)
			again.execute("x")
			again.until("execute_result 2 [text/plain:1]")
		},
		"all sockets get the output, and one the reply": func(s *server, path string, k *kernelSocket) {
			other := s.connect(path)
			s.expect(200, `"connections":2`, "GET "+path, "")
			k.value("6 * 7", "42")
			other.expect("busy", "execute_input 1", "execute_result 1 [text/plain:42]", "idle")

			s.expect(204, "", "DELETE "+path, "")
			other.expect("dead", "closed 1000")
		},
		"the small requests are answered": func(s *server, path string, k *kernelSocket) {
			k.value("größe = grün = rot = 1; rot", "1")
			for _, exchange := range [][3]string{
				{"complete_request", `{"code": "'𝛑' + gr)", "cursor_pos": 8}`, "complete_reply ok [größe grün] 6"},
				{"complete_request", `{"code": "a.gr", "cursor_pos": 99}`, "complete_reply ok [] 2"},
				{"kernel_info_request", "null", "kernel_info_reply ok"},
				{"inspect_request", "{}", "inspect_reply ok"},
				{"history_request", "{}", "history_reply ok"},
				{"comm_info_request", "{}", "comm_info_reply ok"},
				{"is_complete_request", "{}", "is_complete_reply unknown"},
				{"comm_open", `{"comm_id": "c"}`, "comm_close"},
				{"debug_request", "{}", "debug_reply error InvalidRequest"},
				{"shutdown_request", `{"restart": true}`, "shutdown_reply ok"},
			} {
				k.send("shell", exchange[0], exchange[1])
				k.expect("busy", exchange[2], "idle")
			}
			k.fails("rot", "NameError")
			k.send("control", "shutdown_request", "{}")
			k.expect("busy", "shutdown_reply ok", "idle", "dead", "closed 1000")
			s.expect(404, "no such kernel", "GET "+path, "")
		},
		"bad requests are told why": func(s *server, _ string, k *kernelSocket) {
			s.expect(404, `use \"python3\"`, "POST /api/kernels", `{"name": "ir"}`)
			s.expect(400, "not JSON", "POST /api/kernels", `{`)
			s.expect(404, "no such kernel", "GET /api/kernels/1", "")
			k.fails("import socket", "Denied")
			k.send("shell", "execute_request", `{"code": 1}`)
			k.expect("busy", `error InvalidRequest: "code" cannot be a JSON number`, "execute_reply error", "idle")
			k.sendRaw("{}")
			k.expect("closed 1007")
		},
	}
	for name, converse := range conversations {
		t.Run(name, func(t *testing.T) {
			s := first.another(t)
			path := s.newKernel()
			converse(s, path, s.connect(path))
		})
	}
}

// Each server has a sandbox and a connection to NATS of its own.
func TestKernelsOnACluster(t *testing.T) {
	t.Parallel()
	url := testenv.StartNATS(t, 1).URL()
	join := func() *server {
		config := testConfig(t)
		config.Cluster.NATSURL = url
		joined := must(cluster.Join(config, cluster.Options{}))
		t.Cleanup(func() { joined.Close() })
		return startOn(t, config, must(joined.Store()))
	}
	one, two := join(), join()
	key := one.newKey(mayfly.Key{User: "ana"})
	path := one.newKernel(key)
	two.expect(200, strings.TrimPrefix(path, "/api/kernels/"), "GET /api/kernels", "", key)

	one.connect(path, key).value("x = 'kept'; x", "'kept'")
	k := two.connect(path, key)
	k.startSpinning()
	one.until("the other server sees the kernel busy", func() bool {
		return strings.Contains(one.expect(200, "", "GET "+path, "", key), "busy")
	})
	one.expect(204, "", "POST "+path+"/interrupt", "", key)
	k.expect("error KeyboardInterrupt", "execute_reply error 2", "idle")
	k.value("x", "'kept'")

	k.startSpinning()
	k.execute("x = 'sent before the restart'")
	k.send("control", "kernel_info_request", "{}")
	k.expect("busy", "kernel_info_reply", "idle")
	one.expect(200, "", "POST "+path+"/restart", "", key)
	k.expect("error KernelRestarted", "execute_reply error", "idle", "busy", "execute_reply aborted", "idle")
	k.execute("x")
	k.expect("busy", "execute_input 1", "error NameError", "execute_reply", "idle")

	k.startSpinning()
	one.expect(204, "", "DELETE "+path, "", key)
	k.expect("error KernelGone", "execute_reply error", "idle", "dead", "closed 1000")
	two.expect(200, "[]", "GET /api/kernels", "", key)
	if left := must(two.store.List(t.Context(), store.Notebooks, "")); len(left) > 0 {
		t.Errorf("the store still has %q", left[0].Key)
	}
}
