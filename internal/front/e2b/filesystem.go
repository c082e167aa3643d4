package e2b

import (
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// A fileCall has the arguments of all the procedures.
type fileCall struct {
	Path        string `json:"path"`
	Depth       int    `json:"depth"`
	Source      string `json:"source"`
	Destination string `json:"destination"`
}

type fileReply struct {
	Entry   *entry   `json:"entry,omitempty"`
	Entries []*entry `json:"entries,omitempty"`
}

type entry struct {
	Name         string    `json:"name"`
	Path         string    `json:"path"`
	Type         string    `json:"type"`
	Size         int64     `json:"size,string"`
	Mode         uint32    `json:"mode"`
	Permissions  string    `json:"permissions"`
	Owner        string    `json:"owner"`
	Group        string    `json:"group"`
	ModifiedTime time.Time `json:"modifiedTime"`
}

var fileProcedures = map[string]func(*web.Exchange, *sandbox, fileCall) (fileReply, error){
	"Stat":    stat,
	"ListDir": listFolder,
	"MakeDir": makeFolder,
	"Move":    move,
	"Remove":  remove,
}

func callFilesystem(x *web.Exchange, s *sandbox) error {
	method := x.Request.PathValue("method")
	procedure, known := fileProcedures[method]
	if !known {
		return notOffered(http.StatusNotImplemented, fmt.Sprintf("watching folders, or the procedure %.40q", method))
	}
	var call fileCall
	if err := decodeBody(x, &call); err != nil {
		return err
	}
	reply, err := procedure(x, s, call)
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, reply)
}

// entryOf makes up a mode and an owner, which a notebook does not keep.
func entryOf(file mayfly.NotebookFile) *entry {
	kind, mode := "FILE_TYPE_FILE", fs.FileMode(0o644)
	if file.IsFolder {
		kind, mode = "FILE_TYPE_DIRECTORY", fs.ModeDir|0o755
	}
	absolute := absolutePath(file.Name)
	return &entry{
		Name:         path.Base(absolute),
		Path:         absolute,
		Type:         kind,
		Size:         file.Size,
		Mode:         uint32(mode.Perm()),
		Permissions:  mode.String(),
		Owner:        "user",
		Group:        "user",
		ModifiedTime: file.Modified,
	}
}

// lookUp returns what is at a path, and all of the sandbox's files.
func lookUp(x *web.Exchange, s *sandbox, given string) (mayfly.NotebookFile, []mayfly.NotebookFile, error) {
	name, err := relativePath(given)
	if err != nil {
		return mayfly.NotebookFile{}, nil, err
	}
	all, err := s.files(x).List(x.Context())
	if err != nil || name == "" {
		return mayfly.NotebookFile{IsFolder: true, Modified: s.kernel.Created}, all, err
	}
	for _, file := range all {
		if file.Name == name {
			return file, all, nil
		}
	}
	return mayfly.NotebookFile{}, nil, fmt.Errorf("%.200q: %w", given, mayfly.ErrNoFile)
}

func stat(x *web.Exchange, s *sandbox, call fileCall) (fileReply, error) {
	file, _, err := lookUp(x, s, call.Path)
	return fileReply{Entry: entryOf(file)}, err
}

func listFolder(x *web.Exchange, s *sandbox, call fileCall) (fileReply, error) {
	folder, all, err := lookUp(x, s, call.Path)
	if err != nil {
		return fileReply{}, err
	}
	if !folder.IsFolder {
		return fileReply{}, web.Refusal(http.StatusBadRequest, "%.200q is a file, and not a folder", call.Path)
	}

	var reply fileReply
	for _, file := range all {
		rest, isInside := strings.CutPrefix(absolutePath(file.Name), absolutePath(folder.Name)+"/")
		if isInside && strings.Count(rest, "/") < max(call.Depth, 1) {
			reply.Entries = append(reply.Entries, entryOf(file))
		}
	}
	return reply, nil
}

func makeFolder(x *web.Exchange, s *sandbox, call fileCall) (fileReply, error) {
	name, err := relativePath(call.Path)
	if err != nil {
		return fileReply{}, err
	}
	if name == "" {
		return fileReply{}, fmt.Errorf("%s: %w", home, mayfly.ErrFileExists)
	}
	defer s.cleanUpIfGone(x)
	if err := s.files(x).MakeFolder(x.Context(), name); err != nil {
		return fileReply{}, err
	}
	return stat(x, s, call)
}

func move(x *web.Exchange, s *sandbox, call fileCall) (fileReply, error) {
	from, err := pathInHome(call.Source)
	if err != nil {
		return fileReply{}, err
	}
	to, err := pathInHome(call.Destination)
	if err != nil {
		return fileReply{}, err
	}
	defer s.cleanUpIfGone(x)
	if err := s.files(x).Move(x.Context(), from, to); err != nil {
		return fileReply{}, err
	}
	return stat(x, s, fileCall{Path: call.Destination})
}

func remove(x *web.Exchange, s *sandbox, call fileCall) (fileReply, error) {
	name, err := pathInHome(call.Path)
	if err != nil {
		return fileReply{}, err
	}
	defer s.cleanUpIfGone(x)
	return fileReply{}, s.files(x).Remove(x.Context(), name)
}
