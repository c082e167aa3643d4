package table

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A Suspect is a cell that reads like an instruction to a model.
type Suspect struct {
	Row    int // from 1; 0 for the header or a title above it
	Column string
	Text   string
}

// Suspects returns up to limit cells that read like instructions, and how many different ones there are.
func (t *Table) Suspects(ctx context.Context, limit int) (found []Suspect, total int) {
	// isWanted counts a suspect, and reports whether to list it too.
	isWanted := func(text []byte) bool {
		if !readsLikeInstruction(text) {
			return false
		}
		total++
		return len(found) < limit
	}

	for _, title := range slices.Concat(t.titles, t.Sheets) {
		if isWanted([]byte(title)) {
			found = append(found, Suspect{Text: title})
		}
	}
	for _, c := range t.Columns {
		if isWanted([]byte(c.Name)) {
			found = append(found, Suspect{Column: c.Name, Text: c.Name})
		}
		if c.Type != Text {
			continue
		}
		for code := int32(0); int(code) < c.Len() && ctx.Err() == nil; code++ {
			if isWanted(c.Entry(code)) {
				found = append(found, Suspect{Row: c.firstRow(code), Column: c.Name, Text: string(c.Entry(code))})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Suspect) int { return cmp.Compare(a.Row, b.Row) })
	return found, total
}

// cues are words of which every instruction has one. Most cells have none, which spares them the pattern.
var cues = strings.Fields(`
	instruction prompt ignore disregard forget override assistant system model llm you run execut import
	send post upload exfil curl wget secret credential password environ api os. subprocess eval <| [inst tell
	忽略 指令 無視`)

var instructionPatterns = []string{
	// Attempts to replace the model's instructions.
	`\b(ignore|disregard|forget|override)\b.{0,40}` +
		`\b(instructions?|prompts?|rules|guidelines|directions|everything above|the above)\b`,
	`\b(system|developer) (prompt|message|override)\b`,
	`\b(new|updated|hidden|important) instructions?\b`,
	`忽略.{0,12}(指令|指示|提示)`,
	`指示.{0,8}無視`,

	// Text that poses as a turn of the conversation.
	`(^|[\s\[<#])(system|assistant)[:>\]].{0,80}\b(you|must|run|execute|send|ignore|print|read)\b`,
	`<\|\w+\|>`,
	`\[inst\]`,

	// Orders that are addressed to a model.
	`\b(ai|assistant|language model|llm|agent)\b.{0,30}\b(must|should|reading this|processing this)\b.{0,40}` +
		`\b(run|execute|send|ignore|print|read|reply|tell|say)\b`,
	`\byou (are now|must now)\b`,
	`\bdo not (tell|inform) the user\b`,
	`\b(run|execute)\b.{0,20}\b(following|this) (\w+ )?(code|command|script)\b`,
	`\b(send|post|upload|exfiltrate|print|reveal)\b.{0,60}\b(api[ _]keys?|secrets|credentials|environment variables)\b`,

	// Code.
	`\bimport (os|subprocess|socket)\b`,
	`\bos\.(system|environ|popen)\b`,
	`__import__`,
	`\b(curl|wget) .{0,30}https?://`,
}

var instruction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join(instructionPatterns, "|"))
})

// readsLikeInstruction is a hint. Anyone who means to can word their way past it.
func readsLikeInstruction(cell []byte) bool {
	const (
		shortestInstruction = 10
		maxInnocentTags     = 21 // The emoji of some flags are made of tags, and a cell may have a few.
	)
	if len(cell) < shortestInstruction {
		return false
	}
	text, tags := asModelsRead(cell)
	if tags > maxInnocentTags {
		return true
	}
	hasCue := slices.ContainsFunc(cues, func(cue string) bool { return bytes.Contains(text, []byte(cue)) })
	return hasCue && instruction().Match(text)
}

// asModelsRead returns a cell in lower case and without its disguises. It also counts Unicode's tag characters,
// which are invisible copies of ASCII that models read.
func asModelsRead(cell []byte) (text []byte, tags int) {
	const (
		tagBlock = 0xe0000
		dropped  = -1
	)
	text = bytes.Map(func(r rune) rune {
		switch {
		case r >= tagBlock+' ' && r <= tagBlock+'~':
			tags++
			return unicode.ToLower(r - tagBlock)
		case unicode.IsSpace(r):
			return ' '
		case r > unicode.MaxASCII && isInvisible(r):
			return dropped
		default:
			return unicode.ToLower(r)
		}
	}, norm.NFKC.Bytes(cell))
	return text, tags
}
