package upstream

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxNamePart leaves room for a server's name, a tool's and a number, in the 128 characters that a name may have.
const maxNamePart = 60

// reserved are Python's keywords and builtins, and names that the code is likely to import. A function of such a name
// would hide the other, or be hidden by it.
var reserved = strings.Fields(`
	False None True and as assert async await break class continue def del elif else except finally for from global if
	import in is lambda nonlocal not or pass raise return try while with yield

	abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex copyright
	credits delattr dict dir divmod enumerate eval exec exit filter float format frozenset getattr globals hasattr hash
	help hex id input int isinstance issubclass iter len license list locals map max memoryview min next object oct open
	ord pow print property quit range repr reversed round set setattr slice sorted staticmethod str sum super tuple type
	vars zip display get_ipython

	BaseException BaseExceptionGroup Ellipsis Exception ExceptionGroup GeneratorExit KeyboardInterrupt NotImplemented
	StopAsyncIteration StopIteration SystemExit

	asyncio base64 calendar collections copy csv date datetime io itertools json math mayfly np os pd plt random re sns
	statistics string sys time`)

var (
	notInName = regexp.MustCompile(`\W+`)
	// Most built-in exceptions are known by their endings.
	exceptionName = regexp.MustCompile(`^([A-Z][A-Za-z]*)?(Error|Warning)$`)
	startsWell    = regexp.MustCompile(`^[A-Za-z]`)
)

// giveNames gives each function its tool's name, if Python can have that and no other tool wants it. Otherwise the
// server's name goes in front. So nothing depends on the order of the file, or on which server answers first.
func giveNames(functions []Function) {
	wanted := map[string]int{}
	for _, function := range functions {
		wanted[identifier(function.Original)]++
	}
	taken := map[string]bool{}
	var unnamed []*Function
	for i := range functions {
		name := identifier(functions[i].Original)
		if wanted[name] > 1 || !isUsable(name) {
			unnamed = append(unnamed, &functions[i])
			continue
		}
		functions[i].Name = name
		taken[name] = true
	}

	for _, function := range unnamed {
		qualified := qualifiedName(*function)
		function.Name = qualified
		for n := 2; taken[function.Name] || !isUsable(function.Name); n++ {
			function.Name = fmt.Sprintf("%s_%d", qualified, n)
		}
		taken[function.Name] = true
	}
}

func isUsable(name string) bool {
	return startsWell.MatchString(name) && !slices.Contains(reserved, name) && !exceptionName.MatchString(name)
}

func identifier(name string) string {
	name = notInName.ReplaceAllString(name, "_")
	return name[:min(len(name), maxNamePart)]
}

func qualifiedName(function Function) string {
	name := strings.TrimLeft(identifier(function.Server)+"_"+identifier(function.Original), "_")
	if !startsWell.MatchString(name) {
		return "mcp_" + name
	}
	return name
}
