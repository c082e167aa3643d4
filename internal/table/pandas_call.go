package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxCall keeps the call within what a model can be shown.
const maxCall = 6000

// pandasMissing is what pandas takes for missing unless it is told otherwise.
var pandasMissing = []string{
	"", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN", "<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null",
}

var pandasEncodings = map[string]string{"utf-8-sig": utf8Name, "utf-16le": "utf-16-le", "utf-16be": "utf-16-be", "shift_jis": "cp932", "gbk": "gb18030"}

type call struct {
	*Table
	arguments []string
	after     string // methods called on the frame
}

func (c *call) add(when bool, format string, args ...any) {
	if when {
		c.arguments = append(c.arguments, fmt.Sprintf(format, args...))
	}
}

func literals(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = literal(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// PandasCall returns Python that loads the file as it was read here. If that is too
// long to show, or pandas cannot, it goes by way of this reader.
func (t *Table) PandasCall(name, options string) string {
	c := &call{Table: t, arguments: []string{literal(name)}}
	c.describeFile(name)
	expressible := c.describeValues() && t.Alarms == 0 && t.Dialect.Encoding != mixedName && len(t.Columns) > 0
	if text := "pandas.read_csv(" + strings.Join(c.arguments, ", ") + ")" + c.after; expressible && len(text) <= maxCall {
		return text
	} else if options != "{}" {
		return fmt.Sprintf("mayfly.read_csv(%s, **json.loads(%s)).to_pandas()", literal(name), literal(options))
	}
	return fmt.Sprintf("mayfly.read_csv(%s).to_pandas()", literal(name))
}

func (c *call) describeFile(name string) {
	d, encoding := c.Dialect, c.Dialect.Encoding
	if own, ok := pandasEncodings[encoding]; ok {
		encoding = own
	}
	c.add(d.Delimiter != ",", "sep=%s", literal(d.Delimiter))
	c.add(d.Quote == "", "quoting=3")
	c.add(d.Quote != "" && d.Quote != `"`, "quotechar=%s", literal(d.Quote))
	c.add(d.Escape != "", "escapechar=%s", literal(d.Escape))
	c.add(encoding != utf8Name, "encoding=%s", literal(encoding))
	c.add(d.Gzip && !strings.HasSuffix(name, ".gz"), `compression="gzip"`)
	c.add(!d.Gzip && strings.HasSuffix(name, ".gz"), "compression=None")
	c.add(d.SkipRows > 0, "skiprows=%d", d.SkipRows)
	c.add(c.padded, "skipinitialspace=True")
	var names []string
	for _, column := range c.Columns {
		names = append(names, column.Name)
	}
	c.add(!d.Header, "header=None, names=%s", literals(names))
	c.add(d.Header && (c.renamed || c.padded), "header=0, names=%s", literals(names))
	c.add(c.uneven, "usecols=range(%d), index_col=False", len(names))
	if c.emptyRows {
		c.after = `.dropna(how="all", ignore_index=True)`
	}
}

// describeValues reports whether one call can say it all.
func (c *call) describeValues() bool {
	var types, missing, converters, dates, formats, truths, lies, decimals, thousands, conversions []string
	ownMissing := false
	for _, column := range c.Columns {
		name, s := literal(column.Name), column.spelling
		words := union(slices.Clone(s.missing), "")
		missing = append(missing, name+": "+literals(words))
		ownMissing = ownMissing || slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(pandasMissing, word) })
		switch column.Type {
		case Text:
			for code := int32(0); int(code) < column.Len() && !ownMissing; code++ {
				ownMissing = len(column.Entry(code)) < 9 && slices.Contains(pandasMissing, string(column.Entry(code)))
			}
			if c.padded {
				converters = append(converters, fmt.Sprintf("%s: lambda s: None if s.strip() in %s else s.strip()", name, literals(words)))
			} else if s.numberLike {
				types = append(types, name+": str")
			}
		case Date, Datetime:
			if s.zoned || c.padded {
				conversions = append(conversions, fmt.Sprintf(`%s: lambda d: pandas.to_datetime(d[%[1]s].str.strip(), format="mixed", dayfirst=%s, utc=%s)`, name, python(s.dayFirst), python(s.zoned)))
			} else {
				dates, formats = append(dates, column.Name), union(formats, python(s.dayFirst))
			}
		case Boolean:
			types, truths, lies = append(types, name+`: "boolean"`), union(truths, s.truths...), union(lies, s.lies...)
		case Integer:
			if column.Missing > 0 || c.emptyRows {
				types = append(types, name+`: "Int64"`)
			}
		case Float:
			decimals = union(decimals, cmp.Or(s.decimal, "."))
		}
		if s.thousands != "" {
			thousands = union(thousands, s.thousands)
		}
		if s.thousands != "" && len(types) > 0 && strings.HasPrefix(types[len(types)-1], name) || c.padded && column.Numbers != nil && (column.Missing > 0 || column.Type == Boolean) {
			return false // pandas' nullable types know neither thousands nor padding
		}
	}
	c.add(slices.Contains(decimals, ",") || slices.Contains(thousands, "."), `decimal=","`)
	c.add(len(thousands) > 0, "thousands=%s", literal(strings.Join(thousands, "")))
	c.add(len(types) > 0, "dtype={%s}", strings.Join(types, ", "))
	c.add(len(converters) > 0, "converters={%s}", strings.Join(converters, ", "))
	c.add(len(truths)+len(lies) > 0, "true_values=%s, false_values=%s", literals(truths), literals(lies))
	c.add(ownMissing, "keep_default_na=False, na_values={%s}", strings.Join(missing, ", "))
	c.add(len(dates) > 0, `parse_dates=%s, date_format="mixed"`, literals(dates))
	c.add(slices.Contains(formats, "True"), "dayfirst=True")
	if len(conversions) > 0 {
		c.after += ".assign(**{" + strings.Join(conversions, ", ") + "})"
	}
	marks := strings.Join(thousands, "")
	return len(decimals) <= 1 && len(formats) <= 1 && len(marks) <= 1 && !slices.Contains(decimals, marks)
}

func python(is bool) string { return map[bool]string{true: "True", false: "False"}[is] }
