package policy

import (
	"fmt"
	"slices"
	"strings"
)

// A Screen refuses code before it runs, with a message that a model can act on. It is
// not the security boundary: code that gets past it still finds no network, no host
// files and no privilege. The zero Screen applies only the built-in rules.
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
	// Rule is "network", "terminal", "native-code", "subprocess", "introspection",
	// "deny-list" or "allow-list".
	Rule string
	// Use is the place in the code that broke the rule.
	Use Use
	// Message names the rule and the line, and says what to do instead.
	Message string
}

// A builtinRule denies some modules and members.
type builtinRule struct {
	name   string
	advice string
	denies []string
}

var builtinRules = []builtinRule{
	{
		name:   "network",
		advice: "There is no network: pass the data in as an input file.",
		denies: strings.Fields(`
			socket _socket socketserver ssl _ssl
			http.client http.server urllib.request urllib.robotparser xmlrpc.client xmlrpc.server
			ftplib imaplib nntplib poplib smtplib telnetlib webbrowser wsgiref.simple_server
			asyncio.open_connection asyncio.open_unix_connection asyncio.start_server asyncio.start_unix_server
			aiohttp boto3 botocore grpc httpcore httplib2 httpx paramiko pycurl requests urllib3
			websocket websockets`),
	},
	{
		name:   "terminal",
		advice: "There is no terminal: use print() and input().",
		denies: strings.Fields("pty os.forkpty os.openpty"),
	},
	{
		name:   "native-code",
		advice: "Native code cannot be called: use Python, with struct or array for binary data.",
		denies: strings.Fields("ctypes _ctypes cffi _cffi_backend"),
	},
	{
		name:   "subprocess",
		advice: "Do the work in Python itself: os, shutil, pathlib and glob cover files.",
		denies: strings.Fields(`
			subprocess _posixsubprocess
			asyncio.subprocess asyncio.create_subprocess_exec asyncio.create_subprocess_shell`),
	},
}

// Check returns the earliest thing in the code that is refused, or nil if the code may run.
func (s Screen) Check(facts Facts) *Denial {
	var earliest earliestDenial

	for _, use := range facts.Imports {
		s.checkName(use, &earliest)
	}
	for _, use := range facts.Members {
		s.checkName(use, &earliest)
	}
	for _, use := range facts.Attributes {
		if use.Name == "__subclasses__" {
			const advice = "Name the classes you need, or collect them in __init_subclass__."
			earliest.add("introspection", use, use.Name, advice)
		}
	}
	if len(s.AllowOnly) > 0 {
		s.checkAllowList(facts, &earliest)
	}

	return earliest.denial
}

// checkName tests a module or a member against Deny and the built-in rules.
func (s Screen) checkName(use Use, earliest *earliestDenial) {
	if denied := covering(s.Deny, use.Name); denied != "" {
		earliest.add("deny-list", use, denied, "Do without it.")
	}
	for _, rule := range builtinRules {
		denied := covering(rule.denies, use.Name)
		if denied != "" && !slices.Contains(s.AllowOnly, denied) {
			earliest.add(rule.name, use, denied, rule.advice)
		}
	}
}

func (s Screen) checkAllowList(facts Facts, earliest *earliestDenial) {
	const rule = "allow-list"
	advice := "The modules allowed are: " + strings.Join(s.AllowOnly, ", ") + "."

	for _, use := range facts.Imports {
		alwaysAllowed := use.Name == "__future__" || slices.Contains(facts.Local, topLevel(use.Name))
		if !alwaysAllowed && !s.allows(use.Name) {
			earliest.add(rule, use, use.Name, advice)
		}
	}

	// Allowing "os.path" lets the code import os, but not use the rest of it.
	for _, use := range facts.Members {
		if s.isParentOfAllowed(topLevel(use.Name)) && !s.allows(use.Name) {
			earliest.add(rule, use, use.Name, advice)
		}
	}

	for _, use := range facts.Computed {
		earliest.add(rule, use, use.Name+" of a name that is not a constant", "Use an import statement. "+advice)
	}
}

// allows reports whether a name is on the allow list, beneath an entry, or above one.
func (s Screen) allows(name string) bool {
	return covering(s.AllowOnly, name) != "" || s.isParentOfAllowed(name)
}

// isParentOfAllowed is true of "os" if the allow list has "os.path".
func (s Screen) isParentOfAllowed(name string) bool {
	for _, allowed := range s.AllowOnly {
		if allowed != name && within(allowed, name) {
			return true
		}
	}
	return false
}

// An earliestDenial keeps the denial that comes first in the source. Of two on one
// line, it keeps the one that was added first.
type earliestDenial struct {
	denial *Denial
}

func (e *earliestDenial) add(rule string, use Use, what, advice string) {
	if e.denial != nil && !use.isBefore(e.denial.Use) {
		return
	}
	e.denial = &Denial{
		Rule:    rule,
		Use:     use,
		Message: fmt.Sprintf("%s: the %s rule denies %s. %s", use.place(), rule, what, advice),
	}
}

// isBefore orders uses by file and then by line. The code itself has no file name, so it is first.
func (u Use) isBefore(other Use) bool {
	if u.File != other.File {
		return u.File < other.File
	}
	return u.Line < other.Line
}

// place says where the use is, for the start of a message.
func (u Use) place() string {
	switch {
	case u.Line == 0 && u.File != "":
		return "for " + u.File
	case u.Line == 0:
		return "as it ran"
	case u.File == "":
		return fmt.Sprintf("line %d", u.Line)
	default:
		return fmt.Sprintf("line %d of %s", u.Line, u.File)
	}
}

// covering returns the first of the dotted names that is name or a parent of it, or "".
func covering(names []string, name string) string {
	for _, candidate := range names {
		if within(name, candidate) {
			return candidate
		}
	}
	return ""
}

// within reports whether a dotted name is parent or is beneath it.
func within(name, parent string) bool {
	rest, ok := strings.CutPrefix(name, parent)
	return ok && (rest == "" || rest[0] == '.')
}

// topLevel returns the first part of a dotted name.
func topLevel(name string) string {
	top, _, _ := strings.Cut(name, ".")
	return top
}
