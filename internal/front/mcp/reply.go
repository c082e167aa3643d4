package mcp

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/outdir"
)

// maxImage is within what the models' APIs take, once it is in base64.
const maxImage = 3 << 20

// A runReply is a result, cut to the size of a model's context.
type runReply struct {
	ID        string        `json:"id"`
	Status    string        `json:"status" jsonschema:"success, failed, denied, timeout, out_of_memory, process_limit or unavailable"`
	Engine    string        `json:"engine"`
	Stdout    string        `json:"stdout"`
	Stderr    string        `json:"stderr"`
	Displayed string        `json:"displayed,omitempty" jsonschema:"Text that the code passed to display()"`
	Value     *replyValue   `json:"value,omitempty" jsonschema:"The last expression"`
	Error     *mayfly.Error `json:"error,omitempty"`
	Files     []replyFile   `json:"files,omitempty" jsonschema:"What the code wrote in /mnt/data"`
	Truncated []string      `json:"truncated,omitempty" jsonschema:"The fields that lost a part"`
	Revived   []string      `json:"revived,omitempty" jsonschema:"The functions and classes of earlier calls that were defined again"`
	Note      string        `json:"note,omitempty"`
}

type replyValue struct {
	Text string `json:"text"`
	JSON any    `json:"json,omitempty"`
}

type replyFile struct {
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	SavedAs string `json:"saved_as,omitempty" jsonschema:"Its path, or its id as an upload"`
}

func (t tools) reply(ctx context.Context, caller Caller, result *mayfly.Result) ([]sdk.Content, *runReply) {
	r := &runReply{
		ID: result.ID, Status: string(result.Status), Engine: result.Engine, Stdout: result.Stdout, Stderr: result.Stderr,
		Error: result.Error, Truncated: result.Truncated,
	}
	if result.Notebook != nil {
		r.Revived = result.Notebook.Revived[:min(len(result.Notebook.Revived), maxListed)]
	}
	budget := int(t.Config.MCP.ReplyBytes)
	for _, display := range result.Displays {
		if display.MIME == "text/plain" || display.MIME == "text/markdown" {
			r.Displayed += string(display.Data) + "\n"
		}
	}
	made := outdir.Files(result)
	saved, err := t.Files.keep(ctx, caller, result.ID, made)
	if r.Note = leftBehind(result.Notebook); err != nil {
		r.Note += caller.explain(err).Error()
	}
	for i, file := range made {
		cost := len(file.Name) + len(saved[i])
		if i == maxListed || budget-cost < int(t.Config.MCP.ReplyBytes)/2 {
			r.Truncated = append(r.Truncated, "files")
			break
		}
		r.Files, budget = append(r.Files, replyFile{file.Name, file.Size, saved[i]}), budget-cost
	}
	parts := []part{{"stdout", &r.Stdout}, {"stderr", &r.Stderr}, {"displays", &r.Displayed}, {"note", &r.Note}}
	if v := result.Value; v != nil {
		if r.Value = (&replyValue{Text: v.Text}); len(v.JSON) > budget/4 {
			r.Truncated = append(r.Truncated, "value")
		} else if v.JSON != nil {
			r.Value.JSON, budget = v.JSON, budget-len(v.JSON)
		}
		parts = append(parts, part{"value", &r.Value.Text})
	}
	if e := r.Error; e != nil {
		parts = append(parts, part{"error", &e.Type}, part{"error", &e.Message}, part{"error", &e.Traceback})
	}
	images, all := t.images(result)
	if r.Truncated = append(r.Truncated, fit(parts, budget)...); !all {
		r.Truncated = append(r.Truncated, "images")
	}
	slices.Sort(r.Truncated)
	r.Truncated = slices.Compact(r.Truncated)
	return append([]sdk.Content{&sdk.TextContent{Text: r.String()}}, images...), r
}

// images returns the figures that were shown or, if none were, those that were saved.
// It goes by their bytes: a model's API refuses a whole conversation over a false type.
func (t tools) images(result *mayfly.Result) (images []sdk.Content, all bool) {
	all = true
	add := func(data []byte) {
		if kind := http.DetectContentType(data); kind != "image/png" && kind != "image/jpeg" {
			return
		} else if len(data) > maxImage || len(images) == t.Config.MCP.Images {
			all = false
		} else {
			images = append(images, &sdk.ImageContent{MIMEType: kind, Data: data})
		}
	}
	for _, display := range result.Displays {
		add(display.Data)
	}
	if len(images) == 0 {
		for _, file := range result.Files {
			add(file.Data)
		}
	}
	return images, all
}

type part struct {
	name string
	text *string
}

// fit shares the budget out evenly, with what short parts leave going to long ones.
func fit(parts []part, budget int) (cut []string) {
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(len(*a.text), len(*b.text)) })
	for i, p := range parts {
		share := budget / (len(parts) - i)
		if budget -= min(share, len(*p.text)); len(*p.text) > share {
			*p.text, cut = shorten(*p.text, share), append(cut, p.name)
		}
	}
	return cut
}

func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	head, tail := strings.ToValidUTF8(text[:size/2], ""), strings.ToValidUTF8(text[len(text)-size/2:], "")
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, len(text)-len(head)-len(tail), tail)
}

// String is for the clients that show a model only text.
func (r *runReply) String() string {
	var sections []string
	add := func(label, text string) {
		if text != "" {
			sections = append(sections, label+strings.TrimSuffix(text, "\n"))
		}
	}
	add("", r.Stdout)
	add("", r.Displayed)
	add("[stderr]\n", r.Stderr)
	if r.Value != nil {
		add("[value]\n", r.Value.Text)
	}
	if e := r.Error; e != nil {
		if add("[traceback]\n", e.Traceback); !strings.Contains(e.Traceback, e.Message) || e.Traceback == "" {
			add("["+r.Status+"] ", e.Type+": "+e.Message)
		}
	}
	for _, file := range r.Files {
		line := fmt.Sprintf("%q, %d bytes", file.Name, file.Size)
		if file.SavedAs != "" {
			line += fmt.Sprintf(", saved as %q", file.SavedAs)
		}
		add("[file] ", line)
	}
	add("[note] ", r.Note)
	add("[cut to fit] ", strings.Join(r.Truncated, ", "))
	return cmp.Or(strings.Join(sections, "\n"), "The code ran, and printed nothing.")
}
