package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// maxListed is how many files a description or a reply names.
const maxListed = 30

const aboutTables = `For CSV files, "import mayfly" is the quickest way: mayfly.read_csv("a.csv") gives a table, and ` +
	`mayfly.sql("SELECT region, sum(amount) FROM 'a.csv' GROUP BY region") runs SQLite's SQL on it. Call describe_file first to learn the columns.`

// description tells a model what it needs for its first try to work.
func (t tools) description(ctx context.Context, caller Caller) string {
	policy, limits := t.Config.Policy, t.Config.Limits
	allowed := func(module string) bool {
		return !slices.Contains(policy.Deny, module) && (len(policy.AllowOnly) == 0 || slices.Contains(policy.AllowOnly, module))
	}
	version, packages := "3", []string{}
	for _, offer := range t.Sandbox.Engines(ctx) {
		if offer.Name != t.Config.Router.Forbid {
			version, packages = offer.Python, append(packages, offer.Packages...)
		}
	}
	slices.Sort(packages)
	packages = slices.DeleteFunc(slices.Compact(packages), func(name string) bool { return !allowed(name) })

	var text strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	say("Runs Python %s in a new sandbox, and returns what it printed and the value of its last expression.", version)
	say("%s", t.aboutCarrying(caller))
	if len(policy.AllowOnly) > 0 {
		say("Only these modules may be imported: %s.", strings.Join(policy.AllowOnly, ", "))
	} else {
		say("Modules: %s.", strings.Join(append([]string{"the standard library"}, packages...), ", "))
	}
	if missing := slices.DeleteFunc([]string{"numpy", "pandas", "matplotlib"}, func(name string) bool { return slices.Contains(packages, name) }); len(missing) > 0 {
		say("Not available: %s.", strings.Join(missing, ", "))
	}
	if say("There is no network, and nothing can be installed."); policy.Screen {
		say("Code that uses %s is refused.", strings.Join(append([]string{"sockets", "subprocesses", "ctypes"}, policy.Deny...), ", "))
	}
	if allowed("mayfly") {
		say("%s", aboutTables)
	}
	if slices.Contains(packages, "matplotlib") && t.Config.MCP.Images > 0 {
		say("matplotlib figures come back as images.")
	}
	say("Limits: %v, %s of memory, %s of written files. A reply keeps about %s of text, so print summaries, not whole tables.",
		limits.Timeout, settings.Size(limits.Memory), settings.Size(limits.WrittenBytes), settings.Size(t.Config.MCP.ReplyBytes))
	say("The working folder is /mnt/data. %s", t.Files.about())
	if entries, err := t.Files.list(ctx, caller); err == nil && len(entries) > 0 {
		say("Open these files by name: %s.", listed(entries))
	}
	return strings.TrimSpace(text.String())
}

// listed quotes the names, which anyone may have chosen.
func listed(entries []entry) string {
	var names []string
	for _, e := range entries[:min(len(entries), maxListed)] {
		names = append(names, fmt.Sprintf("%.200q (%s)", e.name, humanize.IBytes(uint64(e.size))))
	}
	if len(entries) > maxListed {
		names = append(names, fmt.Sprintf("and %d more", len(entries)-maxListed))
	}
	return strings.Join(names, ", ")
}
