package api

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
)

// A difyRequest also has enable_network, which Dify always sets and nothing here grants.
type difyRequest struct {
	Language string `json:"language"`
	Code     string `json:"code"`
	Preload  string `json:"preload"`
}

type difyReply struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data"`
}

type difyOutput struct {
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	Error    string `json:"error"`
	ExitCode int    `json:"exit_code"`
}

func (x *exchange) decodeDify() (d difyRequest, err error) {
	body, err := x.body()
	if err != nil {
		return d, err
	}
	kind, _, _ := mime.ParseMediaType(x.request.Header.Get("Content-Type"))
	if kind != "multipart/form-data" && kind != "application/x-www-form-urlencoded" || bytes.HasPrefix(body, []byte("{")) {
		if err = x.checkShape(body); err == nil {
			err = decodeForeign(body, &d)
		}
		return d, err
	}
	form, size := x.request.Clone(x.ctx), int64(len(body))
	form.Body = http.MaxBytesReader(nil, io.NopCloser(bytes.NewReader(body)), size) // which lifts ParseForm's own limit
	if err = form.ParseForm(); err == nil && kind == "multipart/form-data" {
		err = form.ParseMultipartForm(size) // with room for all, none of it goes to disk
	}
	if err != nil {
		return d, refusal(http.StatusBadRequest, "the form is broken: %v", err)
	}
	return difyRequest{form.PostFormValue("language"), form.PostFormValue("code"), form.PostFormValue("preload")}, nil
}

func checkDifyLanguage(language string) error {
	if language != "python3" {
		return refusal(http.StatusBadRequest, `unsupported language %.40q: mayfly runs only "python3", so write this node in Python`, language)
	}
	return nil
}

func (s *server) difyRun(x *exchange) error {
	asked, err := x.decodeDify()
	if err != nil {
		return err
	} else if err := checkDifyLanguage(asked.Language); err != nil {
		return err
	} else if asked.Code == "" {
		return refusal(http.StatusBadRequest, `"code" is missing`)
	} else if strings.TrimSpace(asked.Preload) != "" {
		asked.Code = asked.Preload + "\n" + asked.Code
	}
	result, err := s.execute(x, mayfly.Request{Code: asked.Code, User: x.key.User})
	if err != nil {
		return err
	}
	out, detail := difyOutput{Stdout: result.Stdout, Stderr: stderrOf(result), ExitCode: exitCode(result)}, ""
	if result.Status == mayfly.StatusTimeout {
		out.ExitCode, detail = -1, "error: timeout\n"
	} else if out.ExitCode == 0 && slices.Contains(result.Truncated, "stdout") {
		// Dify reads a node's result from stdout, and would take what is left for the whole.
		out.ExitCode, detail = -1, "error: the output is over its limit (limits.output)\n"
	}
	if out.ExitCode != 0 {
		out.Error = fmt.Sprintf("process exited with code %d\n%s%s", out.ExitCode, detail, out.Stderr)
	}
	return x.reply(http.StatusOK, difyReply{Message: "success", Data: out})
}

func (s *server) difyDependencies(x *exchange) error {
	if err := checkDifyLanguage(x.request.URL.Query().Get("language")); err != nil {
		return err
	}
	var names []string
	for _, offer := range s.offers(x.ctx) {
		names = append(names, offer.Packages...)
	}
	slices.Sort(names)
	dependencies := []map[string]string{}
	for _, name := range slices.Compact(names) {
		dependencies = append(dependencies, map[string]string{"name": name, "version": ""}) // an engine tells no versions
	}
	return x.reply(http.StatusOK, difyReply{Message: "success", Data: map[string]any{"dependencies": dependencies}})
}

func difyRefuse(x *exchange, p *problem) {
	status := p.status
	if p.overload() {
		status = http.StatusServiceUnavailable
	}
	_ = x.reply(status, difyReply{Code: -status, Message: p.Message})
}
