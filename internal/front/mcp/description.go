package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/mcp/upstream"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

const (
	// maxDescription is the most bytes in a tool's description. Claude Code cuts one at 2 KB.
	maxDescription = 2000

	// The lists in a description share what its sentences leave. The functions and the files get the rest.
	maxModuleList = 350
	maxDenyList   = 120
	minFileList   = 100

	// maxListed is how many files a description or a reply names.
	maxListed = 30
)

const aboutTables = `For CSV, .xlsx, Parquet and JSON files, "import mayfly" is the quickest way: ` +
	`mayfly.read_table("a.csv") gives a table, and ` +
	`mayfly.sql("SELECT region, sum(amount) FROM 'a.csv' GROUP BY region") runs SQLite's SQL on it. ` +
	`Call describe_file first to learn the columns.`

var (
	// assumedPackages are those that a model takes for granted, unless it is told otherwise.
	assumedPackages = []string{"numpy", "pandas", "matplotlib"}

	// popularPackages come first, so that they are named even if the list is cut.
	popularPackages = slices.Concat(assumedPackages, strings.Fields(`
		scipy seaborn sklearn statsmodels openpyxl xlsxwriter docx pptx reportlab pypdf plotly PIL`))
)

// A setting is all that the description of run_python depends on.
type setting struct {
	config     mayfly.Config
	python     string
	packages   []string
	notebook   bool
	aboutFiles string
	files      []entry
	functions  []upstream.Function
}

// description tells a model what it needs for its first try to work.
func (s *Session) description(ctx context.Context, functions []upstream.Function) string {
	current := setting{config: s.Config, python: "3", notebook: s.Notebook != "", aboutFiles: s.Files.about()}
	current.functions = functions
	for _, engine := range s.Sandbox.Engines(ctx) {
		if engine.Name != s.Config.Router.Forbid {
			current.python = engine.Python
			current.packages = append(current.packages, engine.Packages...)
		}
	}
	current.files, _ = s.Files.list(ctx) // the tool is of use even if no files can be named
	return current.describe()
}

func (s setting) describe() string {
	const opening = "Runs Python %s in a new sandbox, and returns what it printed and the value of its last expression."
	packages := s.allowedPackages()
	lines := []string{fmt.Sprintf(opening, s.python), s.aboutCarrying()}
	lines = append(lines, s.aboutModules(packages)...)
	lines = append(lines, "There is no network or shell, and nothing can be installed. Common IPython magics work.")
	if s.config.Policy.Screen {
		refused := slices.Concat([]string{"sockets", "subprocesses", "ctypes"}, s.config.Policy.Deny)
		list := joinWithin(refused, len(refused), maxDenyList)
		lines = append(lines, fmt.Sprintf("Code that uses %s is refused.", list))
	}
	if s.allows("mayfly") {
		lines = append(lines, aboutTables)
	}
	if slices.Contains(packages, "matplotlib") && s.config.MCP.Images > 0 {
		lines = append(lines, "matplotlib figures come back as images.")
	}
	lines = append(lines, s.aboutLimits(), "The working folder is /mnt/data. "+s.aboutFiles)

	if len(s.functions) > 0 {
		bytesLeft := maxDescription - len(strings.Join(lines, "\n")+"\n")
		if len(s.files) > 0 {
			bytesLeft -= max(bytesLeft/3, minFileList)
		}
		lines = slices.Insert(lines, 1, aboutFunctions(s.functions, bytesLeft))
	}

	description := strings.Join(lines, "\n")
	if len(s.files) == 0 {
		return description
	}
	description += "\nOpen these files by name: "
	return description + listFiles(s.files, maxDescription-len(description)-len(".")) + "."
}

func (s setting) allows(module string) bool {
	policy := s.config.Policy
	if slices.Contains(policy.Deny, module) {
		return false
	}
	return len(policy.AllowOnly) == 0 || slices.Contains(policy.AllowOnly, module)
}

// allowedPackages returns the popular ones, and then the others in order.
func (s setting) allowedPackages() []string {
	var allowed []string
	for _, name := range slices.Concat(popularPackages, slices.Sorted(slices.Values(s.packages))) {
		if slices.Contains(s.packages, name) && s.allows(name) && !slices.Contains(allowed, name) {
			allowed = append(allowed, name)
		}
	}
	return allowed
}

func (s setting) aboutModules(packages []string) []string {
	format := "Modules: %s."
	modules := slices.Concat([]string{"the standard library"}, packages)
	if only := s.config.Policy.AllowOnly; len(only) > 0 {
		format = "Only these modules may be imported: %s."
		modules = only
	}
	lines := []string{fmt.Sprintf(format, joinWithin(modules, len(modules), maxModuleList))}

	missing := slices.DeleteFunc(slices.Clone(assumedPackages), func(name string) bool {
		return slices.Contains(packages, name)
	})
	if len(missing) > 0 {
		lines = append(lines, fmt.Sprintf("Not available: %s.", strings.Join(missing, ", ")))
	}
	return lines
}

func (s setting) aboutCarrying() string {
	if !s.notebook {
		return "No variable or import carries over from one call to the next, so send a whole program each time."
	}
	if !s.config.Notebooks.Definitions {
		return "Variables that are data (numbers, text, containers, dates, arrays, data frames), imports, seeds, " +
			"options and files carry over from one call to the next. Functions, classes and most other objects do " +
			"not, and a reply names what was left behind. reset_notebook starts afresh."
	}
	return "Variables (data frames, fitted models, figures, workbooks too), functions, classes, imports, seeds, " +
		"options and files carry over from one call to the next, as in a Jupyter kernel. Generators, threads and " +
		"changes to modules do not, and a reply names what was left behind. reset_notebook starts afresh."
}

func (s setting) aboutLimits() string {
	const format = "Limits: %v, %s of memory, %s of written files. " +
		"A reply keeps about %s of text, so print summaries, not whole tables."
	limits := s.config.Limits
	return fmt.Sprintf(format, limits.Timeout,
		settings.Size(limits.Memory), settings.Size(limits.WrittenBytes), settings.Size(s.config.MCP.ReplyBytes))
}

// joinWithin lists as many of the names as fit in size bytes, and says how many of the total it has left out.
func joinWithin(names []string, total, size int) string {
	if all := strings.Join(names, ", "); len(names) == total && len(all) <= size {
		return all
	}
	size -= len(fmt.Sprintf("and %d more", total))
	var list strings.Builder
	for _, name := range names {
		if list.Len()+len(name)+len(", ") <= size {
			list.WriteString(name + ", ")
			total--
		}
	}
	return fmt.Sprintf("%sand %d more", list.String(), total)
}
