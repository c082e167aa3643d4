package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/coder/websocket"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

const (
	makeFrame = "import pandas as pd\n" +
		"df = pd.DataFrame({'region': list('nsew') * 250, 'units': range(1000)})\n" +
		"len(df)"
	groupFrame = "int(df.groupby('region').units.sum().max())"
)

// benchKernels measures Jupyter's kernel API beside jupyter_server with ipykernel, through the same client.
func benchKernels() {
	ours := startServer(currentBinary, "serve")
	defer ours.stop()
	theirs := startJupyter()
	defer theirs.stop()

	header("Through the kernel API", "mayfly", "jupyter_server", "mayfly's time to theirs")
	reportFirstResult(ours, theirs)
	reportWarmSteps(ours, theirs)
	reportOpenKernels()
}

func startJupyter() *server {
	const token = "for-the-benchmark"
	address := testenv.Address()
	host, port, err := net.SplitHostPort(address)
	check(err)
	packages := peerPackages() + ":" + filepath.Join(*pythonDir, "jupyter-server") // The first has pandas.
	process := &testenv.Process{
		Command: []string{
			filepath.Join(*pythonDir, "bin", "python3.13"), "-m", "jupyter_server", "--allow-root",
			"--ip=" + host, "--port=" + port, "--ServerApp.root_dir=" + scratch,
		},
		Env: []string{"PYTHONPATH=" + packages, "HOME=" + scratch, "JUPYTER_TOKEN=" + token},
		Log: filepath.Join(scratch, address),
	}
	check(process.Start())
	s := &server{process: process, url: "http://" + address, key: token, client: &http.Client{}}
	s.await(func() bool { return testenv.Answers(s.url + "/api") })
	return s
}

func reportFirstResult(ours, theirs *server) {
	var kernels []*kernel
	from := func(s *server) func() {
		return func() {
			k := s.startKernel("")
			same(k.run("6 * 7"), "42")
			kernels = append(kernels, k)
		}
	}
	samples := inTurns(7, 1, from(ours), from(theirs))
	for _, k := range kernels {
		k.delete()
	}
	a, b := samples[0].median(), samples[1].median()
	row("From nothing to a new kernel's first result", ms(a), ms(b), ratio(b, a)+" faster")
}

func reportWarmSteps(ours, theirs *server) {
	var kernels []*kernel
	for _, s := range []*server{ours, theirs} {
		k := s.startKernel("")
		kernels = append(kernels, k)
		defer k.delete()
		same(k.run(makeFrame), "1000")
	}
	for _, step := range []struct{ name, code, want string }{
		{name: "`6 * 7` in a warm kernel", code: "6 * 7", want: "42"},
		{name: "A group-by on a frame of 1,000 rows in it", code: groupFrame, want: "125250"},
	} {
		samples := inTurns(5, 10,
			func() { same(kernels[0].run(step.code), step.want) },
			func() { same(kernels[1].run(step.code), step.want) })
		a, b := samples[0].median(), samples[1].median()
		row(step.name, ms(a), ms(b), ratio(a, b))
	}
}

// reportOpenKernels gives every kernel a websocket and a variable, and shares them among a key's end users.
func reportOpenKernels() {
	const (
		count = 10_000
		users = 100
	)
	s := startServer(currentBinary, "serve", fmt.Sprint("MAYFLY_SERVE_CONNECTIONS=", 2*count),
		"MAYFLY_STORE_DIR="+filepath.Join(scratch, "kernels"))
	defer s.stop()
	s.flood(200) // The memory that running takes is not the kernels'.
	before := privateMiB(s.process.Pid())

	kernels := make([]*kernel, count)
	took := timeOnce(func() {
		concurrently(4, count, func(_, i int) {
			kernels[i] = s.startKernel(fmt.Sprint("user-", i%users))
			same(kernels[i].run(fmt.Sprintf("x = %d; x", i)), strconv.Itoa(i))
		})
	})
	after := privateMiB(s.process.Pid())
	for i := 0; i < count; i += count / users {
		same(kernels[i].run("x"), strconv.Itoa(i))
	}
	for _, k := range kernels {
		check(k.socket.CloseNow())
	}
	paragraph("%d kernels, each with a variable and an open websocket, were made in %.0f s. "+
		"The server grew from %.0f to %.0f MiB: %.0f KiB for each.",
		count, took.Seconds(), before, after, (after-before)*1024/count)
}

// A kernel is a client's end of one, on either kind of server.
type kernel struct {
	server *server
	url    string
	socket *websocket.Conn
	sent   int
}

func (s *server) startKernel(user string) *kernel {
	body := fmt.Sprintf(`{"name": "python3", "env": {"KERNEL_USERNAME": %q}}`, user)
	kernels := s.url + "/api/kernels"
	response := s.send(must(http.NewRequestWithContext(ctx, http.MethodPost, kernels, strings.NewReader(body))))
	defer response.Body.Close()
	reply := must(io.ReadAll(response.Body))
	same(response.Status, "201 Created")
	var made struct {
		ID string `json:"id"`
	}
	check(json.Unmarshal(reply, &made))

	k := &kernel{server: s, url: kernels + "/" + made.ID}
	channels := k.url + "/channels?session_id=1&token=" + s.key
	socket, _, err := websocket.Dial(ctx, channels, nil) //nolint:bodyclose // Dial closes it
	check(err)
	k.socket = socket
	return k
}

// run returns the text of the cell's value, once the kernel has both replied and said that it is idle.
func (k *kernel) run(code string) (value string) {
	k.sent++
	id := strconv.Itoa(k.sent)
	header := map[string]string{"msg_id": id, "msg_type": "execute_request", "session": "1", "version": "5.3"}
	request := map[string]any{
		"header":        header,
		"parent_header": struct{}{},
		"metadata":      struct{}{},
		"content":       map[string]any{"code": code, "silent": false},
		"channel":       "shell",
	}
	check(k.socket.Write(ctx, websocket.MessageText, must(json.Marshal(request))))

	for awaited := 2; awaited > 0; {
		m := k.receive()
		if m.Parent.ID != id {
			continue
		}
		value += m.Content.Data["text/plain"] + m.Content.Error
		if m.Kind == "execute_reply" || m.Content.State == "idle" {
			awaited--
		}
	}
	return value
}

type kernelMessage struct {
	Kind   string `json:"msg_type"`
	Parent struct {
		ID string `json:"msg_id"`
	} `json:"parent_header"`
	Content struct {
		Data  map[string]string `json:"data"`
		State string            `json:"execution_state"`
		Error string            `json:"evalue"`
	} `json:"content"`
}

func (k *kernel) receive() (m kernelMessage) {
	_, data, err := k.socket.Read(ctx)
	check(err)
	check(json.Unmarshal(data, &m))
	return m
}

func (k *kernel) delete() {
	check(k.socket.CloseNow())
	response := k.server.send(must(http.NewRequestWithContext(ctx, http.MethodDelete, k.url, nil)))
	check(response.Body.Close())
}
