package query

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// asReal converts a number as arithmetic does, which rounds a big integer.
func asReal(e *expr) *expr {
	if e.kind == realKind {
		return e
	}
	return &expr{kind: realKind, eval: func(b *batch) vector {
		in := e.eval(b)
		if e.kind != intKind {
			return vector{reals: in.reals, nulls: in.nulls}
		}
		reals := b.reals()
		for i, n := range in.ints {
			reals[i] = float64(n)
		}
		return vector{reals: reals, nulls: in.nulls}
	}}
}

// asMixed keeps each number's value and type.
func asMixed(e *expr) *expr {
	if e.kind == mixedKind {
		return e
	}
	reals := asReal(e)
	return &expr{kind: mixedKind, eval: func(b *batch) vector {
		v := reals.eval(b)
		v.whole = filled(b.flags(), e.kind == intKind)
		if e.kind == intKind {
			checkExact(v)
		}
		return v
	}}
}

// checkExact declines a vector of mixedKind in which an integer may have been rounded.
func checkExact(v vector) {
	for i, x := range v.reals {
		if math.Abs(x) >= maxExact && v.whole[i] && !v.isNull(i) {
			panic(declined("a big integer beside reals"))
		}
	}
}

// asInteger cuts off a number's fraction.
func asInteger(e *expr) *expr {
	return &expr{kind: intKind, eval: func(b *batch) vector {
		in := e.eval(b)
		if e.kind == intKind {
			return in
		}
		ints := b.ints()
		for i, x := range in.reals {
			switch {
			case x >= math.MaxInt64:
				ints[i] = math.MaxInt64
			case x <= math.MinInt64:
				ints[i] = math.MinInt64
			default:
				ints[i] = int64(x)
			}
		}
		return vector{ints: ints, nulls: in.nulls}
	}}
}

// asCondition is 1 where a number is not 0.
func asCondition(e *expr) *expr {
	switch {
	case e.isCondition:
		return e
	case e.isNull():
		return nullOf(intKind)
	case e.kind == textKind:
		panic(declined("text as a condition"))
	}
	reals := asReal(e)
	return &expr{kind: intKind, isCondition: true, eval: func(b *batch) vector {
		in := reals.eval(b)
		truths := b.ints()
		for i, x := range in.reals {
			truths[i] = bit(x != 0)
		}
		return vector{ints: truths, nulls: in.nulls}
	}}
}

// asNumber takes text such as strftime's '07' for the integer that it is.
func (s *scope) asNumber(e *expr) *expr {
	if e.kind != textKind {
		return e
	}
	return s.tabulate(intKind, []*expr{e}, func(args []value) value {
		n, err := strconv.ParseInt(args[0].text, 10, 64)
		if err != nil {
			panic(declined("arithmetic on text"))
		}
		return intValue(n)
	})
}

// asText declines reals, which SQLite writes in its own way.
func (s *scope) asText(e *expr) *expr {
	switch e.kind {
	case textKind, nullKind:
		return e
	case intKind:
		return s.tabulate(textKind, []*expr{e}, func(args []value) value {
			return textValue(strconv.FormatInt(args[0].integer, 10))
		})
	default:
		panic(declined("a real as text"))
	}
}

// cast tells a type by parts of its name, in SQLite's order.
func (s *scope) cast(e *expr, typeName string) *expr {
	typeName = lowerASCII(typeName)
	has := func(part string) bool { return strings.Contains(typeName, part) }
	isReal := !has("blob") && (has("real") || has("float") || has("double"))
	switch {
	case e.isNull():
		return e
	case has("int") && e.kind == textKind:
		return s.tabulate(intKind, []*expr{e}, leadingInteger)
	case has("int"):
		return s.folded(asInteger(e), e)
	case has("char") || has("clob") || has("text"):
		return withoutAffinity(s.asText(e))
	case isReal && e.kind == textKind:
		return s.tabulate(realKind, []*expr{e}, func(args []value) value { return realValue(parseReal(args[0].text)) })
	case isReal:
		return withoutAffinity(s.folded(asReal(e), e))
	default:
		panic(declined("a cast to another type"))
	}
}

// withoutAffinity returns an expression that is declined wherever text is compared with a number.
func withoutAffinity(e *expr) *expr {
	plain := *e
	plain.field = nil
	plain.isLiteral = false
	return &plain
}

func leadingInteger(args []value) value {
	text := strings.TrimLeft(args[0].text, " \t\n\v\f\r")
	end := 0
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		end = 1
	}
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	// This gives 0 for no digits, and the nearest integer for too many, as SQLite does.
	n, _ := strconv.ParseInt(text[:end], 10, 64)
	return intValue(n)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

var plainReal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?$`)

// parseReal declines a number of so many digits that SQLite might not round it correctly.
func parseReal(text string) float64 {
	const maxDigits, maxBytes = 16, 40
	if len(text) > maxBytes {
		panic(declined("a long text as a real"))
	}
	parts := plainReal.FindStringSubmatch(text)
	if parts == nil || len(strings.Trim(strings.Replace(parts[1], ".", "", 1), "0")) > maxDigits {
		panic(declined("a real that is not plain"))
	}
	x, _ := strconv.ParseFloat(text, 64) // The pattern leaves no way to fail.
	return x
}

// parseNumber reads a literal, or text that a column of numbers is compared with.
func parseNumber(text string) value {
	if strings.ContainsAny(text, ".eE") {
		return realValue(parseReal(text))
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(declined("an integer that is not plain"))
	}
	return intValue(n)
}
