package relay

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// play feeds a relay from a script of words, and returns what it delivers in the same form. "!" is an escalation, "."
// a pause, "e:TEXT" stderr, "d:TEXT" a display, and any other word stdout.
func play(script string) string {
	var delivered []string
	r := New(func(event mayfly.Event) {
		switch {
		case event.Display != nil:
			delivered = append(delivered, "d:"+string(event.Display.Data))
		case strings.Contains(event.Text, "started again (the reason)"):
			delivered = append(delivered, "NOTE")
		case event.Kind == mayfly.EventStderr:
			delivered = append(delivered, "e:"+event.Text)
		default:
			delivered = append(delivered, event.Text)
		}
	})
	for word := range strings.FieldsSeq(script) {
		switch prefix, text, _ := strings.Cut(word, ":"); prefix {
		case "!":
			r.Add(mayfly.Event{Kind: mayfly.EventEscalated, Text: "the reason"})
		case ".":
			time.Sleep(time.Second)
		case "e":
			r.Add(mayfly.Event{Kind: mayfly.EventStderr, Text: text})
		case "d":
			r.Add(mayfly.Event{Kind: mayfly.EventDisplay, Display: &mayfly.Display{Data: []byte(text)}})
		default:
			r.Add(mayfly.Event{Kind: mayfly.EventStdout, Text: word})
		}
	}
	r.Close()
	return strings.Join(delivered, " ")
}

func TestRelay(t *testing.T) {
	for script, want := range map[string]string{
		"":                          "",
		"a b e:c d:x d:y z":         "ab e:c d:x d:y z",
		"a . b":                     "a b",
		"a ! b":                     "b",
		"ab d:x . ! a . b d:x c":    "ab d:x c",
		"ab . ! abc":                "ab c",
		"ab . ! a . ! abc":          "ab c",
		"a e:b . ! e:b a c":         "a e:b c",
		"a d:x b . ! a d:x c":       "a d:x b NOTE a d:x c",
		"d:x . ! d:xy":              "d:x NOTE d:xy",
		"ab . ! a":                  "ab NOTE a",
		"a e:b . ! ac . e:d":        "a e:b c NOTE a c e:d",
		"a . ! b . ! b c":           "a NOTE b c",
		"ab . ! a e:warning . x . ": "ab e:warning NOTE a e:warning x",
	} {
		synctest.Test(t, func(t *testing.T) {
			if got := play(script); got != want {
				t.Errorf("%q delivered %q, want %q", script, got, want)
			}
		})
	}
}
