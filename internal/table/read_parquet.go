package table

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/mayfly-sandbox/mayfly/internal/table/parquet"
)

// readParquet reads the flat columns, and gives each the nearest of the table's types.
func (r *reader) readParquet(raw source) error {
	file, err := parquet.Open(raw, raw.size, r.spend)
	if err != nil {
		return err
	}
	var flat []parquet.Field
	var names, others []string
	for _, field := range file.Fields {
		if !isFlat(field) {
			others = append(others, Quote(field.Name))
			continue
		}
		flat = append(flat, field)
		names = append(names, field.Name)
	}

	t := r.table
	t.Dialect.Header = true
	const remedy = "pandas.read_parquet reads such columns, in a container"
	if len(others) > 0 && len(flat) == 0 {
		return errorf("its columns all hold lists, structures or the like: %s; %s", listOf(others), remedy)
	}
	if len(others) > 0 {
		t.note("these columns hold lists, structures or the like, and were left out: %s; %s", listOf(others), remedy)
	}
	if err := r.nameColumns(names, len(names)); err != nil {
		return err
	}

	columns := make([]parquetColumn, len(flat))
	err = r.readFields(file, flat, func(i int) error {
		columns[i] = parquetColumn{reader: r, Column: t.Columns[i], field: flat[i]}
		return columns[i].convert()
	})
	for _, c := range columns {
		for _, note := range c.notes {
			t.noteColumn(c.Column, "%s", note)
		}
	}
	return err
}

// A parquetColumn is a column whose raw values are being converted.
type parquetColumn struct {
	*reader
	*Column
	field parquet.Field
	notes []string
}

func (c *parquetColumn) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

func (c *parquetColumn) convert() error {
	// The raw column and the converted one are both in memory for a while.
	extra := bytesPerCell*int64(c.table.Rows) + int64(len(c.Bytes))
	if err := c.spend(extra); err != nil {
		return err
	}
	c.spelling.trust = inferNothing
	if err := c.convertValues(); err != nil {
		return err
	}
	if strings.HasPrefix(c.field.Extension, "pandas.") {
		c.note("is of the type %s, and holds the numbers that pandas keeps for that: use pandas.read_parquet",
			Quote(c.field.Extension))
	}
	if err := c.applyOptions(c.Column); err != nil {
		return err
	}
	return c.spend(-extra)
}

func (c *parquetColumn) convertValues() error {
	raw := *c.Column
	switch c.field.Kind {
	case parquet.Boolean:
		c.Type = Boolean
	case parquet.Float:
		c.setFloats(&raw, func(row int) float64 { return math.Float64frombits(raw.Numbers[row]) })
	case parquet.Half:
		c.setFloats(&raw, func(row int) float64 { return halfFloat(raw.Entry(raw.Codes[row])) })
	case parquet.Duration:
		c.note("holds durations, which are read as seconds")
		perSecond := float64(time.Second / c.field.Unit)
		c.setFloats(&raw, func(row int) float64 { return float64(int64(raw.Numbers[row])) / perSecond })
	case parquet.Unsigned:
		return c.convertUnsigned(&raw)
	case parquet.Decimal:
		return c.convertDecimals(&raw)
	case parquet.Date, parquet.Timestamp, parquet.Int96:
		return c.convertTimestamps(&raw)
	case parquet.Time:
		return c.setTexts(&raw, Text, func(text []byte, row int) []byte {
			return appendClock(text, int64(raw.Numbers[row]), c.field.Unit)
		})
	case parquet.UUID:
		return c.setTexts(&raw, Text, func(text []byte, row int) []byte {
			return append(text, uuid.UUID(raw.Entry(raw.Codes[row])).String()...)
		})
	case parquet.String, parquet.Binary:
		return c.convertBytes(&raw)
	}
	return nil
}

// setFloats takes NaN for missing, as the other formats and SQL do.
func (c *parquetColumn) setFloats(raw *Column, valueOf func(row int) float64) {
	*c.Column = Column{Name: c.Name, Type: Float, Numbers: make([]uint64, c.table.Rows), spelling: c.spelling}
	for row := range c.Numbers {
		value := math.NaN()
		if !raw.isMissing(row) {
			value = valueOf(row)
		}
		c.Numbers[row] = math.Float64bits(value)
		if math.IsNaN(value) {
			c.setMissing(row)
		}
	}
}

func (c *parquetColumn) setTexts(raw *Column, kind Type, appendText func(text []byte, row int) []byte) error {
	return c.fillTexts(c.Column, kind, func(text []byte, row int) ([]byte, bool) {
		if raw.isMissing(row) {
			return text, false
		}
		return appendText(text, row), true
	})
}

