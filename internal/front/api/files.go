package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path"
	"strconv"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/admission"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
)

type fileList struct {
	Files []uploads.Upload `json:"files"`
}

// owner is the user whose files a request means. A query that cannot be read is
// refused: skipping a part of it could turn an end user into the key's own.
func (x *exchange) owner() (string, error) {
	query, err := url.ParseQuery(x.request.URL.RawQuery)
	if err != nil {
		return "", refusal(http.StatusBadRequest, "the query is broken: %v", err)
	}
	for name, values := range query {
		if len(values) > 1 {
			return "", refusal(http.StatusBadRequest, "the query has %.40q more than once", name)
		}
	}
	return x.user(query.Get("user"))
}

func (s *server) upload(x *exchange) error {
	user, err := x.owner()
	if err != nil {
		return err
	}
	name, size, content := x.request.URL.Query().Get("name"), x.request.ContentLength, io.Reader(x)
	if kind, parameters, _ := mime.ParseMediaType(x.request.Header.Get("Content-Type")); kind == "multipart/form-data" {
		form := multipart.NewReader(x, parameters["boundary"])
		part, err := form.NextPart()
		if err != nil || part.FormName() != "file" {
			return errForm
		}
		name, size, content = cmp.Or(name, part.FileName()), -1, onlyPart{form, part, x}
	}
	if name == "" {
		return refusal(http.StatusBadRequest, "the file has no name: add ?name=sales.csv")
	}
	upload, err := s.intake.Add(x.ctx, x.account(user), user, name, size, content)
	if err != nil {
		return err
	}
	return x.reply(http.StatusCreated, upload)
}

var errForm = refusal(http.StatusBadRequest, `a form must be whole, and have one part, named "file": give "name" and "user" in the query`)

// An onlyPart ends well only if its form ends with it.
type onlyPart struct {
	form *multipart.Reader
	part *multipart.Part
	rest io.Reader
}

func (o onlyPart) Read(p []byte) (int, error) {
	n, err := o.part.Read(p)
	if _, ours := errors.AsType[*problem](err); err == nil || ours {
		return n, err
	} else if errors.Is(err, io.EOF) {
		if _, err := o.form.NextPart(); err == io.EOF { // a form that is cut short wraps it
			_, _ = io.CopyN(io.Discard, o.rest, piece) // so that the connection can be used again
			return n, io.EOF
		}
	}
	return n, errForm
}

func (s *server) listFiles(x *exchange) error {
	user, err := x.owner()
	if err != nil {
		return err
	}
	files, err := uploads.List(x.ctx, s.Store, user)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, fileList{files})
}

func (s *server) getFile(x *exchange) error {
	user, err := x.owner()
	if err != nil {
		return err
	}
	upload, err := uploads.Stat(x.ctx, s.Store, user, x.request.PathValue("id"))
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, upload)
}

func (s *server) download(x *exchange) error {
	user, err := x.owner()
	if err != nil {
		return err
	}
	upload, location, err := uploads.Find(x.ctx, s.Store, user, x.request.PathValue("id"))
	if err != nil {
		return err
	}
	content, err := os.Open(location)
	if err != nil {
		return err
	}
	defer content.Close()
	x.Header().Set("Content-Type", string(anyBytes))
	x.Header().Set("Content-Length", strconv.FormatInt(upload.Size, 10))
	x.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(upload.Name)}))
	x.WriteHeader(http.StatusOK)
	_, err = io.Copy(x, content)
	return err
}

func (s *server) describeFile(x *exchange) error {
	user, err := x.owner()
	if err != nil {
		return err
	}
	request := mayfly.DescribeRequest{File: mayfly.File{ID: x.request.PathValue("id")}, User: user}
	if options := x.request.URL.Query().Get("options"); options != "" && json.Unmarshal([]byte(options), &request.Options) != nil {
		return refusal(http.StatusBadRequest, `"options" must be a JSON object, such as {"delimiter": ";"}`)
	}
	description, err := admission.Do(x.ctx, s.Lanes, x.claim(user, 0), func(slot mayfly.Slot) (*mayfly.Description, error) {
		request.Slot = slot
		return s.Sandbox.Describe(x.ctx, request)
	})
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, description)
}

func (s *server) deleteFile(x *exchange) error {
	user, err := x.owner()
	if err != nil {
		return err
	} else if err := uploads.Delete(x.ctx, s.Store, user, x.request.PathValue("id")); err != nil {
		return err
	}
	x.WriteHeader(http.StatusNoContent)
	return nil
}
