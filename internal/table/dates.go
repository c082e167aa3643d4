package table

import (
	"strconv"
	"strings"
	"time"
)

// A writtenDate is a date as a cell has it, perhaps with a time.
type writtenDate struct {
	year, month, day int
	eitherOrder      bool // the month and the day may be the other way round
	yearFirst        bool
	shortYear        bool // the year had two digits
	hasTime          bool
	timeOfDay
}

type timeOfDay struct {
	sinceMidnight time.Duration // in UTC if it has a zone, so it may be negative or more than a day
	zoned         bool
}

// noNumber stands for a field that a text does not have.
const noNumber = -1

// A dateScanner takes the fields of a date from the front of a text.
type dateScanner struct{ rest string }

// number takes from least to most digits, or returns noNumber.
func (s *dateScanner) number(least, most int) int {
	digits, rest := cutDigits(s.rest)
	if len(digits) < least || len(digits) > most {
		return noNumber
	}
	s.rest = rest
	n, _ := strconv.Atoi(digits) // A few digits always parse.
	return n
}

// take takes the first of the choices that comes next, in any case, and reports whether there was one.
func (s *dateScanner) take(choices ...string) bool {
	for _, choice := range choices {
		if len(s.rest) >= len(choice) && strings.EqualFold(s.rest[:len(choice)], choice) {
			s.rest = s.rest[len(choice):]
			return true
		}
	}
	return false
}

// monthName takes an English month, whole or abbreviated, or returns noNumber.
func (s *dateScanner) monthName() int {
	const abbreviated = 3
	if len(s.rest) <= abbreviated || !isLetter(s.rest[0]) {
		return noNumber
	}
	for month := time.January; month <= time.December; month++ {
		name := month.String()
		if s.take(name, name[:abbreviated]+".", name[:abbreviated]) {
			s.take("t.", "t") // as in Sept
			return int(month)
		}
	}
	return noNumber
}

// ordinalDay takes a day such as 5 or 5th.
func (s *dateScanner) ordinalDay() int {
	day := s.number(1, 2)
	s.take("st", "nd", "rd", "th")
	return day
}

// year takes four digits, or two, which stand for 1969 to 2068 as in POSIX.
func (s *dateScanner) year() (year int, short bool) {
	const firstOfLastCentury = 69
	year = s.number(4, 4)
	if year != noNumber {
		return year, false
	}
	year = s.number(2, 2)
	switch {
	case year == noNumber:
		return noNumber, false
	case year >= firstOfLastCentury:
		return 1900 + year, true
	default:
		return 2000 + year, true
	}
}

// parseDate reads a date, with or without a time. It is false unless there is such a day in one order or the other.
func parseDate(text string) (d writtenDate, ok bool) {
	const shortest, longest = len("1/1/24"), 48
	if len(text) < shortest || len(text) > longest {
		return d, false
	}
	s := &dateScanner{rest: text}
	digits, afterDigits := cutDigits(text)
	switch {
	case afterDigits == "":
		return d, false
	case len(digits) == 4:
		d, ok = s.yearFirst()
	case digits == "":
		d, ok = s.monthNameFirst()
	default:
		d, ok = s.yearLast(afterDigits[:1])
	}
	if !ok {
		return d, false
	}

	if s.rest != "" {
		if !s.take("T", ", ", " ") {
			return d, false
		}
		d.hasTime = true
		d.timeOfDay, ok = parseTimeOfDay(s.rest)
	}
	return d, ok && (d.exists(monthFirst) || d.exists(dayFirst))
}

// yearFirst reads dates such as 2024-01-31 and 2024年1月31日.
func (s *dateScanner) yearFirst() (d writtenDate, ok bool) {
	length := len(s.rest)
	d = writtenDate{year: s.number(4, 4), yearFirst: true}

	var afterMonth, afterDay string
	switch {
	case s.take("-"):
		afterMonth = "-"
	case s.take("/"):
		afterMonth = "/"
	case s.take("年"):
		afterMonth, afterDay = "月", "日"
	case length >= len("2024.01.31") && s.take("."): // A shorter one is more likely a version.
		afterMonth = "."
	default:
		return d, false
	}

	d.month = s.number(1, 2)
	if !s.take(afterMonth) {
		return d, false
	}
	d.day = s.number(1, 2)
	return d, s.take(afterDay)
}

// monthNameFirst reads dates such as "Jan 31st, 2024".
func (s *dateScanner) monthNameFirst() (d writtenDate, ok bool) {
	d.month = s.monthName()
	if !s.take(" ", "-") {
		return d, false
	}
	d.day = s.ordinalDay()
	if !s.take(", ", " ", "-") {
		return d, false
	}
	d.year, d.shortYear = s.year()
	return d, true
}

