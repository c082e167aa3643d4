package table

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxCallLength keeps the call within what a model can be shown.
const maxCallLength = 6000

// compressedName matches the names from which pandas infers a compression.
var compressedName = regexp.MustCompile(`(?i)\.(gz|bz2|zip|xz|zst|tar)$`)

// PandasCall returns Python that loads the file as it was read here, with the options that are given as JSON. That is
// a call of pandas.read_csv if a short one can do it, and otherwise goes by way of this reader.
func (t *Table) PandasCall(name, options string) string {
	if t.Format != CSV {
		return readTableCall(name, options)
	}
	if call, ok := t.readCSVCall(name); ok && len(call) <= maxCallLength {
		return call
	}
	if options == "{}" {
		return fmt.Sprintf("mayfly.read_csv(%s).to_pandas()", pythonString(name))
	}
	return fmt.Sprintf("mayfly.read_csv(%s, **json.loads(%s)).to_pandas()", pythonString(name), pythonString(options))
}

// readTableCall is for the other formats. pandas' own readers know nothing of titles, merged cells or nested objects.
func readTableCall(name, options string) string {
	var parsed map[string]any
	_ = json.Unmarshal([]byte(options), &parsed) // The table was read with them.
	all := []string{pythonString(name)}
	for _, option := range slices.Sorted(maps.Keys(parsed)) {
		all = append(all, option+"="+pythonValue(parsed[option]))
	}
	return "mayfly.read_table(" + strings.Join(all, ", ") + ").to_pandas()"
}

