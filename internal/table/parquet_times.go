package table

import (
	"encoding/binary"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/table/parquet"
)

const secondsPerDay = 24 * 60 * 60

// convertTimestamps gives dates if there is no zone and all are at midnight, which is how pandas stores dates.
func (c *parquetColumn) convertTimestamps(raw *Column) error {
	var hasTime, hasNanoseconds, isOutOfRange bool
	for row := range c.table.Rows {
		if raw.isMissing(row) {
			continue
		}
		when := c.timeAt(raw, row)
		hasTime = hasTime || when.Unix()%secondsPerDay != 0 || when.Nanosecond() != 0
		hasNanoseconds = hasNanoseconds || when.Nanosecond()%1000 != 0
		isOutOfRange = isOutOfRange || when.Year() < 1 || when.Year() > 9999
	}

	zoned := c.field.Zone != ""
	form := Date
	if hasTime || zoned {
		form = Datetime
	}
	if hasNanoseconds {
		c.note("has times with nanoseconds, which are cut to microseconds")
	}
	if zoned && c.field.Zone != "UTC" {
		c.note("has times in the zone %s, which are read in UTC", Quote(c.field.Zone))
	}
	kind := form
	if isOutOfRange {
		c.note("stays text: it has years before 1 or after 9999")
		c.spelling.explained = true
		kind = Text
	}
	return c.setTexts(raw, kind, func(text []byte, row int) []byte {
		return appendISO(text, c.timeAt(raw, row).Truncate(time.Microsecond), form, zoned)
	})
}

func (c *parquetColumn) timeAt(raw *Column, row int) time.Time {
	const julianDayOf1970 = 2_440_588
	switch c.field.Kind {
	case parquet.Date:
		return time.Unix(int64(raw.Numbers[row])*secondsPerDay, 0).UTC()
	case parquet.Int96:
		bytes := raw.Entry(raw.Codes[row])
		days := int64(int32(binary.LittleEndian.Uint32(bytes[8:]))) - julianDayOf1970
		return time.Unix(days*secondsPerDay, int64(binary.LittleEndian.Uint64(bytes))).UTC()
	default:
		count := int64(raw.Numbers[row])
		perSecond := int64(time.Second / c.field.Unit)
		return time.Unix(count/perSecond, count%perSecond*int64(c.field.Unit)).UTC()
	}
}