func halfFloat(bytes []byte) float64 {
	bits := binary.LittleEndian.Uint16(bytes)
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	value := math.Ldexp(0x400+fraction, exponent-25)
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		value = math.Inf(1)
	case exponent == 0x1f:
		value = math.NaN()
	}
	if bits>>15 == 1 {
		return -value
	}
	return value
}

func (c *parquetColumn) convertUnsigned(raw *Column) error {
	if !slices.ContainsFunc(raw.Numbers, func(value uint64) bool { return value > math.MaxInt64 }) {
		return nil
	}
	c.noteHugeIntegers()
	return c.setTexts(raw, Text, func(text []byte, row int) []byte {
		return strconv.AppendUint(text, raw.Numbers[row], 10)
	})
}

func (c *parquetColumn) noteHugeIntegers() {
	if c.options.typeOf(c.Name) == "" {
		c.note(`stays text: it has integers past 64 bits; types={name: "float"} reads them as numbers`)
	}
	c.spelling.explained = true
}

// convertDecimals gives integers if there is no fraction, and otherwise the nearest floats.
func (c *parquetColumn) convertDecimals(raw *Column) error {
	const (
		longestDecimal = 32 // bytes, in Arrow's widest
		exactDigits    = 15
	)
	for code := range int32(raw.Len()) {
		if len(raw.Entry(code)) > longestDecimal {
			return errorf("column %s has a decimal of more than 256 bits", Quote(c.Name))
		}
	}
	var fitsIntegers, fitsFloats = true, true
	err := c.setTexts(raw, Text, func(text []byte, row int) []byte {
		unscaled := unscaledDecimal(raw, row)
		digits := new(big.Int).Abs(unscaled).String()
		fitsIntegers = fitsIntegers && unscaled.IsInt64()
		fitsFloats = fitsFloats && len(strings.TrimRight(digits, "0")) <= exactDigits
		return appendDecimal(text, unscaled.Sign() < 0, digits, c.field.Scale)
	})
	exact := *c.Column
	switch {
	case err != nil, c.options.typeOf(c.Name) == Text:
		return err
	case c.field.Scale == 0 && !fitsIntegers:
		c.noteHugeIntegers()
		return nil
	case c.field.Scale == 0:
		c.setIntegers(raw)
		return nil
	case !fitsFloats:
		c.note(`has decimals with more digits than a float keeps, which are rounded: ` +
			`types={name: "text"} keeps them all`)
	}

	floats := make([]float64, exact.Len())
	for code := range floats {
		floats[code], _ = strconv.ParseFloat(string(exact.Entry(int32(code))), 64) // It was written just above.
	}
	c.setFloats(&exact, func(row int) float64 { return floats[exact.Codes[row]] })
	return nil
}

func (c *parquetColumn) setIntegers(raw *Column) {
	*c.Column = Column{Name: c.Name, Type: Integer, Numbers: make([]uint64, c.table.Rows), spelling: c.spelling}
	for row := range c.Numbers {
		if raw.isMissing(row) {
			c.setMissing(row)
		} else {
			c.Numbers[row] = uint64(unscaledDecimal(raw, row).Int64())
		}
	}
}

func unscaledDecimal(raw *Column, row int) *big.Int {
	if raw.Codes == nil {
		return big.NewInt(int64(raw.Numbers[row]))
	}
	bytes := raw.Entry(raw.Codes[row])
	value := new(big.Int).SetBytes(bytes)
	if len(bytes) > 0 && bytes[0] >= 0x80 { // It is in two's complement.
		value.Sub(value, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	return value
}

func appendDecimal(text []byte, negative bool, digits string, scale int) []byte {
	if negative {
		text = append(text, '-')
	}
	if scale == 0 {
		return append(text, digits...)
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	point := len(digits) - scale
	return fmt.Appendf(text, "%s.%s", digits[:point], digits[point:])
}

// convertBytes also drops the dictionary's entries that no row has.
func (c *parquetColumn) convertBytes(raw *Column) error {
	isText := true
	for code := range int32(raw.Len()) {
		isText = isText && utf8.Valid(raw.Entry(code))
	}
	if !isText {
		c.note("holds bytes that are not text, which are shown in hexadecimal")
		c.spelling.explained = true
	}

	texts := meteredInterner{spend: c.spend}
	newCodes := unseenCodes(raw.Len())
	for row, code := range raw.Codes {
		if code == missingCode {
			continue
		}
		if newCodes[code] == unseenCode {
			entry := raw.Entry(code)
			if !isText {
				entry = hex.AppendEncode(nil, entry)
			}
			newCode, err := texts.code(entry)
			if err != nil {
				return err
			}
			newCodes[code] = newCode
		}
		c.Codes[row] = newCodes[code]
	}
	dictionary, err := texts.finish()
	c.Dictionary = dictionary
	if err != nil {
		return err
	}
	return c.spend(-int64(len(raw.Bytes)))
}
