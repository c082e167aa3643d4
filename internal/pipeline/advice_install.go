package pipeline

import (
	"regexp"
	"strings"
)

var (
	// pandasAdvice is the sentence that ends pandas' error for an optional module. Its group is the module.
	pandasAdvice = regexp.MustCompile(` *Use pip or conda to install ([\w-]+)\.`)
	// installAdvice is how other libraries say the same.
	installAdvice = regexp.MustCompile(`(?i)\b(pip3?|conda) install\b|\b(use|using|with|via) .?(pip|conda)\b`)
	// installCommand is a line for a shell or for IPython, as the traceback of a SyntaxError quotes it.
	installCommand = regexp.MustCompile(`(?m)^\s*[!%]?\s*(pip3?|conda|python3? -m pip) install\b`)
)

// optionalSubstitutes say what to do without a module that pandas would like to have.
var optionalSubstitutes = map[string]string{
	"xlrd":           "ask for the file as .xlsx or CSV",
	"pyxlsb":         "ask for the file as .xlsx or CSV",
	"odfpy":          "ask for the file as .xlsx or CSV",
	"xlsxwriter":     `pass engine="openpyxl"`,
	"lxml":           `pass parser="etree" for XML, and use html.parser for HTML`,
	"html5lib":       "use html.parser",
	"beautifulsoup4": "use html.parser",
	"pytables":       "use CSV, pickle or sqlite3",
	"numba":          "leave out the argument engine",
	"numexpr":        `pass engine="python"`,
	"fsspec":         "pass the data in as a file",
}

// asksToInstall reports whether a failure would lead its reader to try pip.
func asksToInstall(failure Error) bool {
	switch failure.Type {
	case "SyntaxError":
		return installCommand.MatchString(failure.Traceback)
	case "ImportError", "ModuleNotFoundError":
		return installAdvice.MatchString(failure.Message)
	case "RuntimeError": // plotly's, for write_image
		return strings.Contains(failure.Message, "requires the Kaleido package")
	default:
		return false
	}
}

// withoutPandasAdvice takes out the advice to use pip, and says what to do instead if that is known.
func withoutPandasAdvice(text string) string {
	return pandasAdvice.ReplaceAllStringFunc(text, func(advice string) string {
		module := pandasAdvice.FindStringSubmatch(advice)[1]
		if substitute, ok := optionalSubstitutes[strings.ToLower(module)]; ok {
			return " Without " + module + ", " + substitute + "."
		}
		return ""
	})
}
