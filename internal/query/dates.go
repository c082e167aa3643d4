package query

import (
	"strconv"
	"strings"
	"time"
)

// ofTimes binds a function of a time and its modifiers, which must be fixed.
func ofTimes(k kind, function func(time.Time) value) func(*scope, []*expr) *expr {
	return func(s *scope, args []*expr) *expr {
		if args[0].kind.isNumber() {
			panic(declined("a number as a time"))
		}
		var modifiers []func(time.Time) time.Time
		for _, arg := range args[1:] {
			modifiers = append(modifiers, parseModifier(constantText(arg)))
		}
		return s.tabulate(k, args[:1], func(args []value) value {
			when := checkYear(parseTime(args[0].text))
			for _, modify := range modifiers {
				when = checkYear(modify(when))
			}
			return function(when)
		})
	}
}

func constantText(e *expr) string {
	if e.constant == nil || e.kind != textKind {
		panic(declined("anything but a fixed text here"))
	}
	return e.constant.text
}

// checkYear keeps to the years in which SQLite's calendar is Go's.
func checkYear(when time.Time) time.Time {
	if year := when.Year(); year < 1000 || year > 9998 {
		panic(declined("a distant year"))
	}
	return when
}

// parseTime takes the forms in which tables have dates and times, to the millisecond at which SQLite rounds them.
func parseTime(text string) time.Time {
	layout := time.DateOnly
	if len(text) > len(layout) {
		text = strings.TrimSuffix(text, "+00:00")
		layout = time.DateTime
	}
	// Go would also take an hour of one digit, more spaces, or a comma before the fraction.
	const firstColon, fraction = len("2006-01-02 15"), len(time.DateTime)
	isStrict := layout == time.DateOnly ||
		len(text) >= fraction && text[firstColon] == ':' && isDigit(text[firstColon-2]) &&
			(len(text) == fraction || text[fraction] == '.')

	when, err := time.Parse(layout, text)
	if err != nil || !isStrict || when.Nanosecond()%int(time.Millisecond) != 0 {
		panic(declined("a time in another form"))
	}
	return when
}

func parseModifier(modifier string) func(time.Time) time.Time {
	const maxAmount = 100_000
	modifier = lowerASCII(modifier)
	switch modifier {
	case "start of day":
		return func(t time.Time) time.Time { return midnight(t.Date()) }
	case "start of month":
		return func(t time.Time) time.Time { return midnight(t.Year(), t.Month(), 1) }
	case "start of year":
		return func(t time.Time) time.Time { return midnight(t.Year(), time.January, 1) }
	}

	first, second, _ := strings.Cut(modifier, " ")
	if first == "weekday" && len(second) == 1 && '0' <= second[0] && second[0] <= '6' {
		wanted := int(second[0] - '0')
		return func(t time.Time) time.Time { return t.AddDate(0, 0, (wanted-int(t.Weekday())+7)%7) }
	}
	amount, err := strconv.Atoi(first)
	if err != nil || amount < -maxAmount || amount > maxAmount {
		panic(declined("another modifier of a time"))
	}
	switch strings.TrimSuffix(second, "s") {
	case "minute":
		return func(t time.Time) time.Time { return t.Add(time.Duration(amount) * time.Minute) }
	case "hour":
		return func(t time.Time) time.Time { return t.Add(time.Duration(amount) * time.Hour) }
	case "day":
		return func(t time.Time) time.Time { return t.AddDate(0, 0, amount) }
	case "month":
		return func(t time.Time) time.Time { return t.AddDate(0, amount, 0) }
	case "year":
		return func(t time.Time) time.Time { return t.AddDate(amount, 0, 0) }
	default:
		panic(declined("another modifier of a time"))
	}
}

func midnight(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func julianDay(when time.Time) value {
	const millisecondsPerDay = 86_400_000
	const unixEpoch = 2440587.5 * millisecondsPerDay
	return realValue(float64(when.UnixMilli()+unixEpoch) / millisecondsPerDay)
}

func unixEpoch(when time.Time) value { return intValue(when.Unix()) }

func bindStrftime(s *scope, args []*expr) *expr {
	return formatTimeAs(constantText(args[0]))(s, args[1:])
}

func formatTimeAs(format string) func(*scope, []*expr) *expr {
	return ofTimes(textKind, func(when time.Time) value {
		var out []byte
		for i := 0; i < len(format); i++ {
			if format[i] != '%' {
				out = append(out, format[i])
				continue
			}
			i++
			if i == len(format) {
				panic(declined("a format that ends in %"))
			}
			out = appendTimePart(out, format[i], when)
		}
		return textValue(string(out))
	})
}

// timeLayouts are the letters of strftime that Go has a layout for.
var timeLayouts = [256]string{
	'Y': "2006", 'm': "01", 'd': "02", 'j': "002", 'F': time.DateOnly,
	'H': "15", 'M': "04", 'S': "05", 'R': "15:04", 'T': time.TimeOnly,
	'%': "%",
}

func appendTimePart(out []byte, letter byte, when time.Time) []byte {
	if layout := timeLayouts[letter]; layout != "" {
		return when.AppendFormat(out, layout)
	}
	daysAfterMonday := (int(when.Weekday()) + 6) % 7
	switch letter {
	case 's':
		return strconv.AppendInt(out, when.Unix(), 10)
	case 'w':
		return append(out, '0'+byte(when.Weekday()))
	case 'u':
		return append(out, '1'+byte(daysAfterMonday))
	case 'W':
		week := byte((when.YearDay() + 6 - daysAfterMonday) / 7)
		return append(out, '0'+week/10, '0'+week%10)
	default:
		panic(declined("another part of a time"))
	}
}
