package sandboxfusion

import (
	"encoding/base64"
	"maps"
	"math"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	// defaultTimeout is SandboxFusion's own.
	defaultTimeout = 10 * time.Second

	// verlAllowance is what verl adds to a request's two time limits, to get how long it waits for the reply.
	verlAllowance = 10 * time.Second

	// replyMargin is the part of that which is kept for starting the code and sending the reply.
	replyMargin = 3 * time.Second

	// largestNumber of seconds or megabytes is past any limit, and short of an overflow.
	largestNumber = 1 << 30
)

type runRequest struct {
	Code           *string            `json:"code"`
	Language       string             `json:"language"`
	RunTimeout     float64            `json:"run_timeout"` // in seconds
	CompileTimeout float64            `json:"compile_timeout"`
	MemoryMB       float64            `json:"memory_limit_MB"`
	Stdin          string             `json:"stdin"`
	Files          map[string]*string `json:"files"` // in base64
	FetchFiles     []string           `json:"fetch_files"`
}

func (r runRequest) translate() (mayfly.Request, error) {
	if r.Code == nil {
		return mayfly.Request{}, web.Refusal(http.StatusBadRequest, `"code" is missing`)
	}
	if r.Language != "python" {
		const format = `the language %.40q is not served: mayfly runs only "python"`
		return mayfly.Request{}, web.Refusal(http.StatusBadRequest, format, r.Language)
	}
	files, err := decodeFiles(r.Files)
	if err != nil {
		return mayfly.Request{}, err
	}

	// Clients send -1 for no limit of their own.
	megabytes := min(max(r.MemoryMB, 0), largestNumber)
	return mayfly.Request{
		Code:    *r.Code,
		Script:  true,
		Stdin:   r.Stdin,
		Files:   files,
		Memory:  int64(megabytes * (1 << 20)),
		Timeout: timeout(r.RunTimeout),
	}, nil
}

// longestWait is how long the request may wait for workers. A run that starts by then can use all of its time limit,
// and still be answered before verl gives up. That matters because verl tries again after a refusal, but counts a late
// reply as a failure of the code.
func (r runRequest) longestWait() time.Duration {
	return timeout(r.CompileTimeout) + verlAllowance - replyMargin
}

func timeout(seconds float64) time.Duration {
	if seconds <= 0 {
		return defaultTimeout
	}
	return time.Duration(math.Ceil(min(seconds, largestNumber) * float64(time.Second)))
}

func decodeFiles(encoded map[string]*string) ([]mayfly.File, error) {
	var files []mayfly.File
	for _, name := range slices.Sorted(maps.Keys(encoded)) {
		text := encoded[name]
		if text == nil {
			continue
		}
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*text, "=\r\n"))
		if err != nil {
			return nil, web.Refusal(http.StatusBadRequest, "the file %.100q has %v", name, err)
		}
		files = append(files, mayfly.File{Name: relativeName(name), Data: data})
	}
	return files, nil
}

// relativeName returns a file's name within the working folder.
func relativeName(given string) string {
	return strings.TrimPrefix(path.Clean(given), "/mnt/data/")
}
