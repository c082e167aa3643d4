package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// say tells the person something of mayfly's own.
func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "mayfly: "+harmless(fmt.Sprintf(format, args...)))
}

// harmless spells out each character that a terminal would take as a command.
func harmless(text string) string {
	return spellOut(text, `\x%02x`, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' && r != '\r'
	})
}

// oneLine is harmless for a name, which must not pass for more than one line.
func oneLine(text string) string {
	return spellOut(text, `\u%04x`, func(r rune) bool {
		return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
}

func spellOut(text, format string, wanted func(rune) bool) string {
	if !strings.ContainsFunc(text, wanted) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if wanted(r) {
			fmt.Fprintf(&out, format, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// jsonLine also escapes the controls that JSON allows and terminals obey.
func jsonLine(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	isControl := func(r rune) bool { return r >= 0x7f && r <= 0x9f }
	if bytes.ContainsFunc(line.Bytes(), isControl) {
		return []byte(spellOut(line.String(), `\u%04x`, isControl)), nil
	}
	return line.Bytes(), nil
}

// printJSON writes one line to standard output.
func printJSON(value any) error {
	line, err := jsonLine(value)
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(line)
	return err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
