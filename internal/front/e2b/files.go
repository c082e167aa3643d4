package e2b

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strconv"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// maxInMemory is the size past which an upload waits in the store for its turn, and not in memory.
const maxInMemory = 64 << 10

type writtenFile struct {
	Name string `json:"name"`
	Path string `json:"path"`
	Type string `json:"type"`
}

// queryPath returns the path in the query, or nothing if it has none.
func queryPath(x *web.Exchange) (string, error) {
	query, err := url.ParseQuery(x.Request.URL.RawQuery)
	if err != nil {
		return "", web.Refusal(http.StatusBadRequest, "the query is broken: %.200v", err)
	}
	return query.Get("path"), nil
}

func readFile(x *web.Exchange, s *sandbox) error {
	given, err := queryPath(x)
	if err != nil {
		return err
	}
	name, err := pathInHome(given)
	if err != nil {
		return err
	}
	content, err := s.files(x).Open(x.Context(), name)
	if err != nil {
		return err
	}
	defer content.Close()
	size, err := content.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}

	// The code chose the content, so no browser may take it for a page.
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)})
	x.Header().Set("Content-Type", "application/octet-stream")
	x.Header().Set("Content-Disposition", disposition)
	x.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	x.WriteHeader(http.StatusOK)
	_, err = io.Copy(x, content)
	return err
}

// writeFiles keeps all of a request's files or none. It reads them all first, so that a slow client does not hold up
// the sandbox's other work.
func writeFiles(x *web.Exchange, s *sandbox) error {
	body, err := openUpload(x)
	if err != nil {
		return err
	}
	content, discard, err := stage(x, s, body)
	if err != nil {
		return err
	}
	defer discard()

	inputs := make([]engines.Input, len(body.parts))
	written := make([]writtenFile, len(body.parts))
	var offset int64
	for i, part := range body.parts {
		section := io.NewSectionReader(content, offset, part.size)
		inputs[i] = engines.Input{Name: part.name, Size: part.size, Content: section}
		written[i] = writtenFile{Name: path.Base(part.name), Path: absolutePath(part.name), Type: "file"}
		offset += part.size
	}
	defer s.cleanUpIfGone(x)
	if err := s.files(x).Write(x.Context(), inputs...); err != nil {
		return err
	}
	return x.Reply(http.StatusOK, written)
}

// stage reads the body to its end. A large one becomes an upload of the user's until it is discarded, so the limits
// and the quota of uploads bound it as it arrives.
func stage(x *web.Exchange, s *sandbox, body io.Reader) (content io.ReaderAt, discard func(), err error) {
	start, err := io.ReadAll(io.LimitReader(body, maxInMemory))
	if err != nil || len(start) < maxInMemory {
		return bytes.NewReader(start), func() {}, err
	}

	state, user := x.Site.State, s.kernel.User
	upload, err := state.Upload(x.Context(), mayfly.UploadRequest{
		Name:    "e2b-" + s.kernel.ID,
		Content: io.MultiReader(bytes.NewReader(start), body),
		Size:    -1,
		User:    user,
		Account: x.Account(user),
	})
	if err != nil {
		return nil, nil, err
	}
	remove := func() {
		ctx, cancel := afterClient(x)
		defer cancel()
		_ = state.DeleteUpload(ctx, user, upload.ID) // if this fails, it expires
	}
	_, file, err := state.OpenUpload(x.Context(), user, upload.ID)
	if err != nil {
		remove()
		return nil, nil, err
	}
	discard = func() {
		_ = file.Close() // it was only read
		remove()
	}
	return seekingReader{file}, discard, nil
}

// A seekingReader is an [io.ReaderAt] for one goroutine at a time.
type seekingReader struct{ io.ReadSeeker }

func (r seekingReader) ReadAt(p []byte, offset int64) (int, error) {
	if _, err := r.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	return io.ReadFull(r, p)
}
