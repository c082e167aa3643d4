package table

import (
	"strconv"
	"strings"
	"time"
)

// A moment is a date as it is written, perhaps with a time.
type moment struct {
	year, month, day int
	eitherWay        bool // month and day may be the other way round
	shortYear        bool
	timed            bool
	clock
}

type clock struct {
	since time.Duration // midnight, less the zone's offset
	zoned bool
}

type dateText struct{ rest string }

// number takes from least to most digits, and returns -1 if there are not so many.
func (t *dateText) number(least, most int) int {
	digits, rest := leadingDigits(t.rest)
	if len(digits) < least || len(digits) > most {
		return -1
	}
	n, _ := strconv.Atoi(digits)
	t.rest = rest
	return n
}

func (t *dateText) take(choices ...string) bool {
	for _, choice := range choices {
		if len(t.rest) >= len(choice) && strings.EqualFold(t.rest[:len(choice)], choice) {
			t.rest = t.rest[len(choice):]
			return true
		}
	}
	return false
}

func (t *dateText) monthName() int {
	for m := time.January; m <= time.December && len(t.rest) > 3 && isLetter(t.rest[0]); m++ {
		if t.take(m.String(), m.String()[:3]+".", m.String()[:3]) {
			t.take("t.", "t") // Sept
			return int(m)
		}
	}
	return -1
}

func (t *dateText) year(m *moment) {
	if m.year = t.number(4, 4); m.year < 0 {
		if m.year = t.number(2, 2); m.year >= 0 {
			m.year, m.shortYear = 1969+(m.year+31)%100, true
		}
	}
}

func parseMoment(text string) (m moment, ok bool) {
	if len(text) < 6 || len(text) > 48 {
		return m, false
	}
	t := &dateText{text}
	first, after := leadingDigits(text)
	switch {
	case after == "":
		return m, false
	case len(first) == 4:
		m.year = t.number(4, 4)
		between := map[rune][2]string{'-': {"-"}, '/': {"/"}, '.': {"."}, '年': {"月", "日"}}[[]rune(after)[0]]
		ok = t.take("-", "/", ".", "年")
		m.month = t.number(1, 2)
		ok = t.take(between[0]) && ok
		m.day = t.number(1, 2)
		ok = t.take(between[1]) && ok && (between[0] != "." || len(text) >= 10)
	case first == "":
		m.month = t.monthName()
		ok = t.take(" ", "-")
		m.day = t.number(1, 2)
		t.take("st", "nd", "rd", "th")
		ok = t.take(", ", " ", "-") && ok
		t.year(&m)
	default:
		m.day = t.number(1, 2)
		t.take("st", "nd", "rd", "th")
		ok = t.take("-", "/", ". ", ".", " ")
		if m.month = t.monthName(); m.month > 0 {
			ok = t.take("-", "/", ", ", " ") && ok
			t.year(&m)
			break
		}
		m.month, m.day, m.eitherWay = m.day, t.number(1, 2), true
		ok = ok && after[0] != ' ' && t.take(after[:1])
		t.year(&m)
		ok = ok && (!m.shortYear || after[0] == '/' || after[0] == '.' && len(text) >= 8) // not a version, nor a sort code
	}
	if m.timed = t.rest != ""; m.timed && ok {
		if ok = t.take("T", ", ", " "); ok {
			m.clock, ok = parseClock(t.rest)
		}
	}
	_, asWritten := m.time(false)
	_, swapped := m.time(true)
	return m, ok && (asWritten || swapped)
}

func parseClock(text string) (c clock, ok bool) {
	t := &dateText{text}
	hour, minute, second, fraction := t.number(1, 2), -1, 0, ""
	if t.take(":") {
		minute = t.number(2, 2)
	}
	if t.take(":") {
		if second = t.number(2, 2); t.take(".", ",") {
			fraction, t.rest = leadingDigits(t.rest)
		}
	}
	if morning := t.take(" AM", "AM"); morning || t.take(" PM", "PM") {
		if hour < 1 || hour > 12 {
			return c, false
		} else if hour %= 12; !morning {
			hour += 12
		}
	}
	if fraction = strings.TrimRight(fraction, "0"); hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59 || len(fraction) > 6 {
		return c, false
	}
	micro, _ := strconv.Atoi((fraction + "000000")[:6])
	c.since = time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(micro)*time.Microsecond
	if c.zoned = t.rest != ""; !c.zoned || t.take("Z", " UTC", " GMT") {
		return c, t.rest == ""
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if zone, err := time.Parse(layout, strings.TrimPrefix(t.rest, " ")); err == nil {
			_, offset := zone.Zone()
			c.since -= time.Duration(offset) * time.Second
			return c, true
		}
	}
	return c, false
}

// time is false if there is no such day.
func (m moment) time(dayFirst bool) (time.Time, bool) {
	if m.eitherWay && dayFirst {
		m.month, m.day = m.day, m.month
	}
	day := time.Date(m.year, time.Month(m.month), m.day, 0, 0, 0, 0, time.UTC)
	when := day.Add(m.since)
	return when, m.year >= 1 && m.month >= 1 && m.month <= 12 && day.Day() == m.day && when.Year() >= 1 && when.Year() <= 9999
}

// appendISO writes as SQLite's own functions do, so that texts sort as times.
func appendISO(to []byte, when time.Time, kind Type, zoned bool) []byte {
	if kind == Date {
		return when.AppendFormat(to, time.DateOnly)
	} else if to = when.AppendFormat(to, time.DateTime); when.Nanosecond() != 0 {
		to = when.AppendFormat(to, ".000000")
	}
	if zoned {
		to = append(to, "+00:00"...)
	}
	return to
}
