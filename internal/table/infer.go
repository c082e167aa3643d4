package table

import (
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"
)

// maxValue is longer than any number or date.
const maxValue = 512

// A draft is a column of text whose type is being worked out, from its dictionary.
type draft struct {
	*reader
	*Column
	wanted Type // by the options
	notes  []string
	err    error

	// What each decimal mark would make of it, if it fits every value.
	byPoint, byComma []number
}

func (d *draft) note(format string, args ...any) {
	d.notes = append(d.notes, "column "+Quote(d.Name)+" "+fmt.Sprintf(format, args...))
}

func (d *draft) isMissing(text string) bool {
	if words := d.options.Missing; words != nil {
		return slices.Contains(*words, text) || text == "" && d.wanted != Text
	}
	return isMissingWord(text)
}

// values yields each entry that is not missing.
func (d *draft) values() iter.Seq2[int32, string] {
	return func(yield func(int32, string) bool) {
		for code := range int32(d.Len()) {
			if code%4096 == 4095 && d.ctx.Err() != nil {
				return
			}
			entry, text := d.Entry(code), ""
			if len(entry) > maxValue {
				text = string(entry[:maxValue]) + "…"
			} else {
				text = strings.TrimSpace(string(entry))
			}
			if !d.isMissing(text) && !yield(code, text) {
				return
			}
		}
	}
}

