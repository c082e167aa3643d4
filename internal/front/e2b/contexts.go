package e2b

// The JavaScript SDK shows the message of a 404 from these routes and /execute, but of no other 4xx. So what a
// sandbox does not have, such as a language, is a 404.

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// folderName is the name in a context's metadata of the folder in which its code starts.
const folderName = "folder"

var errNoContext = web.Refusal(http.StatusNotFound, "the sandbox has no such context")

type contextDetails struct {
	ID       string `json:"id"`
	Language string `json:"language"`
	CWD      string `json:"cwd"`
}

func describeContext(kernel *mayfly.Kernel) contextDetails {
	return contextDetails{ID: kernel.ID, Language: "python", CWD: absolutePath(kernel.Metadata[folderName])}
}

func checkLanguage(language string) error {
	if language == "" || strings.EqualFold(language, "python") {
		return nil
	}
	return notOffered(http.StatusNotFound, fmt.Sprintf("the language %.40q, or any but Python", language))
}

func (s *sandbox) addContext(x *web.Exchange, folder string) (*mayfly.Kernel, error) {
	return x.Site.Sandbox.CreateKernel(x.Context(), mayfly.Kernel{
		Kind:     contextKind,
		User:     s.kernel.User,
		Parent:   s.kernel.ID,
		Metadata: map[string]string{folderName: folder},
	})
}

// findContext finds only the sandbox's own, since a token is good for one sandbox.
func (s *sandbox) findContext(x *web.Exchange, id string) (*mayfly.Kernel, error) {
	kernel, err := x.Site.Sandbox.FindKernel(x.Context(), id)
	if err != nil {
		return nil, ifNoKernel(err, errNoContext)
	}
	if kernel.Parent != s.kernel.ID {
		return nil, errNoContext
	}
	return kernel, nil
}

func createContext(x *web.Exchange, s *sandbox) error {
	var asked contextDetails
	if err := decodeBody(x, &asked); err != nil {
		return err
	}
	if err := checkLanguage(asked.Language); err != nil {
		return err
	}
	folder, err := relativePath(asked.CWD)
	if err != nil {
		return web.Refusal(http.StatusNotFound, "%v", err)
	}
	if folder != "" {
		defer s.cleanUpIfGone(x)
		err := s.files(x).MakeFolder(x.Context(), folder)
		if err != nil && !errors.Is(err, mayfly.ErrFileExists) {
			return err
		}
	}

	kernel, err := s.addContext(x, folder)
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, describeContext(kernel))
}

func listContexts(x *web.Exchange, s *sandbox) error {
	kernels, err := x.Site.Sandbox.Kernels(x.Context(), s.kernel.User, contextKind)
	if err != nil {
		return err
	}
	own := []contextDetails{}
	for _, kernel := range kernels {
		if kernel.Parent == s.kernel.ID {
			own = append(own, describeContext(&kernel))
		}
	}
	return x.Reply(http.StatusOK, own)
}

func restartContext(x *web.Exchange, s *sandbox) error {
	kernel, err := s.findContext(x, x.Request.PathValue("id"))
	if err != nil {
		return err
	}
	if _, err := x.Site.Sandbox.RestartKernel(x.Context(), kernel.ID); err != nil {
		return ifNoKernel(err, errNoContext)
	}
	return replyEmpty(x)
}

// removeContext only empties the default context, since a sandbox always has one.
func removeContext(x *web.Exchange, s *sandbox) error {
	kernel, err := s.findContext(x, x.Request.PathValue("id"))
	if err != nil {
		return err
	}
	if kernel.ID == s.DefaultContext {
		return restartContext(x, s)
	}
	if err := x.Site.Sandbox.DeleteKernel(x.Context(), kernel.ID); err != nil {
		return ifNoKernel(err, errNoContext)
	}
	return replyEmpty(x)
}
