package sandboxfusion

import (
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/dropin"
)

type runReply struct {
	Status        string            `json:"status"`
	Message       string            `json:"message"`
	CompileResult *commandResult    `json:"compile_result"` // always null, as it is for Python in SandboxFusion
	RunResult     commandResult     `json:"run_result"`
	Pod           *string           `json:"executor_pod_name"` // always null
	Files         map[string][]byte `json:"files"`
}

type commandResult struct {
	Status     string  `json:"status"`
	Seconds    float64 `json:"execution_time"`
	ReturnCode *int    `json:"return_code"`
	Stdout     string  `json:"stdout"`
	Stderr     string  `json:"stderr"`
}

// replyFor returns the reply, without its files.
func replyFor(result *mayfly.Result) runReply {
	reply := runReply{
		Status: "Failed",
		RunResult: commandResult{
			Status:     "Finished",
			Seconds:    result.Usage.WallMS / 1000,
			ReturnCode: new(dropin.ExitCode(result)),
			Stdout:     result.Stdout,
			Stderr:     dropin.Stderr(result),
		},
	}
	switch result.Status {
	case mayfly.StatusSuccess:
		reply.Status = "Success"
	case mayfly.StatusTimeout:
		reply.Message = result.Error.Message
		reply.RunResult.Status = "TimeLimitExceeded"
		reply.RunResult.ReturnCode = nil
		reply.RunResult.Stderr = result.Stderr
	case mayfly.StatusUnavailable:
		reply.Status = "SandboxError"
		reply.Message = result.Error.Message
		reply.RunResult.Status = "Error"
		reply.RunResult.ReturnCode = nil
	}
	if reply.Message == "" && len(result.Truncated) > 0 {
		reply.Message = "cut at its limit: " + strings.Join(result.Truncated, ", ")
	}
	return reply
}

// fetch returns the named files as the run left them. It gives each file once, since a thousand spellings of one name
// would otherwise be a thousand copies in the reply.
func fetch(names []string, inputs []mayfly.File, written []mayfly.ResultFile) map[string][]byte {
	available := map[string][]byte{}
	for _, file := range inputs {
		available[file.Name] = file.Data
	}
	for _, file := range written {
		available[file.Name] = file.Data
	}

	fetched := map[string][]byte{}
	for _, name := range names {
		data, ok := available[relativeName(name)]
		if !ok {
			continue
		}
		if data == nil {
			data = []byte{} // an empty file must not be null
		}
		fetched[name] = data
		delete(available, relativeName(name))
	}
	return fetched
}
