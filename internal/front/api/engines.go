package api

import (
	"net/http"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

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

func listEngines(x *web.Exchange) error {
	return x.Reply(http.StatusOK, engineList{
		Engines: x.Site.Engines(x.Context()),
		Limits:  limitsOf(x.Config()),
	})
}

func limitsOf(config mayfly.Config) limits {
	l := config.Limits
	return limits{
		TimeoutMS:    l.Timeout.Milliseconds(),
		MemoryBytes:  l.Memory,
		Processes:    l.Processes,
		WrittenBytes: l.WrittenBytes,
		WrittenFiles: l.WrittenFiles,
		OutputBytes:  l.Output,
		ValueBytes:   l.Value,
		Displays:     l.Displays,
		DisplayBytes: l.DisplayBytes,
		CodeBytes:    l.Code,
		StdinBytes:   l.Stdin,
		InputBytes:   l.InputBytes,
		InputFiles:   l.InputFiles,
		RequestBytes: config.Serve.RequestBytes,
	}
}
