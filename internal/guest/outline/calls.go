package outline

import "strings"

// arguments are those of one call, in the order of the source.
type arguments []operand

// get returns the argument that is given at the position or by the keyword, or nil.
// The keyword is empty for a parameter that is positional only.
func (args arguments) get(position int, keyword string) value {
	for i, arg := range args {
		if arg.keyword == "" && i == position {
			return arg.value
		}
		if arg.keyword != "" && arg.keyword == keyword {
			return arg.value
		}
	}
	return nil
}

// call evaluates a call of each function that the callee may be.
func (m *machine) call(callee value, args arguments) value {
	result := anything
	for _, function := range callee {
		if function.kind == reference {
			result = m.callKnown(function.text, args, result)
		}
	}
	return result
}

// callKnown knows the functions that turn a string into a module or an attribute. It
// returns result, with the meanings that the function may return added to it.
func (m *machine) callKnown(function string, args arguments, result value) value {
	switch function {
	case "builtins.__import__", "importlib.__import__":
		modules := m.importByCall("__import__", args.get(0, "name"), nil)
		m.getattr(modules, args.get(3, "fromlist"))

		// It returns the module if there is a fromlist, and otherwise its top-level package.
		for _, module := range modules {
			top, _, _ := strings.Cut(module.text, ".")
			result = result.or(value{module, {kind: module.kind, text: top}})
		}
		return result

	case "importlib.import_module":
		return result.or(m.importByCall("import_module", args.get(0, "name"), args.get(1, "package")))

	case "sys.modules.get":
		return result.or(m.importByCall("sys.modules", args.get(0, ""), nil))

	case "builtins.getattr", "inspect.getattr_static":
		return result.or(m.getattr(args.get(0, "obj"), args.get(1, "attr")))

	case "builtins.object.__getattribute__":
		// The name is the first argument of the bound method, and the second of the unbound one.
		m.getattr(anything, args.get(0, ""))
		return result.or(m.getattr(args.get(0, ""), args.get(1, "")))

	case "builtins.vars":
		return result.or(m.member(args.get(0, ""), "__dict__"))

	case "operator.attrgetter", "operator.methodcaller":
		paths, _ := args.get(0, "").constants()
		for _, path := range paths {
			for name := range strings.SplitSeq(path, ".") {
				m.record(&m.found.Attributes, name)
			}
		}
		return result

	default:
		return result
	}
}
