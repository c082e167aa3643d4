package outline

import (
	"path"
	"strings"
)

// importModule records an import, and returns the module.
func (m *machine) importModule(name string) value {
	m.record(&m.found.Imports, name)
	return only(reference, name)
}

// importStatement evaluates the module of an import statement. The level is the number
// of dots before a relative name.
func (m *machine) importStatement(name string, level int) value {
	if level > 0 {
		folder := path.Dir(m.file)
		// The level may be forged, and no path has more folders than bytes.
		for range min(level-1, len(m.file)) {
			folder = path.Dir(folder)
		}
		if folder == "." {
			return anything // it is outside any package, so Python will refuse it
		}
		name = joinDotted(strings.ReplaceAll(folder, "/", "."), name)
	}

	top, _, _ := strings.Cut(name, ".")
	m.bind(top, only(reference, top))
	return m.importModule(name)
}

// importFrom evaluates one name of "from module import name".
func (m *machine) importFrom(module value, name string) value {
	if name != "*" {
		return m.attribute(module, name)
	}

	before := len(m.starred)
	m.starred = m.starred.or(module)
	if len(m.starred) > before {
		m.changed = true
	}
	return anything
}

// importByCall evaluates a call of a function that imports. It imports each string that
// the name may be, and a relative one from each string that the package may be.
func (m *machine) importByCall(function string, names, packages value) value {
	m.importsByCall = true

	var result value
	texts, allConstant := names.constants()
	for _, name := range texts {
		if !strings.HasPrefix(name, ".") {
			result = result.or(m.importModule(name))
			continue
		}

		anchors, anchorsConstant := packages.constants()
		if !anchorsConstant {
			allConstant = false
		}
		for _, anchor := range anchors {
			result = result.or(m.importModule(resolveRelative(name, anchor)))
		}
	}

	if !allConstant && m.reportComputed {
		m.record(&m.found.Computed, function)
	}
	return result
}

// resolveRelative makes a name that starts with dots absolute. The first dot stands for
// the anchor package, and each further one for the parent of the last.
func resolveRelative(name, anchor string) string {
	name = name[1:]
	for strings.HasPrefix(name, ".") {
		name = name[1:]
		anchor = anchor[:max(0, strings.LastIndex(anchor, "."))]
	}
	return joinDotted(anchor, name)
}

// joinDotted names a module in a package, or the package itself if name is empty.
func joinDotted(parent, name string) string {
	return strings.TrimSuffix(parent+"."+name, ".")
}
