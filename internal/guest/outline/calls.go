package outline

import "strings"

// call knows the functions that turn a string into a module or an attribute.
func (m *machine) call(function value, arguments []operand) value {
	argument := func(position int, keyword string) value {
		for i, a := range arguments {
			if i == position && a.keyword == "" || a.keyword == keyword && keyword != "" {
				return a.value
			}
		}
		return nil
	}
	result := anything
	for _, f := range function {
		if f.kind != reference {
			continue
		}
		switch f.text {
		case "builtins.__import__", "importlib.__import__":
			modules := m.modules("__import__", argument(0, "name"), nil)
			m.attributes(modules, argument(3, "fromlist"))
			for _, module := range modules { // it returns the one or the other
				top, _, _ := strings.Cut(module.text, ".")
				result = result.or(value{module, {module.kind, top}})
			}
		case "importlib.import_module":
			result = result.or(m.modules("import_module", argument(0, "name"), argument(1, "package")))
		case "sys.modules.get":
			result = result.or(m.modules("sys.modules", argument(0, ""), nil))
		case "builtins.getattr", "inspect.getattr_static":
			result = result.or(m.attributes(argument(0, "obj"), argument(1, "attr")))
		case "builtins.object.__getattribute__":
			m.attributes(anything, argument(0, ""))
			result = result.or(m.attributes(argument(0, ""), argument(1, "")))
		case "builtins.vars":
			result = result.or(m.member(argument(0, ""), "__dict__"))
		case "operator.attrgetter", "operator.methodcaller":
			paths, _ := argument(0, "").constants()
			for _, path := range paths {
				for name := range strings.SplitSeq(path, ".") {
					m.note(&m.Attributes, name)
				}
			}
		}
	}
	return result
}

// modules imports each name, a relative one from each of the packages.
func (m *machine) modules(function string, names, packages value) (result value) {
	m.imported = true
	texts, complete := names.constants()
	for _, name := range texts {
		if !strings.HasPrefix(name, ".") {
			result = result.or(m.module(name))
			continue
		}
		anchors, known := packages.constants()
		complete = complete && known
		for _, anchor := range anchors {
			relative := name[1:]
			for ; strings.HasPrefix(relative, "."); relative = relative[1:] {
				anchor = anchor[:max(0, strings.LastIndex(anchor, "."))]
			}
			result = result.or(m.module(strings.TrimSuffix(anchor+"."+relative, ".")))
		}
	}
	if !complete && m.last {
		m.note(&m.Computed, function)
	}
	return result
}