// yearLast reads dates such as "31 Jan 2024", 31.01.2024 and 1/31/24. The separator is what follows the first number.
func (s *dateScanner) yearLast(separator string) (d writtenDate, ok bool) {
	length := len(s.rest)
	first := s.ordinalDay()
	if !s.take("-", "/", ". ", ".", " ") {
		return d, false
	}

	if month := s.monthName(); month != noNumber {
		d = writtenDate{day: first, month: month}
		ok = s.take("-", "/", ", ", " ")
		d.year, d.shortYear = s.year()
		return d, ok
	}

	d = writtenDate{month: first, day: s.number(1, 2), eitherOrder: true}
	if separator == " " || !s.take(separator) {
		return d, false
	}
	d.year, d.shortYear = s.year()
	// With a short year, 1.2.10 is more likely a version, and 12-03-45 a bank's sort code.
	mayHaveShortYear := separator == "/" || separator == "." && length >= len("31.01.24")
	return d, !d.shortYear || mayHaveShortYear
}

// parseTimeOfDay reads times such as 13:05, "1:05:30 PM" and 13:05:30.25+01:00.
func parseTimeOfDay(text string) (timeOfDay, bool) {
	s := &dateScanner{rest: text}
	hour := s.number(1, 2)
	if hour == noNumber || !s.take(":") {
		return timeOfDay{}, false
	}
	minute := s.number(2, 2)
	if minute == noNumber || minute > 59 {
		return timeOfDay{}, false
	}
	seconds, ok := s.seconds()
	if !ok {
		return timeOfDay{}, false
	}
	hour, ok = s.hourOfDay(hour)
	if !ok {
		return timeOfDay{}, false
	}

	local := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + seconds
	if s.rest == "" {
		return timeOfDay{sinceMidnight: local}, true
	}
	offset, ok := s.zoneOffset()
	return timeOfDay{sinceMidnight: local - offset, zoned: true}, ok
}

// seconds takes a text such as ":30.25", if one comes next. It refuses what Python's microseconds cannot hold.
func (s *dateScanner) seconds() (time.Duration, bool) {
	const places = 6
	if !s.take(":") {
		return 0, true
	}
	whole := s.number(2, 2)
	var fraction string
	if s.take(".", ",") {
		fraction, s.rest = cutDigits(s.rest)
		fraction = strings.TrimRight(fraction, "0")
	}
	if whole == noNumber || whole > 59 || len(fraction) > places {
		return 0, false
	}
	microseconds, _ := strconv.Atoi((fraction + "000000")[:places]) // A few digits always parse.
	return time.Duration(whole)*time.Second + time.Duration(microseconds)*time.Microsecond, true
}

// hourOfDay takes AM or PM, if one comes next, and returns the hour from 0 to 23.
func (s *dateScanner) hourOfDay(hour int) (int, bool) {
	onClockFace := hour >= 1 && hour <= 12
	switch {
	case s.take(" AM", "AM"):
		return hour % 12, onClockFace
	case s.take(" PM", "PM"):
		return hour%12 + 12, onClockFace
	default:
		return hour, hour <= 23
	}
}

// zoneOffset reads the rest of the text as a time zone.
func (s *dateScanner) zoneOffset() (time.Duration, bool) {
	if s.take("Z", " UTC", " GMT") {
		return 0, s.rest == ""
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		parsed, err := time.Parse(layout, strings.TrimPrefix(s.rest, " "))
		if err == nil {
			_, seconds := parsed.Zone()
			return time.Duration(seconds) * time.Second, true
		}
	}
	return 0, false
}

// A dateOrder says how to read a date such as 01/02/2024.
type dateOrder bool

const (
	monthFirst dateOrder = false
	dayFirst   dateOrder = true
)

// time returns false if there is no such day, or if Python's dates cannot hold it.
func (d writtenDate) time(order dateOrder) (time.Time, bool) {
	month, day := d.month, d.day
	if d.eitherOrder && order == dayFirst {
		month, day = day, month
	}
	if d.year < 1 || month < 1 || month > 12 {
		return time.Time{}, false
	}
	midnight := time.Date(d.year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	when := midnight.Add(d.sinceMidnight)
	return when, midnight.Day() == day && when.Year() >= 1 && when.Year() <= 9999
}

func (d writtenDate) exists(order dateOrder) bool {
	_, ok := d.time(order)
	return ok
}

// appendISO writes a time as SQLite's own functions do, so that texts sort as times.
func appendISO(text []byte, when time.Time, kind Type, zoned bool) []byte {
	if kind == Date {
		return when.AppendFormat(text, time.DateOnly)
	}
	text = when.AppendFormat(text, time.DateTime)
	if when.Nanosecond() != 0 {
		text = when.AppendFormat(text, ".000000")
	}
	if zoned {
		text = append(text, "+00:00"...)
	}
	return text
}
