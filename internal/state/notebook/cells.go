package notebook

// Unrestored returns the type of each variable that the notebook has and the step was not given, by name. The guest
// needs them to list or to delete all the variables.
func (s *Step) Unrestored() map[string]string {
	types := map[string]string{}
	for name, v := range s.State.Variables {
		switch {
		case s.needed[name] || v.Kind == Left || isUnnamed(name):
		case v.Kind == Import && v.Attribute == "":
			types[name] = "module"
		case v.Kind == Import:
			types[name] = "import"
		case v.Kind == Definition && v.Type == "class":
			types[name] = "type"
		default:
			types[name] = v.Type
		}
	}
	return types
}

// isBuiltinOfIPython is true of "from IPython.display import display". Later steps have that as a builtin, so the
// variable need not be kept, nor named as lost.
func isBuiltinOfIPython(name string, v Variable) bool {
	return isBuiltin(name) && v.Kind == Import && topModule(v.Module) == "IPython" && v.Attribute == name
}
