package api

import (
	"context"
	"net/http"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/front/admission"
)

// decode reads a request of our own API, and settles who it is for.
func (x *exchange) decode() (request mayfly.Request, err error) {
	body, err := x.jsonBody()
	if err != nil {
		return request, err
	} else if err := request.UnmarshalJSON(body); err != nil {
		return request, err
	}
	request.User, err = x.user(request.User)
	return request, err
}

func (x *exchange) claim(user string, memory int64) admission.Claim {
	return admission.Claim{Account: x.account(user), User: user, Memory: memory}
}

// execute runs a request when its turn comes.
func (s *server) execute(x *exchange, request mayfly.Request) (*mayfly.Result, error) {
	return admission.Do(x.ctx, s.Lanes, x.claim(request.User, request.Memory), func(slot mayfly.Slot) (*mayfly.Result, error) {
		request.Slot = slot
		return s.Sandbox.Run(x.ctx, request)
	})
}

func (s *server) run(x *exchange) error {
	request, err := x.decode()
	if err != nil {
		return err
	} else if wantsStream(x.request) {
		return s.stream(x, request)
	}
	result, err := s.execute(x, request)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, result)
}

func (s *server) explain(x *exchange) error {
	request, err := x.decode()
	if err != nil {
		return err
	}
	explanation, err := admission.Do(x.ctx, s.Lanes, x.claim(request.User, request.Memory), func(slot mayfly.Slot) (*mayfly.Explanation, error) {
		request.Slot = slot
		return s.Sandbox.Explain(x.ctx, request)
	})
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, explanation)
}

type engineList struct {
	Engines []engines.Info `json:"engines"`
	Limits  limits         `json:"limits"`
}

type limits struct {
	TimeoutMS    int64 `json:"timeout_ms"`
	MemoryBytes  int64 `json:"memory_bytes"`
	Processes    int   `json:"processes"`
	WrittenBytes int64 `json:"written_bytes"`
	WrittenFiles int   `json:"written_files"`
	OutputBytes  int64 `json:"output_bytes"`
	ValueBytes   int64 `json:"value_bytes"`
	Displays     int   `json:"displays"`
	DisplayBytes int64 `json:"display_bytes"`
	CodeBytes    int64 `json:"code_bytes"`
	StdinBytes   int64 `json:"stdin_bytes"`
	InputBytes   int64 `json:"input_bytes"`
	InputFiles   int   `json:"input_files"`
	RequestBytes int64 `json:"request_bytes"`
}

// offers leaves out an engine on which no code may run.
func (s *server) offers(ctx context.Context) []engines.Info {
	offers := []engines.Info{}
	for _, offer := range s.Sandbox.Engines(ctx) {
		if offer.Name != s.Config.Router.Forbid {
			offers = append(offers, offer)
		}
	}
	return offers
}

func (s *server) engines(x *exchange) error {
	l := s.Config.Limits
	return x.reply(http.StatusOK, engineList{s.offers(x.ctx), limits{
		TimeoutMS: l.Timeout.Milliseconds(), MemoryBytes: l.Memory, Processes: l.Processes, WrittenBytes: l.WrittenBytes,
		WrittenFiles: l.WrittenFiles, OutputBytes: l.Output, ValueBytes: l.Value, Displays: l.Displays, DisplayBytes: l.DisplayBytes,
		CodeBytes: l.Code, StdinBytes: l.Stdin, InputBytes: l.InputBytes, InputFiles: l.InputFiles, RequestBytes: s.Config.Serve.RequestBytes,
	}})
}
