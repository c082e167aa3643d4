package query

import (
	"math"
	"strings"

	"github.com/sqlc-dev/meyer/ast"
)

// A function is one of SQLite's scalar functions, with the fewest and the most arguments that it is bound for.
type function struct {
	fewest, most int
	bind         func(s *scope, args []*expr) *expr
}

const maxArguments = 32

var functions = map[string]function{
	"coalesce": {2, maxArguments, (*scope).coalesce},
	"ifnull":   {2, 2, (*scope).coalesce},
	"iif":      {3, 3, func(s *scope, args []*expr) *expr { return s.choose(args[:1], args[1:]) }},
	"nullif":   {2, 2, func(s *scope, args []*expr) *expr { return s.nullIf(args[0], args[1]) }},
	"min":      {2, maxArguments, func(s *scope, args []*expr) *expr { return s.extreme(ast.OpLe, args) }},
	"max":      {2, maxArguments, func(s *scope, args []*expr) *expr { return s.extreme(ast.OpGt, args) }},

	"abs":     {1, 1, ofNumbers(func(args []*expr) *expr { return absolute(args[0]) })},
	"round":   {1, 2, ofNumbers(bindRound)},
	"floor":   {1, 1, ofNumbers(toWhole(math.Floor))},
	"ceil":    {1, 1, ofNumbers(toWhole(math.Ceil))},
	"ceiling": {1, 1, ofNumbers(toWhole(math.Ceil))},
	"trunc":   {1, 1, ofNumbers(toWhole(math.Trunc))},
	"sqrt":    {1, 1, ofNumbers(func(args []*expr) *expr { return mapReals(asReal(args[0]), math.Sqrt) })},
	"pow":     {2, 2, ofNumbers(bindSquare)},
	"power":   {2, 2, ofNumbers(bindSquare)},

	"length":    {1, 1, ofTexts(intKind, length)},
	"instr":     {2, 2, ofTexts(intKind, position)},
	"lower":     {1, 1, ofTexts(textKind, changeBytes(lowerByte))},
	"upper":     {1, 1, ofTexts(textKind, changeBytes(upperByte))},
	"trim":      {1, 2, ofTexts(textKind, trimWith(strings.Trim))},
	"ltrim":     {1, 2, ofTexts(textKind, trimWith(strings.TrimLeft))},
	"rtrim":     {1, 2, ofTexts(textKind, trimWith(strings.TrimRight))},
	"replace":   {3, 3, bindReplace},
	"substr":    {2, 3, bindSubstring},
	"substring": {2, 3, bindSubstring},

	"date":      {1, maxArguments, formatTimeAs("%F")},
	"time":      {1, maxArguments, formatTimeAs("%T")},
	"datetime":  {1, maxArguments, formatTimeAs("%F %T")},
	"strftime":  {2, maxArguments, bindStrftime},
	"julianday": {1, maxArguments, ofTimes(realKind, julianDay)},
	"unixepoch": {1, maxArguments, ofTimes(intKind, unixEpoch)},
}

func ofNumbers(bind func(args []*expr) *expr) func(*scope, []*expr) *expr {
	return func(s *scope, args []*expr) *expr {
		if anyNull(args...) {
			return nullOf(nullKind)
		}
		for _, arg := range args {
			if !arg.kind.isNumber() {
				panic(declined("text for a function of numbers"))
			}
		}
		return s.folded(bind(args), args...)
	}
}

func toWhole(function func(float64) float64) func([]*expr) *expr {
	return func(args []*expr) *expr {
		if args[0].kind == intKind {
			return withoutAffinity(args[0])
		}
		return mapReals(args[0], function)
	}
}

func bindRound(args []*expr) *expr {
	const maxDecimals = 12
	var decimals int64
	if len(args) == 2 {
		decimals = constantInteger(args[1])
	}
	if magnitude(decimals) > maxDecimals {
		panic(declined("rounding to many decimals"))
	}
	return mapReals(asReal(args[0]), func(x float64) float64 { return round(x, decimals) })
}

// bindSquare declines any other power, whose last bit depends on the C library.
func bindSquare(args []*expr) *expr {
	if constantReal(args[1]) != 2 {
		panic(declined("a power other than 2"))
	}
	return mapReals(asReal(args[0]), func(x float64) float64 { return x * x })
}

func constantInteger(e *expr) int64 {
	if e.constant == nil || e.kind != intKind {
		panic(declined("anything but a fixed integer here"))
	}
	return e.constant.integer
}

func constantReal(e *expr) float64 {
	if e.constant != nil && e.kind == realKind {
		return e.constant.real
	}
	return float64(constantInteger(e))
}
