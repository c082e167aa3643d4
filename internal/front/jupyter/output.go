package jupyter

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly"
)

// maxStreamText keeps a message under 1 MiB even if JSON escapes every byte. Some clients hang up on a larger one.
const maxStreamText = 160 << 10

func (t *task) publishEvent(event mayfly.Event) {
	switch event.Kind {
	case mayfly.EventStdout, mayfly.EventStderr:
		t.publishText(event.Kind, event.Text)
	case mayfly.EventDisplay:
		t.publishDisplay(event.Display)
	default:
	}
}

func (t *task) publishText(stream mayfly.EventKind, text string) {
	for text != "" {
		piece := firstPiece(text)
		t.publish("stream", object{"name": stream, "text": piece})
		text = text[len(piece):]
	}
}

// firstPiece ends at the end of a line if it can, and never within a character.
func firstPiece(text string) string {
	if len(text) <= maxStreamText {
		return text
	}
	if newline := strings.LastIndexByte(text[:maxStreamText], '\n'); newline >= 0 {
		return text[:newline+1]
	}
	end := maxStreamText
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

func (t *task) publishDisplay(display *mayfly.Display) {
	bundle := display.Bundle
	if bundle == nil {
		t.publish("display_data", object{"data": onlyForm(display), "metadata": object{}, "transient": object{}})
		return
	}

	transient := object{}
	if bundle.DisplayID != "" {
		transient["display_id"] = bundle.DisplayID
	}
	content := object{"data": bundle.Data, "metadata": bundle.Metadata, "transient": transient}
	switch bundle.Action {
	case mayfly.BundleClear, mayfly.BundleClearLater:
		t.publish("clear_output", object{"wait": bundle.Action == mayfly.BundleClearLater})
	case mayfly.BundleUpdate:
		t.publish("update_display_data", content)
	default:
		t.publish("display_data", content)
	}
}

// onlyForm is for a display from an engine that knows nothing of bundles.
func onlyForm(display *mayfly.Display) object {
	switch {
	case display.MIME == "application/json":
		return object{display.MIME: json.RawMessage(display.Data)}
	case strings.HasPrefix(display.MIME, "text/"), strings.HasSuffix(display.MIME, "+xml"):
		return object{display.MIME: string(display.Data)}
	default:
		return object{display.MIME: display.Data}
	}
}

func (t *task) publishValue(value *mayfly.Value, count int) {
	content := object{"execution_count": count, "data": object{"text/plain": value.Text}, "metadata": object{}}
	if bundle := value.Bundle; bundle != nil {
		if len(bundle.Data) == 0 {
			return // the value has shown itself
		}
		content["data"] = bundle.Data
		content["metadata"] = bundle.Metadata
	}
	t.publish("execute_result", content)
}

// publishNotes says on stderr what was lost that the user would not otherwise hear of. A variable that is left behind
// is not among that, because the NameError of the cell that wants it says why.
func (t *task) publishNotes(result *mayfly.Result) {
	var notes strings.Builder
	if slices.Contains(result.Truncated, "displays") {
		notes.WriteString("[Some displays were left out: see limits.displays and limits.display_bytes.]\n")
	}
	if result.Notebook != nil {
		for _, left := range result.Notebook.LeftBehind {
			if !isName(left.Name) {
				fmt.Fprintf(&notes, "[Later cells will not find %s: %s]\n", left.Name, left.Reason)
			}
		}
	}
	t.publishText(mayfly.EventStderr, notes.String())
}