// pythonValue returns a Python literal for a value that was JSON.
func pythonValue(value any) string {
	var items []string
	switch value := value.(type) {
	case string:
		return pythonString(value)
	case bool:
		return pythonBool(value)
	case float64:
		return formatFloat(value)
	case []any:
		for _, item := range value {
			items = append(items, pythonValue(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, pythonString(key)+": "+pythonValue(value[key]))
		}
		return pythonDict(items)
	default:
		return "None"
	}
}

// readCSVCall returns false if pandas cannot be told to read the file in the same way.
func (t *Table) readCSVCall(name string) (string, bool) {
	if !t.pandasFindsCells() {
		return "", false
	}
	values := pandasValues{table: t, textIsAtRisk: slices.ContainsFunc(t.Columns, affectsOtherColumns)}
	for _, column := range t.Columns {
		if !t.pandasReadsColumn(column) {
			return "", false
		}
		values.add(column)
	}
	if !values.agree() {
		return "", false
	}

	all := slices.Concat([]string{pythonString(name)}, t.fileArguments(name), values.arguments())
	call := "pandas.read_csv(" + strings.Join(all, ", ") + ")"
	if t.quirks.emptyRows {
		call += `.dropna(how="all", ignore_index=True)`
	}
	if len(values.conversions) > 0 {
		call += ".assign(**" + pythonDict(values.conversions) + ")"
	}
	return call, true
}

// affectsOtherColumns is true of a column that needs a setting which pandas applies to all. With words for true and
// false it takes a column of "y" for booleans, and with a point between thousands it takes 1.2.3 for 123.
func affectsOtherColumns(c *Column) bool { return c.Type == Boolean || c.spelling.thousands != "" }

// arguments are those of a Python call.
type arguments []string

func (a *arguments) addIf(wanted bool, format string, args ...any) {
	if wanted {
		*a = append(*a, fmt.Sprintf(format, args...))
	}
}

// fileArguments tell pandas how to find the file's cells.
func (t *Table) fileArguments(name string) arguments {
	d := t.Dialect
	encoding := pythonEncoding(d.Encoding)
	namedAsGzip := strings.HasSuffix(name, ".gz") && !strings.HasSuffix(name, ".tar.gz")
	var names []string
	for _, column := range t.Columns {
		names = append(names, column.Name)
	}

	var a arguments
	a.addIf(d.Delimiter != ",", "sep=%s", pythonString(d.Delimiter))
	a.addIf(d.Quote == "", "quoting=3")
	a.addIf(d.Quote != "" && d.Quote != `"`, "quotechar=%s", pythonString(d.Quote))
	a.addIf(d.Escape != "", "escapechar=%s", pythonString(d.Escape))
	a.addIf(encoding != utf8Name, "encoding=%s", pythonString(encoding))
	a.addIf(d.Gzip && !namedAsGzip, `compression="gzip"`)
	a.addIf(!d.Gzip && compressedName.MatchString(name), "compression=None")
	// Left to itself, pandas skips a row too many after a blank line that ends in CR.
	a.addIf(d.Newline == "\r", `lineterminator="\r"`)
	a.addIf(d.SkipRows > 0, "skiprows=%d", d.SkipRows)
	a.addIf(t.quirks.padded, "skipinitialspace=True")
	a.addIf(!d.Header, "header=None, names=%s", pythonList(names))
	a.addIf(d.Header && (t.renamed || t.quirks.padded), "header=0, names=%s", pythonList(names))
	a.addIf(t.uneven, "usecols=range(%d), index_col=False", len(names))
	return a
}

// pandasValues collects what pandas must be told about the columns' values.
type pandasValues struct {
	table        *Table
	textIsAtRisk bool // pandas might take any column of text for something else

	// These are items of Python dicts, by the column's name.
	dtypes      []string
	converters  []string
	naValues    []string
	conversions []string // to be applied to the frame once it is read

	// pandas takes these once for the whole file.
	dateColumns  []string
	dayFirst     []string // each of "True" and "False" that some column needs
	decimals     []string
	thousands    []string
	trueWords    []string
	falseWords   []string
	needsNAWords bool // pandas' own words for a missing value would give another result
}

func (v *pandasValues) add(column *Column) {
	name := pythonString(column.Name)
	s := column.spelling
	missingWords := union(slices.Clone(s.missingWords), "")
	v.naValues = append(v.naValues, name+": "+pythonList(missingWords))
	v.needsNAWords = v.needsNAWords || differsOnMissing(column)
	if s.thousands != "" {
		v.thousands = union(v.thousands, s.thousands)
	}

	switch column.Type {
	case Text:
		v.addText(column, missingWords)
	case Date, Datetime:
		v.addDates(column)
	case Boolean:
		v.dtypes = append(v.dtypes, name+`: "boolean"`)
		v.trueWords = union(v.trueWords, s.trueWords...)
		v.falseWords = union(v.falseWords, s.falseWords...)
	case Integer:
		if column.Missing > 0 || v.table.quirks.emptyRows {
			v.dtypes = append(v.dtypes, name+`: "Int64"`)
		}
	case Float:
		v.decimals = union(v.decimals, cmp.Or(s.decimal, "."))
		if s.declaredFloat {
			v.dtypes = append(v.dtypes, name+": float")
		}
	}
}

func (v *pandasValues) addText(column *Column, missingWords []string) {
	name := pythonString(column.Name)
	switch {
	case v.table.quirks.padded:
		converter := fmt.Sprintf("lambda s: None if s.strip() in %s else s.strip()", pythonList(missingWords))
		v.converters = append(v.converters, name+": "+converter)
	case column.spelling.numberLike, v.textIsAtRisk:
		v.dtypes = append(v.dtypes, name+": str")
	}
}

func (v *pandasValues) addDates(column *Column) {
	s := column.spelling
	if !s.zoned && !v.table.quirks.padded {
		v.dateColumns = append(v.dateColumns, column.Name)
		v.dayFirst = union(v.dayFirst, pythonBool(s.dayFirst))
		return
	}
	name := pythonString(column.Name)
	if v.textIsAtRisk {
		v.dtypes = append(v.dtypes, name+": str")
	}
	conversion := fmt.Sprintf(`lambda d: pandas.to_datetime(d[%s].str.strip(), format="mixed", dayfirst=%s, utc=%s)`,
		name, pythonBool(s.dayFirst), pythonBool(s.zoned))
	v.conversions = append(v.conversions, name+": "+conversion)
}

// differsOnMissing reports whether pandas, left to itself, would take other cells of a column for missing.
func differsOnMissing(column *Column) bool {
	for _, word := range column.spelling.missingWords {
		if !isMissingToPandas([]byte(word)) {
			return true
		}
	}
	if column.Type != Text {
		return false
	}
	for code := range int32(column.Len()) {
		if isMissingToPandas(column.Entry(code)) {
			return true
		}
	}
	return false
}

// agree reports whether the columns need the same of the settings that pandas takes for the whole file.
func (v *pandasValues) agree() bool {
	thousands := strings.Join(v.thousands, "") // pandas takes one byte.
	marksAgree := len(v.decimals) <= 1 && len(thousands) <= 1 && !slices.Contains(v.decimals, thousands)
	return marksAgree && len(v.dayFirst) <= 1
}

func (v *pandasValues) arguments() arguments {
	hasBooleans := len(v.trueWords)+len(v.falseWords) > 0
	var a arguments
	a.addIf(slices.Contains(v.decimals, ",") || slices.Contains(v.thousands, "."), `decimal=","`)
	a.addIf(len(v.thousands) > 0, "thousands=%s", pythonString(strings.Join(v.thousands, "")))
	a.addIf(len(v.dtypes) > 0, "dtype=%s", pythonDict(v.dtypes))
	a.addIf(len(v.converters) > 0, "converters=%s", pythonDict(v.converters))
	a.addIf(hasBooleans, "true_values=%s, false_values=%s", pythonList(v.trueWords), pythonList(v.falseWords))
	a.addIf(v.needsNAWords, "keep_default_na=False, na_values=%s", pythonDict(v.naValues))
	a.addIf(len(v.dateColumns) > 0, `parse_dates=%s, date_format="mixed"`, pythonList(v.dateColumns))
	a.addIf(slices.Contains(v.dayFirst, pythonBool(true)), "dayfirst=True")
	return a
}

func pythonList(texts []string) string {
	literals := make([]string, len(texts))
	for i, text := range texts {
		literals[i] = pythonString(text)
	}
	return "[" + strings.Join(literals, ", ") + "]"
}

func pythonDict(items []string) string { return "{" + strings.Join(items, ", ") + "}" }

func pythonBool(value bool) string {
	if value {
		return "True"
	}
	return "False"
}
