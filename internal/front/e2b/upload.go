package e2b

import (
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/front/web"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// partOverhead is more than the boundary and the headers of a form's part need.
const partOverhead = 4 << 10

// An upload reads as the contents of a request's files, one after another. It ends without an error only if the
// request was whole.
type upload struct {
	parts []part // so far

	current   io.Reader         // nil between the parts of a form
	form      *multipart.Reader // nil if the body is one file's content
	givenPath string            // from the query; it names the first file
	maxParts  int
}

type part struct {
	name string
	size int64
}

func openUpload(x *web.Exchange) (*upload, error) {
	given, err := queryPath(x)
	if err != nil {
		return nil, err
	}
	body, err := decodedBody(x)
	if err != nil {
		return nil, err
	}

	u := &upload{givenPath: given, maxParts: x.Site.Config.Limits.InputFiles}
	kind, parameters, _ := mime.ParseMediaType(x.Request.Header.Get("Content-Type"))
	if kind == "multipart/form-data" {
		u.form = multipart.NewReader(body, parameters["boundary"])
		return u, nil
	}
	return u, u.begin(given, body)
}

// decodedBody bounds the body both as it is sent and as it unpacks, since not all of either need be a file's content.
func decodedBody(x *web.Exchange) (io.Reader, error) {
	limits := x.Site.Config.Limits
	tooLarge := web.Refusal(http.StatusRequestEntityTooLarge,
		"the files are over the limit of %s (limits.input_bytes)", settings.Size(limits.InputBytes))
	most := limits.InputBytes + int64(limits.InputFiles)*partOverhead
	if x.Request.ContentLength > most {
		return nil, tooLarge
	}

	sent := &boundedReader{source: x, bytesLeft: most, err: tooLarge}
	switch encoding := x.Request.Header.Get("Content-Encoding"); encoding {
	case "", "identity":
		return sent, nil
	case "gzip":
		unpacked, err := gzip.NewReader(sent)
		return &boundedReader{source: unpacked, bytesLeft: most, err: tooLarge}, brokenBody(err)
	default:
		return nil, web.Refusal(http.StatusBadRequest, "the body's encoding must be gzip or none, not %.40q", encoding)
	}
}

func (u *upload) begin(given string, content io.Reader) error {
	if len(u.parts) == u.maxParts {
		return web.Refusal(http.StatusBadRequest, "there are more than %d files (limits.input_files)", u.maxParts)
	}
	name, err := pathInHome(given)
	if err != nil {
		return err
	}
	// The sandbox would refuse such a name too, but only after all of the names had been held in memory.
	if len(name) > partOverhead {
		return web.Refusal(http.StatusBadRequest, "the path %.200q is too long", given)
	}
	u.parts = append(u.parts, part{name: strings.Clone(name)})
	u.current = content
	return nil
}

func (u *upload) Read(p []byte) (int, error) {
	for {
		if u.current == nil {
			if err := u.nextPart(); err != nil {
				return 0, err
			}
		}
		n, err := u.current.Read(p)
		u.parts[len(u.parts)-1].size += int64(n)
		if err != io.EOF { // An error that only wraps it is of a body that was cut short.
			return n, brokenBody(err)
		}
		u.current = nil
		if n > 0 {
			return n, nil
		}
	}
}

func (u *upload) nextPart() error {
	if u.form == nil {
		return io.EOF
	}
	next, err := u.form.NextRawPart()
	if err == io.EOF && len(u.parts) > 0 {
		u.form = nil
		return io.EOF
	}
	if err != nil {
		return brokenBody(err)
	}
	if next.FormName() != "file" {
		return web.Refusal(http.StatusBadRequest, `each part of the form must be named "file"`)
	}

	// The part's own FileName would cut off the folders.
	_, parameters, _ := mime.ParseMediaType(next.Header.Get("Content-Disposition"))
	given := cmp.Or(u.givenPath, formEscapes.Replace(parameters["filename"]))
	u.givenPath = ""
	return u.begin(given, next)
}

// formEscapes undoes what the HTML standard has a client do to a file's name.
var formEscapes = strings.NewReplacer("%22", `"`, "%0D", "\r", "%0A", "\n")

// brokenBody blames the client for an error in reading its body. It returns nil for nil.
func brokenBody(err error) error {
	if err == nil {
		return nil
	}
	if problem, ok := errors.AsType[*web.Problem](err); ok {
		return problem
	}
	return web.Refusal(http.StatusBadRequest, "the body is broken, or has no file: %.200v", err)
}

// A boundedReader fails with its own error once more than its bytes have been read.
type boundedReader struct {
	source    io.Reader
	bytesLeft int64
	err       error
}

func (r *boundedReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.bytesLeft -= int64(n)
	if r.bytesLeft < 0 {
		return 0, r.err
	}
	return n, err
}
