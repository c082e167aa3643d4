package mayfly_test

import (
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func textInput(name, text string) engines.Input {
	return engines.Input{Name: name, Size: int64(len(text)), Content: strings.NewReader(text)}
}

// expectFiles takes a list such as "a=text b/", which has each file's content.
func expectFiles(t *testing.T, files *mayfly.NotebookFiles, want string) {
	t.Helper()
	all, err := files.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, file := range all {
		if file.IsFolder {
			got = append(got, file.Name+"/")
			continue
		}
		content, err := files.Open(t.Context(), file.Name)
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(content)
		if err := errors.Join(err, content.Close()); err != nil {
			t.Fatal(err)
		}
		got = append(got, file.Name+"="+string(text))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the files are %q, want %q", got, want)
	}
}

func TestAWorkspaceInWasm(t *testing.T) { checkWorkspace(t, shared, mayfly.EngineWasm) }

func TestAWorkspaceInAContainer(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) { c.GVisor.Host = testenv.Docker(t) })
	checkWorkspace(t, sandbox, mayfly.EngineGVisor)
}

func checkWorkspace(t *testing.T, sandbox *mayfly.Sandbox, engine string) {
	files := sandbox.NotebookFiles("", t.Name()+" files")
	if err := files.Write(t.Context(), textInput("a.csv", "n\n7"), textInput("old/b", "")); err != nil {
		t.Fatal(err)
	}
	const code = `import mayfly, os
print(os.environ["CITY"], os.getcwd(), mayfly.read_csv("/home/user/a.csv")["n"][0], sorted(os.listdir("/home/user")))
open("/home/user/a.csv", "a").write("8")
open("made", "w").write("here")
os.remove("/home/user/old/b")
try:
    open("/home/other", "w")
except OSError:
    print("refused")`
	workspace := mayfly.Workspace{
		Env:         map[string]string{"CITY": "Tromsø"},
		Folder:      "new",
		Home:        true,
		SharedFiles: t.Name() + " files",
	}
	request := mayfly.Request{Code: code, Engine: engine, Notebook: t.Name(), Workspace: workspace}
	result := run(t, sandbox, request, mayfly.StatusSuccess)
	contains(t, result.Stdout, "Tromsø /mnt/data/new 7 ['a.csv', 'new', 'old']\nrefused\n")
	expectFiles(t, files, "a.csv=n\n78 new/ new/made=here old/")
	expectFiles(t, sandbox.NotebookFiles("", t.Name()), "")
}

func TestWasmHasNoHomeUnlessAsked(t *testing.T) {
	run(t, shared, mayfly.Request{Code: "import os; assert not os.path.lexists('/home/user')"}, mayfly.StatusSuccess)
}

func TestAStepKeepsWhatOthersDidToSharedFilesMeanwhile(t *testing.T) {
	files := shared.NotebookFiles("", "common")
	err := files.Write(t.Context(), textInput("d/gone", "1"), textInput("rewritten", "1"), textInput("untouched", "1"))
	if err != nil {
		t.Fatal(err)
	}

	const code = `import os, shutil
print(flush=True); open(0).read()
shutil.rmtree("d"); os.remove("rewritten")
open("mine", "w").write("3"); open("clash", "w").write("3")`
	stdin, resume := io.Pipe()
	meanwhile := sync.OnceFunc(func() {
		others := []engines.Input{textInput("d/new", "2"), textInput("rewritten", "2"), textInput("clash/a", "2")}
		resume.CloseWithError(errors.Join(files.Write(t.Context(), others...), files.Remove(t.Context(), "untouched")))
	})
	request := mayfly.Request{
		Code:        code,
		Notebook:    "one of several",
		Workspace:   mayfly.Workspace{SharedFiles: "common"},
		StdinReader: stdin,
		Stream:      func(mayfly.Event) { meanwhile() },
	}
	result := run(t, shared, request, mayfly.StatusSuccess)
	expectFiles(t, files, "clash/ clash/a=2 d/ d/new=2 mine=3 rewritten=2")
	if left := result.Notebook.LeftBehind; len(left) != 1 || left[0].Name != "clash" {
		t.Errorf("it left behind %v", left)
	}
}

func TestSharedFilesThatARunWroteAreStillDistrusted(t *testing.T) {
	step := func(notebook, code string, want mayfly.Status) {
		t.Helper()
		workspace := mayfly.Workspace{SharedFiles: "distrusted"}
		run(t, shared, mayfly.Request{Code: code, Notebook: notebook, Workspace: workspace}, want)
	}
	step("writer", "open('helper.py', 'w').write('import pty'); open('data', 'w').close()", mayfly.StatusSuccess)
	step("reader", "open('helper.py').read()", mayfly.StatusSuccess)
	step("reader", "import helper", mayfly.StatusDenied)

	err := shared.NotebookFiles("", "distrusted").Move(t.Context(), "data", "matplotlibrc")
	if !errors.Is(err, mayfly.ErrInvalidRequest) {
		t.Errorf("a written file became one that is loaded unread: %v", err)
	}
}

func TestARefusedChangeToANotebooksFilesChangesNothing(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) {
		c.Notebooks.Size = 1024
		c.Limits.InputFiles = 3
		c.Limits.Code = 4
	})
	ctx := t.Context()
	files := sandbox.NotebookFiles("ana", "n")
	if err := files.Write(ctx, textInput("d/a", "12345"), textInput("b", "")); err != nil {
		t.Fatal(err)
	}

	write := func(name, text string) error { return files.Write(ctx, textInput("c", ""), textInput(name, text)) }
	for want, err := range map[string]error{
		"notebooks.size":      write("b", strings.Repeat("x", 1025)),
		"limits.input_files":  write("fourth", ""),
		"relative path":       write("../a", ""),
		"is a folder":         write("d", ""),
		"is a file":           files.MakeFolder(ctx, "b/c"),
		"already exists":      files.Move(ctx, "b", "d"),
		"into itself":         files.Move(ctx, "d", "d/e"),
		"no such file":        files.Move(ctx, "nothing", "e"),
		"limits.code":         files.Move(ctx, "d/a", "a.py"),
		"is too long":         files.Move(ctx, "d", strings.Repeat("long/", 204)+"name"),
		"needs a notebook of": runError(t, sandbox, mayfly.Workspace{SharedFiles: "n"}),
		"cannot be the name":  runError(t, sandbox, mayfly.Workspace{Env: map[string]string{"A=B": ""}}),
		`no ".."`:             runError(t, sandbox, mayfly.Workspace{Folder: "../etc"}),
	} {
		if !errors.Is(err, mayfly.ErrInvalidRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	expectFiles(t, files, "b= d/ d/a=12345")
	expectFiles(t, sandbox.NotebookFiles("bo", "n"), "")
}

func runError(t *testing.T, sandbox *mayfly.Sandbox, workspace mayfly.Workspace) error {
	_, err := sandbox.Run(t.Context(), mayfly.Request{Workspace: workspace})
	return err
}
