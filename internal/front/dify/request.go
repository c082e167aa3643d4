package dify

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/dropin"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	multipartForm = "multipart/form-data"
	encodedForm   = "application/x-www-form-urlencoded"
)

// A runRequest also has enable_network, which Dify always sets and nothing here grants.
type runRequest struct {
	Language string `json:"language"`
	Code     string `json:"code"`
	Preload  string `json:"preload"`
}

// decodeRequest takes JSON or a form, as dify-sandbox does.
func decodeRequest(x *web.Exchange) (runRequest, error) {
	body, err := x.Body()
	if err != nil {
		return runRequest{}, err
	}

	// curl calls whatever it sends a form, unless it is told otherwise.
	looksLikeJSON := bytes.HasPrefix(body, []byte("{"))
	kind, _, _ := mime.ParseMediaType(x.Request.Header.Get("Content-Type"))
	if (kind == multipartForm || kind == encodedForm) && !looksLikeJSON {
		return decodeForm(x.Request, kind, body)
	}

	if err := x.CheckShape(body); err != nil {
		return runRequest{}, err
	}
	var asked runRequest
	err = dropin.Decode(body, &asked)
	return asked, err
}

func decodeForm(request *http.Request, kind string, body []byte) (runRequest, error) {
	size := int64(len(body))
	form := request.Clone(request.Context())

	// ParseForm applies a small limit of its own to any other kind of reader.
	form.Body = http.MaxBytesReader(nil, io.NopCloser(bytes.NewReader(body)), size)
	err := form.ParseForm()
	if err == nil && kind == multipartForm {
		err = form.ParseMultipartForm(size) // with memory for all of it, none goes to disk
	}
	if err != nil {
		return runRequest{}, web.Refusal(http.StatusBadRequest, "the form is broken: %v", err)
	}
	return runRequest{
		Language: form.PostFormValue("language"),
		Code:     form.PostFormValue("code"),
		Preload:  form.PostFormValue("preload"),
	}, nil
}

func (r runRequest) translate() (mayfly.Request, error) {
	if err := checkLanguage(r.Language); err != nil {
		return mayfly.Request{}, err
	}
	if r.Code == "" {
		return mayfly.Request{}, web.Refusal(http.StatusBadRequest, `"code" is missing`)
	}
	code := r.Code
	if strings.TrimSpace(r.Preload) != "" {
		code = r.Preload + "\n" + code
	}
	return mayfly.Request{Code: code, Script: true}, nil
}

func checkLanguage(language string) error {
	if language == "python3" {
		return nil
	}
	const format = `unsupported language %.40q: mayfly runs only "python3", so write this node in Python`
	return web.Refusal(http.StatusBadRequest, format, language)
}
