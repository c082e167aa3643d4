package recipe

import (
	"bytes"
	"os/exec"
	"path"
	"strings"
	"testing"
)

// In each case, the word WORD is in a comment or is not.
var commentCases = []struct {
	file      string
	source    string
	isComment bool
}{
	{file: "a.sh", source: "echo a # WORD\n", isComment: true},
	{file: "a.sh", source: "\t# it's WORD\necho a\n", isComment: true},
	{file: "a.sh", source: "echo \"$(echo \"it's\")\" $# # WORD\n", isComment: true},
	{file: "a.sh", source: "cat <<-END\n\tit's\n\tEND\n# WORD\n", isComment: true},
	{file: "a.sh", source: "cat <<<a\n# WORD\n", isComment: true},
	{file: "a.sh", source: "echo a#WORD ${b#WORD} ${c:- #WORD}\n"},
	{file: "a.sh", source: "echo \\ #WORD\n"},
	{file: "a.sh", source: "echo 'a\n# WORD\n'\n"},
	{file: "a.sh", source: "echo \"a\\\" # WORD\"\n"},
	{file: "a.sh", source: "echo $'a\\' # WORD'\n"},
	{file: "a.sh", source: "echo \"$(echo \" # WORD\")\"\n"},
	{file: "a.sh", source: "cat <<END\n\tEND\n# WORD\nEND\n"},

	{file: "a.c", source: "int a; // WORD\n", isComment: true},
	{file: "a.c", source: "char a = '\"'; /* it's\n WORD */ int b;\n", isComment: true},
	{file: "a.c", source: "// a \\\nWORD\n", isComment: true},
	{file: "a.c", source: "char *a = \"// WORD\", *b = \"\\\" /* WORD */\";\n"},
	{file: "a.c", source: "/* a */ WORD /* b */\n"},
	{file: "a.h", source: "#define WORD\n"},

	{file: "a.py", source: "a = {'b': 1}  # it's WORD\n", isComment: true},
	{file: "a.py", source: "def a(b):\n    \"\"\"It's\n\n    \"WORD\".\"\"\"\n    return b\n", isComment: true},
	{file: "a.py", source: "a = '# WORD'\n"},
	{file: "a.py", source: "a = \"\"\"\n# WORD\n\"\"\"\n"},
	{file: "a.py", source: "a(\n    \"\"\"WORD\"\"\"\n)\n"},
	{file: "a.py", source: "a = \\\n    \"WORD\"\n"},
	{file: "a.py", source: "\"WORD\".join(a)\n"},
	{file: "a.py", source: "a = f\"{b[\"# WORD\"]}\"\n"},

	{file: "a.patch", source: "WORD.\n\n--- a/b\n+++ b/b\n", isComment: true},
	{file: "a.patch", source: "Why.\n\n--- a/b\n+++ b/b\n+# WORD\n"},
	{file: "a.patch", source: "--- a/WORD\n+++ b/WORD\n--- a/b\n"},
	{file: "sources.lock", source: "# WORD\na b c\n", isComment: true},
	{file: "sources.lock", source: "a b c#WORD\n"},
	{file: "Dockerfile", source: "# WORD\nFROM a\n", isComment: true},
	{file: "Dockerfile", source: "# syntax=WORD\nFROM a\n"},
	{file: "a.unknown", source: "# WORD\n"},
}

func TestOnlyCommentsAreDropped(t *testing.T) {
	for _, c := range commentCases {
		code := string(withoutComments(c.file, []byte(c.source)))
		want := strings.Count(c.source, "WORD")
		if c.isComment {
			want = 0
		}
		if strings.Count(code, "WORD") != want {
			t.Errorf("%s: %q becomes %q", c.file, c.source, code)
		}
	}
}

func TestLayoutThatMeansSomethingIsKept(t *testing.T) {
	for _, c := range []struct{ file, one, other string }{
		{file: "a.sh", one: "a \\\nb\n", other: "a \\\n# c\nb\n"},
		{file: "a.sh", one: "a '\n'\n", other: "a '\n\n'\n"},
		{file: "a.sh", one: "a '\n'\n", other: "a ' \n'\n"},
		{file: "a.c", one: "ab\n", other: "a/**/b\n"},
		{file: "a.py", one: "if a:\n  b\nc\n", other: "if a:\n  b\n  c\n"},
		{file: "a.mk", one: "a := \\\nb\n", other: "a := \\\n\nb\n"},
	} {
		if bytes.Equal(withoutComments(c.file, []byte(c.one)), withoutComments(c.file, []byte(c.other))) {
			t.Errorf("%s: %q and %q count as the same", c.file, c.one, c.other)
		}
	}
}

const printPythonCode = `
import ast, sys
tree = ast.parse(sys.stdin.read())
for node in ast.walk(tree):
    if isinstance(getattr(node, "body", None), list):
        node.body = [s for s in node.body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]
print(ast.dump(tree))`

// The parser of each language must find the same program in a file and in what is hashed of it.
func TestRealParsersSeeTheSameCode(t *testing.T) {
	printC := []string{"gcc", "-fpreprocessed", "-dD", "-E", "-P", "-w", "-x", "c", "-"}
	for extension, parser := range map[string][]string{
		".sh": {"bash", "-c", "eval \"never_called() {\n$(cat)\n}\" && declare -f never_called"},
		".py": {"python3", "-c", printPythonCode},
		".c":  printC,
		".h":  printC,
	} {
		t.Run(extension, func(t *testing.T) {
			requirePrograms(t, parser[0])
			parse := func(source []byte) string {
				command := exec.CommandContext(t.Context(), parser[0], parser[1:]...)
				command.Stdin = bytes.NewReader(source)
				output, err := command.Output()
				check(t, err)
				return strings.Join(strings.Fields(string(output)), " ")
			}
			for name, file := range recipeFiles(t) {
				if path.Ext(name) == extension && parse(file.Data) != parse(withoutComments(name, file.Data)) {
					t.Errorf("%s is another program without its comments", name)
				}
			}
		})
	}
}

func FuzzWithoutComments(f *testing.F) {
	for _, c := range commentCases {
		f.Add(c.file, []byte(c.source))
	}
	f.Fuzz(func(t *testing.T, name string, source []byte) {
		if code := withoutComments(name, source); len(code) > len(source)+len("\n") {
			t.Errorf("%q grows to %q", source, code)
		}
	})
}
