package query

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/meyer/ast"
)

// maxText is the longest text that a function may make. It bounds what is allocated before it can be charged for.
const maxText = 1 << 20

// ofTexts binds a function whose arguments are all text.
func ofTexts(k kind, function func([]value) value) func(*scope, []*expr) *expr {
	return func(s *scope, args []*expr) *expr {
		texts := make([]*expr, len(args))
		for i, arg := range args {
			texts[i] = s.asText(arg)
		}
		return s.tabulate(k, texts, func(args []value) value {
			for _, arg := range args {
				checkText(arg.text)
			}
			return function(args)
		})
	}
}

func checkText(text string) {
	if len(text) > maxText || !isPlainText(text) {
		panic(declined("text that is very long, or has a NUL"))
	}
}

// checkSought bounds what a function looks for, since a search can take as long as the product of the two lengths.
func checkSought(text string) {
	const maxSought = 1000
	if len(text) > maxSought {
		panic(declined("long text to look for"))
	}
}

func length(args []value) value {
	return intValue(int64(utf8.RuneCountInString(args[0].text)))
}

func position(args []value) value {
	checkSought(args[1].text)
	before, _, found := strings.Cut(args[0].text, args[1].text)
	if !found {
		return intValue(0)
	}
	return intValue(int64(utf8.RuneCountInString(before)) + 1)
}

func concatenate(args []value) value { return textValue(args[0].text + args[1].text) }

func changeBytes(change func(byte) byte) func([]value) value {
	return func(args []value) value { return textValue(mapBytes(args[0].text, change)) }
}

func trimWith(trim func(text, characters string) string) func([]value) value {
	return func(args []value) value {
		if len(args) == 1 {
			return textValue(trim(args[0].text, " "))
		}
		checkSought(args[1].text)
		return textValue(trim(args[0].text, args[1].text))
	}
}

func bindReplace(s *scope, args []*expr) *expr {
	// With nothing to look for, SQLite returns its first argument as it is, even beside a NULL.
	old := args[1].constant
	if old == nil || old.kind == textKind && old.text == "" {
		panic(declined("replacing what may be empty"))
	}
	return ofTexts(textKind, replace)(s, args)
}

func replace(args []value) value {
	text, old, replacement := args[0].text, args[1].text, args[2].text
	checkSought(old)
	if strings.Count(text, old)*len(replacement) > maxText {
		panic(declined("a replacement that makes very long text"))
	}
	return textValue(strings.ReplaceAll(text, old, replacement))
}

func bindSubstring(s *scope, args []*expr) *expr {
	for _, arg := range args[1:] {
		if arg.kind != intKind && !arg.isNull() {
			panic(declined("a position that is no integer"))
		}
	}
	return s.tabulate(textKind, append([]*expr{s.asText(args[0])}, args[1:]...), substring)
}

// substring counts characters from 1, or back from the end. A negative count takes those before the start.
func substring(args []value) value {
	text := args[0].text
	checkText(text)
	characters := int64(utf8.RuneCountInString(text))
	start := args[1].integer
	count := int64(math.MaxInt32)
	if len(args) == 3 {
		count = args[2].integer
	}
	if magnitude(start) > maxText || magnitude(count) > math.MaxInt32 {
		panic(declined("a position far outside the text"))
	}

	if start < 0 {
		start += characters
	} else {
		start--
	}
	from := min(start, start+count)
	to := max(start, start+count)
	return textValue(text[offsetOf(text, from):offsetOf(text, to)])
}

// offsetOf returns where a character starts, or else the nearer end of the text.
func offsetOf(text string, character int64) int {
	for offset := range text {
		if character <= 0 {
			return offset
		}
		character--
	}
	return len(text)
}

func (s *scope) like(node *ast.LikeExpr) *expr {
	if !sameName(node.Op.Name, "like") || node.Escape != nil {
		panic(declined("a pattern other than a plain LIKE"))
	}
	args := []*expr{s.asText(s.bind(node.X)), s.asText(s.bind(node.Y))}
	if args[1].constant == nil {
		panic(declined("a pattern that varies"))
	}
	checkSought(args[1].constant.text)
	matches := s.tabulateCondition(args, func(args []value) bool {
		checkText(args[0].text)
		return s.isLike(args[0].text, args[1].text)
	})
	return s.negatedIf(node.Not, matches)
}

// isLike ignores case in ASCII only. After a mismatch it lets the last % take one more character.
func (w *work) isLike(text, pattern string) bool {
	var at, step int
	retryAt, retryStep := 0, -1
	for at < len(text) {
		switch {
		case step < len(pattern) && pattern[step] == '%':
			step++
			retryAt = at
			retryStep = step
		case step < len(pattern) && pattern[step] == '_':
			at += firstWidth(text[at:])
			step++
		case step < len(pattern) && lowerByte(pattern[step]) == lowerByte(text[at]):
			at++
			step++
		case retryStep < 0:
			return false
		default:
			retryAt += firstWidth(text[retryAt:])
			at = retryAt
			step = retryStep
			w.checkTime()
		}
	}
	return strings.TrimLeft(pattern[step:], "%") == ""
}

func firstWidth(text string) int {
	_, width := utf8.DecodeRuneInString(text)
	return width
}
