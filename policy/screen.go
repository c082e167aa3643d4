package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Screen refuses code early and readably. It is not the boundary: code that gets
// past it finds no network, no host files and no privilege all the same.
//
// A name in a list covers what is beneath it: "os" covers "os.path".
type Screen struct {
	// AllowOnly, unless empty, lists the only modules that may be imported. Listing
	// a name exactly also lifts the built-in rule against it.
	AllowOnly []string
	// Deny lists modules and members to refuse besides the built-in ones.
	Deny []string
}

// A Denial says why code may not run.
type Denial struct {
	Rule    string // "network", "terminal", "native-code", "subprocess", "introspection", "deny-list" or "allow-list"
	Use     Use
	Message string // names the rule, the line and what to do instead
}

type rule struct {
	name, instead string
	covers        []string
}

var rules = []rule{
	{"network", "There is no network: pass the data in as an input file.", strings.Fields(`
		socket _socket socketserver ssl _ssl
		http.client http.server urllib.request urllib.robotparser xmlrpc.client xmlrpc.server
		ftplib imaplib nntplib poplib smtplib telnetlib webbrowser wsgiref.simple_server
		asyncio.open_connection asyncio.open_unix_connection asyncio.start_server asyncio.start_unix_server
		aiohttp boto3 botocore grpc httpcore httplib2 httpx paramiko pycurl requests urllib3 websocket websockets`)},
	{"terminal", "There is no terminal: use print() and input().", strings.Fields("pty os.forkpty os.openpty")},
	{"native-code", "Native code cannot be called: use Python, with struct or array for binary data.",
		strings.Fields("ctypes _ctypes cffi _cffi_backend")},
	{"subprocess", "Do the work in Python itself: os, shutil, pathlib and glob cover files.", strings.Fields(`
		subprocess _posixsubprocess asyncio.subprocess asyncio.create_subprocess_exec asyncio.create_subprocess_shell`)},
}

// Check returns the earliest thing in the code that is refused, or nil.
func (s Screen) Check(facts Facts) *Denial {
	var first *Denial
	deny := func(rule string, use Use, what, instead string) {
		if first != nil && cmp.Or(cmp.Compare(first.Use.File, use.File), cmp.Compare(first.Use.Line, use.Line)) <= 0 {
			return
		}
		first = &Denial{rule, use, fmt.Sprintf("%s: the %s rule denies %s. %s", use.place(), rule, what, instead)}
	}
	for _, use := range slices.Concat(facts.Imports, facts.Members) {
		if name := covering(s.Deny, use.Name); name != "" {
			deny("deny-list", use, name, "Do without it.")
		}
		for _, r := range rules {
			if name := covering(r.covers, use.Name); name != "" && !slices.Contains(s.AllowOnly, name) {
				deny(r.name, use, name, r.instead)
			}
		}
	}
	for _, use := range facts.Attributes {
		if use.Name == "__subclasses__" {
			deny("introspection", use, use.Name, "Name the classes you need, or collect them in __init_subclass__.")
		}
	}
	if len(s.AllowOnly) == 0 {
		return first
	}
	instead := "The modules allowed are: " + strings.Join(s.AllowOnly, ", ") + "."
	for _, use := range facts.Imports {
		if !s.admits(use, facts) {
			deny("allow-list", use, use.Name, instead)
		}
	}
	for _, use := range facts.Members { // of a package that was let in only for the sake of a submodule
		if top := topLevel(use.Name); s.leadsToAllowed(top) && covering(s.AllowOnly, use.Name) == "" && !s.leadsToAllowed(use.Name) {
			deny("allow-list", use, use.Name, instead)
		}
	}
	for _, use := range facts.Computed {
		deny("allow-list", use, use.Name+" of a name that is not a constant", "Use an import statement. "+instead)
	}
	return first
}

func (s Screen) admits(module Use, facts Facts) bool {
	return module.Name == "__future__" || slices.Contains(facts.Local, topLevel(module.Name)) ||
		covering(s.AllowOnly, module.Name) != "" || s.leadsToAllowed(module.Name)
}

// leadsToAllowed is true of "os" if the list has "os.path".
func (s Screen) leadsToAllowed(name string) bool {
	return slices.ContainsFunc(s.AllowOnly, func(allowed string) bool { return allowed != name && within(allowed, name) })
}

// covering returns the first of the names that is the given one or above it.
func covering(names []string, name string) string {
	if i := slices.IndexFunc(names, func(above string) bool { return within(name, above) }); i >= 0 {
		return names[i]
	}
	return ""
}

func within(name, above string) bool {
	return strings.HasPrefix(name, above) && (len(name) == len(above) || name[len(above)] == '.')
}

func topLevel(name string) string {
	top, _, _ := strings.Cut(name, ".")
	return top
}

func (u Use) place() string {
	switch {
	case u.Line == 0 && u.File != "":
		return "for " + u.File
	case u.Line == 0:
		return "as it ran"
	case u.File == "":
		return fmt.Sprintf("line %d", u.Line)
	}
	return fmt.Sprintf("line %d of %s", u.Line, u.File)
}
