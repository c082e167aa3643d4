package table

// A dateColumn is a column's entries as dates, and what they have in common.
type dateColumn struct {
	dates []writtenDate // by code; the zero value for an entry that is missing

	fitsMonthFirst bool
	fitsDayFirst   bool
	ambiguous      string // a value whose meaning depends on that order

	hasEitherOrder bool
	hasYearFirst   bool
	beyondPandas   bool
	hasTime        bool
	hasShortYear   bool
	hasZoned       bool
	hasUnzoned     bool
}

// convertToDates returns false, and changes nothing but the notes, unless the values surely are dates.
func (d *draft) convertToDates() bool {
	column := d.parseDates()
	switch {
	case d.err != nil:
		return true // There is no point in trying another type.
	case column == nil:
		return false
	case !column.fitsMonthFirst && !column.fitsDayFirst:
		d.note("stays text: its dates do not all fit one order of day and month, or the order that dayfirst gives")
		return false
	case column.fitsMonthFirst && column.fitsDayFirst && column.ambiguous != "":
		d.note("stays text: %s may have the day or the month first; dayfirst=True or dayfirst=False settles it",
			Quote(column.ambiguous))
		return false
	case column.hasZoned && column.hasUnzoned:
		d.note("stays text: only some of its times have a zone")
		return false
	}
	if column.hasShortYear {
		d.note(`has years of two digits, read as 1969 to 2068: types={name: "text"} keeps them as they are`)
	}

	kind := Date
	if column.hasTime || d.wanted == Datetime {
		kind = Datetime
	}
	order := monthFirst
	if !column.fitsMonthFirst {
		order = dayFirst
	}
	d.spelling.dayFirst = order == dayFirst && column.hasEitherOrder
	// Told that the day comes first, pandas also takes 2024/1/2 for the first of February.
	d.spelling.beyondPandas = column.beyondPandas || d.spelling.dayFirst && column.hasYearFirst
	d.spelling.zoned = column.hasZoned

	var text []byte
	d.rewriteEntries(kind, func(code int32) []byte {
		when, ok := column.dates[code].time(order)
		if !ok {
			return nil
		}
		text = appendISO(text[:0], when, kind, column.hasZoned)
		return text
	})
	return true
}

// parseDates returns nil unless there are values, and each is a date.
func (d *draft) parseDates() *dateColumn {
	const bytesPerEntry = 96 // for the parsed date, and for its text in the new dictionary
	var column *dateColumn
	for code, text := range d.values() {
		date, ok := parseDate(text)
		if !ok || date.hasTime && d.wanted == Date {
			return nil
		}
		if column == nil {
			if !d.reserve(d.Len(), bytesPerEntry) {
				return nil
			}
			option := d.options.DayFirst
			column = &dateColumn{
				dates:          make([]writtenDate, d.Len()),
				fitsMonthFirst: option == nil || !*option,
				fitsDayFirst:   option == nil || *option,
			}
		}
		column.add(code, date, text)
	}
	return column
}

func (c *dateColumn) add(code int32, date writtenDate, text string) {
	c.dates[code] = date
	c.hasTime = c.hasTime || date.hasTime
	c.hasShortYear = c.hasShortYear || date.shortYear
	c.hasZoned = c.hasZoned || date.zoned
	c.hasUnzoned = c.hasUnzoned || !date.zoned
	c.hasYearFirst = c.hasYearFirst || date.yearFirst
	c.hasEitherOrder = c.hasEitherOrder || date.eitherOrder
	c.beyondPandas = c.beyondPandas || !pandasReadsDate(date, text)
	if !date.eitherOrder {
		return
	}
	c.fitsMonthFirst = c.fitsMonthFirst && date.exists(monthFirst)
	c.fitsDayFirst = c.fitsDayFirst && date.exists(dayFirst)
	if date.month != date.day {
		c.ambiguous = text
	}
}
