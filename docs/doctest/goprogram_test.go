package doctest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"
	"strings"
)

const module = "github.com/mayfly-sandbox/mayfly"

// importable are the packages that a fragment of Go may use without importing them.
var importable = []string{
	"context", "encoding/json", "errors", "fmt", "io", "log", "log/slog", "net/http", "net/http/httptest", "os",
	"strings", "time",
	module, module + "/cluster", module + "/engines", module + "/engines/wasm", module + "/httpapi", module + "/store",
}

// A goProgram gathers a script's fragments of Go, so that they are linked only once.
type goProgram struct {
	declarations []string
	fragments    []string
}

// goMain runs the fragment that its argument names, with the variables that docs/go.md says a fragment has.
const goMain = `
func main() {
	ctx := context.Background()
	config := mayfly.DefaultConfig()
	config.Store.Dir = "state"
	sb, err := mayfly.New(ctx, config)
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(fragments[os.Args[1]](ctx, config, sb), sb.Close()); err != nil {
		log.Fatal(err)
	}
}

var fragments = map[string]func(context.Context, mayfly.Config, *mayfly.Sandbox) error{}
`

// goFragment has an inner block, so that the statements can declare a sandbox of their own.
const goFragment = `
func init() {
	fragments["%d"] = func(ctx context.Context, config mayfly.Config, sb *mayfly.Sandbox) error {
		{
			%s
		}
		return nil
	}
}
`

// addStatements returns the command that runs them.
func (p *goProgram) addStatements(code string) string {
	number := len(p.fragments)
	p.fragments = append(p.fragments, fmt.Sprintf(goFragment, number, code))
	return fmt.Sprint("./fragments ", number)
}

func (p *goProgram) addDeclarations(code string) error {
	if _, err := parseGo(code); err != nil {
		return fmt.Errorf("statements must be followed by their output, and these are no declarations: %w", err)
	}
	p.declarations = append(p.declarations, code)
	return nil
}

func parseGo(declarations string) (*ast.File, error) {
	return parser.ParseFile(token.NewFileSet(), "fragments.go", "package main\n"+declarations, 0)
}

// source returns the whole program, with the imports that it uses.
func (p *goProgram) source() (string, error) {
	body := goMain + strings.Join(slices.Concat(p.declarations, p.fragments), "\n")
	file, err := parseGo(body)
	if err != nil {
		return "", err
	}
	imports := map[string]bool{}
	for node := range ast.Preorder(file) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		for _, candidate := range importable {
			if name, ok := selector.X.(*ast.Ident); ok && name.Name == path.Base(candidate) {
				imports[fmt.Sprintf("import %q\n", candidate)] = true
			}
		}
	}
	return "package main\n" + strings.Join(slices.Sorted(maps.Keys(imports)), "") + body, nil
}
