package mayfly_test

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

func TestEvictionSparesWhatIsStillNeeded(t *testing.T) {
	ctx := t.Context()
	sandbox := start(t, func(c *mayfly.Config) {
		c.Notebooks.Count = 3
		c.Notebooks.Evict = true
	})
	kernel, err := sandbox.CreateKernel(ctx, mayfly.Kernel{Kind: "test", User: mayfly.LocalUser})
	if err != nil {
		t.Fatal(err)
	}
	expect := func(want string) {
		t.Helper()
		notebooks, err := sandbox.Notebooks(ctx, "")
		var names []string
		for _, notebook := range notebooks {
			names = append(names, strings.Replace(notebook.Name, kernel.Notebook, "kernel", 1))
		}
		if got := strings.Join(names, " "); got != want || err != nil {
			t.Errorf("the user has %q, %v; want %q", got, err, want)
		}
	}
	for _, name := range []string{kernel.Notebook, "a", "b", "c"} {
		run(t, sandbox, mayfly.Request{Notebook: name, Code: "open('f', 'w').write('x')"}, mayfly.StatusSuccess)
	}
	expect("b c kernel")

	run(t, sandbox, mayfly.Request{Notebook: "denied", Code: "import ctypes"}, mayfly.StatusDenied)
	expect("b c kernel")

	borrower := mayfly.Request{Notebook: "d", Code: "open('f')", Workspace: mayfly.Workspace{SharedFiles: "b"}}
	run(t, sandbox, borrower, mayfly.StatusSuccess)
	expect("b d kernel")
}
