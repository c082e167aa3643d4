package notebook

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNameBytes   = 200
	maxDottedBytes = 299
)

func startsName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.Is(unicode.Nl, r) }

func continuesName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
}

// words yields all that could be a name in a text, even in its strings and comments.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return !continuesName(r) }) {
			start := strings.IndexFunc(field, startsName)
			if start >= 0 && !yield(field[start:]) {
				return
			}
		}
	}
}

func isIdentifier(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return startsName(first) && !strings.ContainsFunc(name, func(r rune) bool { return !continuesName(r) })
}

// isVariableName is false for a name like __builtins__, which would change how later code runs.
func isVariableName(name string) bool {
	special := strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") && strings.Trim(name, "_") != ""
	return len(name) <= maxNameBytes && isIdentifier(name) && !special
}

func isDottedName(name string) bool {
	if len(name) > maxDottedBytes {
		return false
	}
	for part := range strings.SplitSeq(name, ".") {
		if !isIdentifier(part) {
			return false
		}
	}
	return true
}

// topModule returns the first part of a dotted name.
func topModule(dotted string) string {
	top, _, _ := strings.Cut(dotted, ".")
	return top
}

// builtins are the names that Python and the runner define for all code, less those of most exceptions.
var builtins = strings.Fields(`
	abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex
	copyright credits delattr dict dir display divmod enumerate eval exec exit filter float format frozenset getattr
	globals hasattr hash help hex id input int isinstance issubclass iter len license list locals map max memoryview
	min next object oct open ord pow print property quit range repr reversed round set setattr slice sorted
	staticmethod str sum super tuple type vars zip get_ipython
	Ellipsis NotImplemented GeneratorExit KeyboardInterrupt StopAsyncIteration StopIteration SystemExit Warning
	BaseException BaseExceptionGroup Exception ExceptionGroup`)

// exceptionStems are the names of the other exceptions, without "Error" or "Warning".
var exceptionStems = strings.Fields(`
	Arithmetic Assertion Attribute BlockingIO BrokenPipe Buffer Bytes ChildProcess Connection ConnectionAborted
	ConnectionRefused ConnectionReset Deprecation EOF Encoding Environment FileExists FileNotFound FloatingPoint
	Future IO Import Indentation Index Interrupted IsADirectory Key Lookup Memory ModuleNotFound Name NotADirectory
	NotImplemented OS Overflow PendingDeprecation Permission ProcessLookup PythonFinalization Recursion Reference
	Resource Runtime Syntax System Tab Timeout Type UnboundLocal Unicode UnicodeDecode UnicodeEncode
	UnicodeTranslate User Value ZeroDivision`)

func isBuiltin(name string) bool {
	for _, ending := range []string{"Error", "Warning"} {
		stem, ok := strings.CutSuffix(name, ending)
		if ok && slices.Contains(exceptionStems, stem) {
			return true
		}
	}
	return slices.Contains(builtins, name)
}
