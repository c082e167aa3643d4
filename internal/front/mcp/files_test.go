package mcp

import (
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

func testEditsToAnInput(t *testing.T, sandbox *mayfly.Sandbox) {
	const read = "open('a.csv').read().split()"
	h := connect(t, sandbox, "test")
	h.write("a.csv", "city\nOslo\n")

	h.run("", "print('Rome', file=open('a.csv', 'a'))")
	h.run("['city', 'Oslo', 'Rome']", read)
	h.expect("Rome", "describe_file", `{"file": "a.csv"}`)
	h.run("", "print('Lima', file=open('a.csv', 'a'))")
	if given, kept := h.read("a.csv"), h.read("out/a.csv"); given != "city\nOslo\n" || kept != given+"Rome\nLima\n" {
		t.Errorf("the input is %q, and the result %q", given, kept)
	}

	h.run("", "import os; os.remove('a.csv')")
	h.run("FileNotFoundError", read)
	h.expect("the notebook has no file", "describe_file", `{"file": "a.csv"}`)

	// The user's own change wins, and so does starting afresh.
	h.write("a.csv", "city\nBern\n")
	h.run("['city', 'Bern']", read)
	h.run("", "print('Baku', file=open('a.csv', 'a'))")
	h.expect("Nothing is left", "reset_notebook", `{}`)
	h.run("['city', 'Bern']", read)
}

func testWrittenFiles(t *testing.T, sandbox *mayfly.Sandbox) {
	const write = `open('made.csv', 'w').write('city\nOslo\n')`
	h := connect(t, sandbox, "test")
	h.session.Files = Folder{} // with neither --dir nor --out, only the notebook has the file
	h.expect("nor any other", "describe_file", `{"file": "made.csv"}`)
	h.run("made.csv", write)
	h.expect("Oslo", "describe_file", `{"file": "/mnt/data/made.csv"}`)
	h.expect("10", "run_python", `{"code": "len(open('made.csv').read())", "files": ["made.csv"]}`)
	h.expect("the option sheet does not apply", "describe_file", `{"file": "made.csv", "sheet": "a"}`)
	h.expect(`There are: "made.csv"`, "describe_file", `{"file": "other.csv"}`)

	h = connect(t, sandbox, "test")
	h.session.Notebook = "" // only --out has the file
	h.run("made.csv", write)
	h.expect("out/made.csv", "describe_file", `{"file": "made.csv"}`)
}

func testDecomposedNames(t *testing.T, sandbox *mayfly.Sandbox) {
	h := connect(t, sandbox, "test")
	h.write("cafe\u0301.csv", "city\nOslo\n")
	h.expect("Oslo", "describe_file", "{\"file\": \"caf\u00e9.csv\"}")

	// A script comes only if it is named.
	h.write("re\u0301sume\u0301.py", "")
	h.run("[value]\n2", "import os; 'r\u00e9sum\u00e9.py'; len(os.listdir())")
}
