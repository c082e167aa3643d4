package api

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"

	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// maxEpilogue is how much may follow a form's last boundary for its connection to be used again.
const maxEpilogue = 64 << 10

var errForm = web.Refusal(http.StatusBadRequest,
	`a form must be whole, and have one part, named "file": give "name" and "user" in the query`)

// A formFile reads the only part of a multipart form. It ends without an error only if the form ends with it, so that
// a form that was cut short is never stored as a whole file.
type formFile struct {
	body io.Reader
	form *multipart.Reader
	part *multipart.Part
}

func openForm(body io.Reader, boundary string) (*formFile, error) {
	form := multipart.NewReader(body, boundary)
	part, err := form.NextPart()
	if err != nil || part.FormName() != "file" {
		return nil, errForm
	}
	return &formFile{body: body, form: form, part: part}, nil
}

func (f *formFile) Read(p []byte) (int, error) {
	n, err := f.part.Read(p)
	if err == nil {
		return n, nil
	}
	if _, fromBody := errors.AsType[*web.Problem](err); fromBody {
		return n, err
	}
	if !errors.Is(err, io.EOF) {
		return n, errForm
	}

	// Only a whole form ends in io.EOF itself. One that is cut short wraps it.
	if _, err := f.form.NextPart(); err != io.EOF {
		return n, errForm
	}
	_, _ = io.CopyN(io.Discard, f.body, maxEpilogue)
	return n, io.EOF
}
