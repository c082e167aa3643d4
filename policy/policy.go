// Package policy holds mayfly's decisions: whether code may run, where, and what of its
// output may be shown. It decides from plain facts and does no I/O.
package policy

// Facts are what can be seen in code without running it. Each list is in the order
// of the source, the code first and then its .py inputs.
type Facts struct {
	Imports    []Use // modules, by their dotted names
	Members    []Use // what is reached through a module, such as "os.system"; it may be a submodule
	Attributes []Use // attributes of anything, such as "__class__"
	Free       []Use // variables that may be read before the code has set them
	Computed   []Use // imports of a name that is worked out at run time; Name is the function used

	Local []string // top-level modules that the inputs provide
}

// A Use is the first place where a name appears.
type Use struct {
	Name string
	File string // an input, or a part of a notebook; empty for the code itself
	Line int

	// Certain means that the code cannot end well without it: the use is at the top
	// level of the code, under no try, if or def.
	Certain bool
}
