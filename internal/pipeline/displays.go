package pipeline

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

// A Display is rich output.
type Display struct {
	MIME   string
	Data   []byte
	Bundle *Bundle
}

// A Bundle is a value in all of its forms. Its tags are for reading what the guest sends.
type Bundle struct {
	Data      map[string]json.RawMessage `json:"data"`
	Metadata  json.RawMessage            `json:"metadata"`
	DisplayID string                     `json:"id"`
	Action    string                     `json:"action"`
}

// The actions of a bundle, besides none.
const (
	actionUpdate     = "update"
	actionClear      = "clear"
	actionClearLater = "clear_later"
	actionResult     = "result" // it belongs to the code's last expression, and is no display of the result
)

const (
	maxForms     = 32
	maxDisplayID = 256
)

var mediaTypeName = regexp.MustCompile(`^\w[\w.+-]{0,63}/\w[\w.+-]{0,126}$`)

func (d Display) isResult() bool { return d.Bundle != nil && d.Bundle.Action == actionResult }

// addDisplays gives a result its displays, and its value a bundle.
func (p *Pipeline) addDisplays(result *Result, raw []engines.Display) {
	for _, each := range raw {
		display, ok := p.cleanDisplay(each)
		switch {
		case !ok && !slices.Contains(result.Truncated, "displays"):
			result.Truncated = append(result.Truncated, "displays")
		case !ok:
		case !display.isResult():
			result.Displays = append(result.Displays, display)
		case result.Value != nil:
			result.Value.Bundle = &Bundle{Data: display.Bundle.Data, Metadata: display.Bundle.Metadata}
		}
	}
}

// cleanDisplay decodes and sanitizes a display. It returns false for one that is malformed.
func (p *Pipeline) cleanDisplay(raw engines.Display) (Display, bool) {
	switch {
	case raw.MIME == frame.ClearType:
		return clearing(string(raw.Data) == "later"), true
	case raw.MIME == frame.BundleType:
		return p.cleanBundle(raw.Data)
	case isJSONType(raw.MIME):
		clean, ok := p.cleanJSON(raw.Data)
		return Display{MIME: raw.MIME, Data: clean}, ok
	case strings.HasPrefix(raw.MIME, "text/") || strings.HasSuffix(raw.MIME, "+xml"):
		return Display{MIME: raw.MIME, Data: []byte(p.Sanitizer.Data(string(raw.Data)))}, true
	default:
		return Display{MIME: raw.MIME, Data: raw.Data}, true
	}
}

func clearing(later bool) Display {
	bundle := &Bundle{Data: map[string]json.RawMessage{}, Metadata: json.RawMessage("{}"), Action: actionClear}
	if later {
		bundle.Action = actionClearLater
	}
	return Display{MIME: "text/plain", Bundle: bundle}
}

func (p *Pipeline) cleanBundle(text []byte) (Display, bool) {
	var bundle Bundle
	if !utf8.Valid(text) || json.Unmarshal(text, &bundle) != nil || !bundle.isWellFormed() {
		return Display{}, false
	}
	bundle.DisplayID = p.Sanitizer.Data(bundle.DisplayID)
	metadata, ok := p.cleanJSON(bundle.Metadata)
	if !ok || !bytes.HasPrefix(metadata, []byte("{")) {
		return Display{}, false
	}
	bundle.Metadata = metadata

	contents := map[string][]byte{}
	for mediaType, form := range bundle.Data {
		bundle.Data[mediaType], contents[mediaType], ok = p.cleanForm(mediaType, form)
		if !ok {
			return Display{}, false
		}
	}
	for _, mediaType := range frame.Forms {
		if content, has := contents[mediaType]; has {
			return Display{MIME: mediaType, Data: content, Bundle: &bundle}, true
		}
	}
	return Display{MIME: "text/plain", Bundle: &bundle}, true
}

func (b Bundle) isWellFormed() bool {
	knownAction := b.Action == "" || b.Action == actionUpdate || b.Action == actionResult
	return knownAction && b.Data != nil && len(b.Data) <= maxForms && len(b.DisplayID) <= maxDisplayID
}

// cleanForm returns one form of a bundle, both as JSON and as the bytes that a file of its type would have.
func (p *Pipeline) cleanForm(mediaType string, form json.RawMessage) (clean json.RawMessage, content []byte, ok bool) {
	if !mediaTypeName.MatchString(mediaType) || p.Sanitizer.Data(mediaType) != mediaType {
		return nil, nil, false
	}
	if isJSONType(mediaType) {
		clean, ok = p.cleanJSON(form)
		return clean, clean, ok
	}
	if !bytes.HasPrefix(form, []byte(`"`)) {
		return nil, nil, false
	}
	if isBinaryType(mediaType) {
		err := json.Unmarshal(form, &content) // This takes only base64.
		return form, content, err == nil
	}

	var text string
	if json.Unmarshal(form, &text) != nil {
		return nil, nil, false
	}
	sanitized := p.Sanitizer.Data(text)
	if sanitized == text {
		return form, []byte(text), true
	}
	clean, err := json.Marshal(sanitized)
	return clean, []byte(sanitized), err == nil
}

// cleanJSON returns false if the text is not JSON, or is no longer JSON without its secrets.
func (p *Pipeline) cleanJSON(text []byte) (json.RawMessage, bool) {
	clean := []byte(p.Sanitizer.Data(string(text)))
	return clean, json.Valid(clean)
}

func isJSONType(mediaType string) bool {
	return mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
}

// isBinaryType agrees with is_binary in assets/runner/mayfly/_display/bundles.py.
func isBinaryType(mediaType string) bool {
	family, _, _ := strings.Cut(mediaType, "/")
	isMedia := family == "image" || family == "audio" || family == "video"
	return isMedia && !strings.HasSuffix(mediaType, "+xml") || mediaType == "application/pdf"
}