// infer gives each column of text the narrowest type that every value of it surely has.
func (r *reader) infer() error {
	var drafts []*draft
	for _, c := range r.table.Columns {
		if c.Type == Text {
			drafts = append(drafts, &draft{reader: r, Column: c, wanted: r.options.typeOf(c.Name)})
		}
	}
	workers := min(runtime.GOMAXPROCS(0), 1+r.table.Rows/10_000)
	inParallel(workers, len(drafts), func(_, i int) { drafts[i].tryNumbers() })
	decimal := r.decimalMark(drafts)
	inParallel(workers, len(drafts), func(_, i int) { drafts[i].settle(decimal) })
	for _, d := range drafts {
		for _, note := range d.notes {
			r.table.note("%s", note)
		}
		if d.spelling.decimal == "," {
			r.table.Dialect.Decimal = ","
		}
		if err := errors.Join(r.ctx.Err(), d.err); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) tryNumbers() {
	if d.wanted != "" && d.wanted != Integer && d.wanted != Float {
		return
	}
	read := func(decimal byte) (numbers []number) {
		var float, big bool
		for code, text := range d.values() {
			n, ok := parseNumber(text, decimal, d.wanted != "")
			float, big = float || n.float, big || n.big()
			if !ok || d.wanted == "" && float && big || d.wanted == Integer && n.float {
				return nil
			} else if numbers == nil {
				if d.err = d.budget.Take(int64(d.Len()) * 32); d.err != nil {
					return nil
				}
				numbers = make([]number, d.Len())
			}
			numbers[code] = n
		}
		return numbers
	}
	if d.options.Decimal != "," {
		d.byPoint = read('.')
	}
	if d.options.Decimal != "." {
		d.byComma = read(',')
	}
}

// decimalMark is the one that the file's unambiguous columns agree on, or 0.
func (r *reader) decimalMark(drafts []*draft) byte {
	point := slices.ContainsFunc(r.table.Columns, func(c *Column) bool { return c.spelling.point }) ||
		slices.ContainsFunc(drafts, func(d *draft) bool { return d.byPoint != nil && d.byComma == nil })
	comma := slices.ContainsFunc(drafts, func(d *draft) bool { return d.byComma != nil && d.byPoint == nil })
	return map[[2]bool]byte{{true, false}: '.', {false, true}: ','}[[2]bool{point, comma}]
}

func (d *draft) settle(decimal byte) {
	wants := func(types ...Type) bool { return d.wanted == "" || slices.Contains(types, d.wanted) }
	switch {
	case d.err != nil:
	case wants(Integer, Float) && d.asNumbers(decimal):
	case wants(Boolean) && d.asBooleans():
	case wants(Date, Datetime) && d.asDates():
	case wants(Text):
		d.asText()
	default:
		d.refuse()
	}
}

func (d *draft) firstRow(code int32) int { return slices.Index(d.Codes, code) + 1 }

// refuse is for a type that the options ask for and a value does not have.
func (d *draft) refuse() {
	for code, text := range d.values() {
		n, number := parseNumber(text, (d.options.Decimal + ".")[0], true)
		m, moment := parseMoment(text)
		_, boolean := booleanOf(text, true)
		if !map[Type]bool{Integer: number && !n.float, Float: number, Date: moment && !m.timed, Datetime: moment, Boolean: boolean}[d.wanted] {
			d.err = errorf("column %s is not %s: row %d has %s", Quote(d.Name), d.wanted, d.firstRow(code), Quote(text))
			return
		}
		d.err = errorf("column %s cannot be read as %s: %s", Quote(d.Name), d.wanted, strings.Join(d.notes, "; "))
	}
	if d.err == nil && (d.wanted == Date || d.wanted == Datetime) { // every value is missing
		d.recode(d.wanted, func(int32) []byte { return nil })
	} else if d.err == nil {
		d.fill(d.wanted, func(int32) uint64 { return 0 })
	}
}

func (d *draft) asNumbers(decimal byte) bool {
	numbers, mark := d.byPoint, "."
	differs := -1
	for i := 0; d.byPoint != nil && i < len(d.byComma) && differs < 0; i++ {
		if d.byPoint[i] != d.byComma[i] {
			differs = i
		}
	}
	if numbers == nil || differs >= 0 && decimal == ',' {
		numbers, mark = d.byComma, ","
	}
	if differs >= 0 {
		example := string(d.Entry(int32(differs)))
		if plain := !strings.Contains(example, ",") && d.syntax.delimiter != ';'; decimal == 0 && !plain {
			d.note(`stays text: %s may have a decimal mark or a thousands separator; decimal="." or decimal="," settles it`, Quote(example))
			return false
		} else if strings.Contains(example, ",") == (mark == ".") {
			d.note(`has %s, read as thousands since the other columns have %q as their decimal mark: decimal=... overrides that`, Quote(example), mark)
		}
	}
	if numbers == nil {
		return false
	}
	float := d.wanted == Float
	for _, n := range numbers {
		if float = float || n.float; n.float {
			d.spelling.decimal = mark
		}
		if n.grouped != "" {
			d.spelling.thousands = n.grouped
		}
	}
	if float {
		d.fill(Float, func(code int32) uint64 { return numbers[code].asFloat() })
	} else {
		d.fill(Integer, func(code int32) uint64 { return numbers[code].bits })
	}
	return true
}

// present says which entries are values, and notes how the others are spelt.
func (d *draft) present() []bool {
	present := make([]bool, d.Len())
	for code := range d.values() {
		present[code] = true
	}
	for code, is := range present {
		if !is && len(d.spelling.missing) < 40 {
			d.spelling.missing = append(d.spelling.missing, string(d.Entry(int32(code))))
		}
	}
	return present
}

// fill turns the column into numbers.
func (d *draft) fill(kind Type, bits func(code int32) uint64) {
	if d.err = d.budget.Take(int64(len(d.Codes)) * 9); d.err != nil {
		return
	}
	present := d.present()
	d.Numbers, d.Absent = make([]uint64, len(d.Codes)), make([]bool, len(d.Codes))
	for row, code := range d.Codes {
		if d.Absent[row] = !present[code]; d.Absent[row] {
			d.Missing++
		} else {
			d.Numbers[row] = bits(code)
		}
	}
	if d.Type, d.Codes, d.Dictionary = kind, nil, (Dictionary{}); d.Missing == 0 {
		d.Absent = nil
	}
}

// recode gives each entry a new text, or none if that is nil.
func (d *draft) recode(kind Type, text func(code int32) []byte) {
	var fresh interner
	codes := make([]int32, d.Len())
	for code := range int32(len(codes)) {
		codes[code] = -1
		if entry := text(code); entry != nil {
			codes[code] = fresh.intern(entry)
		} else if len(d.spelling.missing) < 40 {
			d.spelling.missing = append(d.spelling.missing, string(d.Entry(code)))
		}
	}
	d.renumber(codes)
	d.Type, d.Dictionary = kind, fresh.Dictionary
}

func (d *draft) renumber(codes []int32) {
	for row, code := range d.Codes {
		if d.Codes[row] = codes[code]; codes[code] < 0 {
			d.Missing++
		}
	}
}

func booleanOf(text string, told bool) (value, ok bool) {
	if told && (text == "0" || text == "1") {
		return text == "1", true
	}
	value, ok = booleans[strings.ToLower(text)]
	return value, ok
}

func (d *draft) asBooleans() bool {
	var truths, lies []string
	values := map[int32]uint64{}
	for code, text := range d.values() {
		if is, ok := booleanOf(text, d.wanted != ""); !ok || len(values) > 64 {
			return false
		} else if values[code] = 0; is {
			truths, values[code] = append(truths, text), 1
		} else {
			lies = append(lies, text)
		}
	}
	// F, N and NO are also a sex, a direction and Norway: it takes their opposites to tell.
	all := strings.ToLower(strings.Join(slices.Concat(truths, lies), " "))
	if paired := len(truths) > 0 && len(lies) > 0 && strings.Contains(all, "y") == strings.Contains(all, "n"); !paired && d.wanted == "" &&
		!strings.Contains(all, "true") && !strings.Contains(all, "false") || all == "" {
		return false
	}
	d.spelling.truths, d.spelling.lies = truths, lies
	d.fill(Boolean, func(code int32) uint64 { return values[code] })
	return true
}

func (d *draft) asDates() bool {
	var moments []moment
	var unclear string
	kind, short, zoned, naive := Date, false, false, false
	monthFirst, dayFirst := !value(d.options.DayFirst), d.options.DayFirst == nil || *d.options.DayFirst
	for code, text := range d.values() {
		m, ok := parseMoment(text)
		if !ok || m.timed && d.wanted == Date {
			return false
		} else if moments == nil {
			if d.err = d.budget.Take(int64(d.Len()) * 96); d.err != nil {
				return true
			}
			moments = make([]moment, d.Len())
		}
		if m.eitherWay {
			_, one := m.time(false)
			_, other := m.time(true)
			if monthFirst, dayFirst = monthFirst && one, dayFirst && other; m.month != m.day {
				unclear = text
			}
		}
		if m.timed || d.wanted == Datetime {
			kind = Datetime
		}
		moments[code], short, zoned, naive = m, short || m.shortYear, zoned || m.zoned, naive || !m.zoned
	}
	switch {
	case moments == nil:
	case !monthFirst && !dayFirst:
		d.note("stays text: its dates do not all fit one order of day and month, or the order that dayfirst gives")
	case monthFirst && dayFirst && unclear != "":
		d.note("stays text: %s may have the day or the month first; dayfirst=True or dayfirst=False settles it", Quote(unclear))
	case zoned && naive:
		d.note("stays text: only some of its times have a zone")
	default:
		if short {
			d.note(`has years of two digits, read as 1969 to 2068: types={name: "text"} keeps them as they are`)
		}
		var text []byte
		d.spelling.dayFirst, d.spelling.zoned = dayFirst && !monthFirst, zoned
		d.recode(kind, func(code int32) []byte {
			when, ok := moments[code].time(!monthFirst)
			if text = appendISO(text[:0], when, kind, zoned); !ok {
				return nil
			}
			return text
		})
		return true
	}
	return false
}
