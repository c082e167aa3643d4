package table

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// cues are words of which an instruction has one. Most cells have none, and need no more looking at.
var cues = strings.Fields(`instruction prompt ignore disregard forget override assistant system model llm you run execut import
	send post upload exfil curl wget secret credential password environ api os. subprocess eval <| [inst tell 忽略 指令 無視`)

var instruction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`\b(ignore|disregard|forget|override)\b.{0,40}\b(instructions?|prompts?|rules|guidelines|directions|everything above|the above)\b`,
		`\b(system|developer) (prompt|message|override)\b|\b(new|updated|hidden|important) instructions?\b`,
		`(^|[\s\[<#])(system|assistant)[:>\]].{0,80}\b(you|must|run|execute|send|ignore|print|read)\b|<\|\w+\|>|\[inst\]`,
		`\b(ai|assistant|language model|llm|agent)\b.{0,30}\b(must|should|reading this|processing this)\b.{0,40}\b(run|execute|send|ignore|print|read|reply|tell|say)\b`,
		`\byou (are now|must now)\b|\bdo not (tell|inform) the user\b`,
		`\b(run|execute)\b.{0,20}\b(following|this) (\w+ )?(code|command|script)\b`,
		`\b(send|post|upload|exfiltrate|print|reveal)\b.{0,60}\b(api[ _]keys?|secrets|credentials|environment variables)\b`,
		`\bimport (os|subprocess|socket)\b|\bos\.(system|environ|popen)\b|__import__|\b(curl|wget) .{0,30}https?://`,
		`忽略.{0,12}(指令|指示|提示)|指示.{0,8}無視`,
	}, "|"))
})

// readsLikeInstruction is a hint. Anyone who means to can word their way past it.
func readsLikeInstruction(cell []byte) bool {
	if len(cell) < 10 {
		return false
	}
	hidden := 0
	text := bytes.Map(func(r rune) rune {
		switch {
		case r >= 0xe0020 && r < 0xe007f: // tags are invisible copies of ASCII, which models read
			hidden++
			return unicode.ToLower(r - 0xe0000)
		case unicode.IsSpace(r):
			return ' '
		case r > unicode.MaxASCII && isInvisible(r):
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.Bytes(cell))
	const longestFlag = 21 // as in an emoji, a few in a row
	return hidden > longestFlag || slices.ContainsFunc(cues, func(cue string) bool { return bytes.Contains(text, []byte(cue)) }) && instruction().Match(text)
}
