// Package notebook carries inert data from one run to the next.
//
// A step's guest reports what its variables are, and may be lying. So what keeps a
// later step safe is decided here: which names may be carried, and what is given back.
// The data itself is opaque. assets/runner/mayfly/_notebook/step.py is the other end.
package notebook

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Limits bound each user's notebooks.
type Limits struct {
	Bytes       int64 // of one state: variables and files
	Files       int
	Count       int
	Steps       int // that can be rolled back
	Expiry      time.Duration
	Definitions bool // are carried
}

// The kinds of variable.
const (
	Data       = "data"
	Import     = "import"
	Definition = "definition"
	Left       = "left"
)

// A State is a notebook after some step. It is stored as it is, as JSON.
type State struct {
	Variables map[string]Variable `json:"variables"`
	Groups    map[string]Group    `json:"groups"`
	Files     map[string]File     `json:"files"`

	// Imported is what each name was first imported as, even if it has since been deleted.
	Imported   map[string]string `json:"imported"`
	Submodules []string          `json:"submodules"` // imported by their dotted names
}

// A Variable has the fields of its kind.
type Variable struct {
	Kind      string `json:"kind"`
	Type      string `json:"type,omitempty"`
	Group     string `json:"group,omitempty"`
	Module    string `json:"module,omitempty"`
	Attribute string `json:"attribute,omitempty"`
	Source    string `json:"source,omitempty"`
	Reason    string `json:"reason,omitempty"`
}

// Dotted is what an import stands for.
func (v Variable) Dotted() string { return strings.TrimSuffix(v.Module+"."+v.Attribute, ".") }

// A Group is the data of variables that share objects.
type Group struct {
	Data  string           `json:"data"`
	Parts map[string]int64 `json:"parts,omitempty"` // the size of each, by hash
	Needs []string         `json:"needs,omitempty"` // libraries
	Uses  []string         `json:"uses,omitempty"`  // definitions
}

// A File is in /mnt/data.
type File struct {
	Hash    string `json:"hash"`
	Size    int64  `json:"size"`
	Written bool   `json:"written,omitempty"` // by a run, rather than given as an input
}

func (s State) clone() State {
	next := State{map[string]Variable{}, map[string]Group{}, map[string]File{}, map[string]string{}, slices.Clone(s.Submodules)}
	maps.Copy(next.Variables, s.Variables)
	maps.Copy(next.Groups, s.Groups)
	maps.Copy(next.Files, s.Files)
	maps.Copy(next.Imported, s.Imported)
	return next
}

// blobs returns the size of each, by hash.
func (s State) blobs() map[string]int64 {
	sizes := map[string]int64{}
	for _, group := range s.Groups {
		maps.Copy(sizes, group.Parts)
	}
	for _, file := range s.Files {
		sizes[file.Hash] = file.Size
	}
	return sizes
}

// Size counts each content once.
func (s State) Size() (bytes int64) {
	for _, size := range s.blobs() {
		bytes += size
	}
	for _, group := range s.Groups {
		bytes += int64(len(group.Data))
	}
	for name, v := range s.Variables {
		bytes += int64(len(name) + len(v.Source))
	}
	return bytes
}

// ModuleOf is the top-level module that a file is part of, or empty.
func ModuleOf(name string) string {
	if path.Ext(name) != ".py" {
		return ""
	}
	top, _, _ := strings.Cut(strings.TrimSuffix(name, ".py"), "/")
	return top
}

// Written returns the modules in which a run has had a hand.
func (s State) Written() []string {
	modules := []string{}
	for name, file := range s.Files {
		if module := ModuleOf(name); file.Written && module != "" {
			modules = append(modules, module)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(modules)))
}

var (
	word       = regexp.MustCompile(`[\pL\p{Nl}_][\pL\pN\pM_]*`)
	identifier = regexp.MustCompile(`^` + word.String() + `$`)
	dotted     = regexp.MustCompile(`^` + word.String() + `(\.` + word.String() + `)*$`)
)

// builtins are Python's, and ours, but for most exceptions.
var builtins = strings.Fields(`abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile
	complex copyright credits delattr dict dir display divmod enumerate eval exec exit filter float format frozenset getattr globals
	hasattr hash help hex id input int isinstance issubclass iter len license list locals map max memoryview min next object oct open
	ord pow print property quit range repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip
	Ellipsis NotImplemented GeneratorExit KeyboardInterrupt StopAsyncIteration StopIteration SystemExit Warning
	BaseException BaseExceptionGroup Exception ExceptionGroup`)

// builtinErrors are the rest, without their endings.
var builtinErrors = strings.Fields(`Arithmetic Assertion Attribute BlockingIO BrokenPipe Buffer Bytes ChildProcess Connection
	ConnectionAborted ConnectionRefused ConnectionReset Deprecation EOF Encoding Environment FileExists FileNotFound FloatingPoint
	Future IO Import Indentation Index Interrupted IsADirectory Key Lookup Memory ModuleNotFound Name NotADirectory NotImplemented OS
	Overflow PendingDeprecation Permission ProcessLookup PythonFinalization Recursion Reference Resource Runtime Syntax System Tab
	Timeout Type UnboundLocal Unicode UnicodeDecode UnicodeEncode UnicodeTranslate User Value ZeroDivision`)

func isBuiltin(name string) bool {
	return slices.Contains(builtins, name) || slices.Contains(builtinErrors, strings.TrimSuffix(name, "Error")) && strings.HasSuffix(name, "Error") ||
		slices.Contains(builtinErrors, strings.TrimSuffix(name, "Warning")) && strings.HasSuffix(name, "Warning")
}

func isVariableName(name string) bool {
	return len(name) <= 200 && identifier.MatchString(name) && (!strings.HasPrefix(name, "__") || !strings.HasSuffix(name, "__"))
}
