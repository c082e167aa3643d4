package api

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// fusionTimeout is SandboxFusion's default, in seconds.
const fusionTimeout = 10

type fusionRequest struct {
	Code       *string            `json:"code"`
	Language   string             `json:"language"`
	RunTimeout float64            `json:"run_timeout"`
	MemoryMB   float64            `json:"memory_limit_MB"`
	Stdin      string             `json:"stdin"`
	Files      map[string]*string `json:"files"`
	FetchFiles []string           `json:"fetch_files"`
}

type fusionReply struct {
	Status        string            `json:"status"`
	Message       string            `json:"message"`
	CompileResult *fusionCommand    `json:"compile_result"`
	RunResult     fusionCommand     `json:"run_result"`
	Pod           *string           `json:"executor_pod_name"`
	Files         map[string][]byte `json:"files"`
}

type fusionCommand struct {
	Status     string  `json:"status"`
	Seconds    float64 `json:"execution_time"`
	ReturnCode *int    `json:"return_code"`
	Stdout     string  `json:"stdout"`
	Stderr     string  `json:"stderr"`
}

// decodeForeign ignores unknown fields, as the servers that we stand in for do.
func decodeForeign(body []byte, into any) error {
	err := json.Unmarshal(body, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return refusal(http.StatusBadRequest, "%.100q cannot be a JSON %.40s", cmp.Or(wrong.Field, "the request"), wrong.Value)
	} else if err != nil {
		return refusal(http.StatusBadRequest, "the request is not JSON: %v", err)
	}
	return nil
}

func fusionName(given string) string { return strings.TrimPrefix(path.Clean(given), "/mnt/data/") }

func (f fusionRequest) request() (r mayfly.Request, err error) {
	if f.Code == nil {
		return r, refusal(http.StatusBadRequest, `"code" is missing`)
	} else if f.Language != "python" {
		return r, refusal(http.StatusBadRequest, `the language %.40q is not served: mayfly runs only "python"`, f.Language)
	}
	const plenty = 1 << 30 // of seconds or megabytes: past any limit, and short of an overflow
	r = mayfly.Request{
		Code: *f.Code, Stdin: f.Stdin, Memory: int64(min(max(f.MemoryMB, 0), plenty) * (1 << 20)),
		Timeout: time.Duration(math.Ceil(min(cmp.Or(max(f.RunTimeout, 0), fusionTimeout), plenty) * float64(time.Second))),
	}
	for _, name := range slices.Sorted(maps.Keys(f.Files)) {
		if f.Files[name] == nil {
			continue
		}
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*f.Files[name], "=\r\n"))
		if err != nil {
			return r, refusal(http.StatusBadRequest, "the file %.100q has %v", name, err)
		}
		r.Files = append(r.Files, mayfly.File{Name: fusionName(name), Data: data})
	}
	return r, nil
}

func (s *server) fusionRun(x *exchange) error {
	var asked fusionRequest
	if body, err := x.jsonBody(); err != nil {
		return err
	} else if err := decodeForeign(body, &asked); err != nil {
		return err
	}
	request, err := asked.request()
	if err != nil {
		return err
	}
	request.User = x.key.User
	result, err := s.execute(x, request)
	if err != nil {
		return err
	}
	reply := fusionReply{Status: "Failed", Files: fetch(asked.FetchFiles, request, result), RunResult: fusionCommand{
		Status: "Finished", Seconds: result.Usage.WallMS / 1000, ReturnCode: new(exitCode(result)), Stdout: result.Stdout, Stderr: stderrOf(result),
	}}
	switch run := &reply.RunResult; result.Status {
	case mayfly.StatusSuccess:
		reply.Status = "Success"
	case mayfly.StatusTimeout:
		run.Status, run.ReturnCode, run.Stderr, reply.Message = "TimeLimitExceeded", nil, result.Stderr, result.Error.Message
	case mayfly.StatusUnavailable:
		reply.Status, run.Status, run.ReturnCode, reply.Message = "SandboxError", "Error", nil, result.Error.Message
	}
	if reply.Message == "" && len(result.Truncated) > 0 {
		reply.Message = "cut at its limit: " + strings.Join(result.Truncated, ", ")
	}
	return x.reply(http.StatusOK, reply)
}

// fetch gives each file once, since a thousand spellings of one name would be a
// thousand copies in the reply.
func fetch(names []string, request mayfly.Request, result *mayfly.Result) map[string][]byte {
	left, fetched := map[string][]byte{}, map[string][]byte{}
	for _, file := range request.Files {
		left[file.Name] = file.Data
	}
	for _, file := range result.Files {
		left[file.Name] = file.Data
	}
	for _, name := range names {
		if data, ok := left[fusionName(name)]; ok {
			fetched[name] = append([]byte{}, data...) // nil would be null
			delete(left, fusionName(name))
		}
	}
	return fetched
}

func exitCode(result *mayfly.Result) int {
	if result.Error != nil {
		return cmp.Or(result.ExitCode, 1)
	}
	return 0
}

// stderrOf is what a Python process would have left on stderr, or else why there was none.
func stderrOf(result *mayfly.Result) string {
	e, text := result.Error, result.Stderr
	if e == nil || e.Type == "SystemExit" && e.Traceback == "" {
		return text
	}
	add := func(lines string) {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		text += strings.TrimSuffix(lines, "\n") + "\n"
	}
	if e.Traceback != "" {
		add(e.Traceback)
	}
	if e.Traceback == "" || result.Status != mayfly.StatusFailed {
		add(e.Type + ": " + e.Message)
	}
	return text
}

func fusionRefuse(x *exchange, p *problem) {
	switch {
	case p.overload(): // the only status that verl retries
		_ = x.reply(http.StatusGatewayTimeout, failure{*p})
	case p.status == http.StatusInternalServerError:
		_ = x.reply(http.StatusOK, fusionReply{Status: "SandboxError", Message: p.Message, RunResult: fusionCommand{Status: "Error"}, Files: map[string][]byte{}})
	default:
		_ = x.reply(p.status, failure{*p})
	}
}
