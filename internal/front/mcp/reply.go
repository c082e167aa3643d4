package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/outdir"
)

// A runReply is a result, cut to the size of a model's context. It is run_python's structured content.
type runReply struct {
	ID        string        `json:"id"`
	Status    string        `json:"status" jsonschema:"success, or else such as failed, denied or timeout"`
	Engine    string        `json:"engine"`
	Stdout    string        `json:"stdout"`
	Stderr    string        `json:"stderr"`
	Displayed string        `json:"displayed,omitempty" jsonschema:"Text that the code passed to display()"`
	Value     *replyValue   `json:"value,omitempty" jsonschema:"The last expression"`
	Error     *mayfly.Error `json:"error,omitempty"`
	Files     []replyFile   `json:"files,omitempty" jsonschema:"What the code wrote in /mnt/data"`
	Truncated []string      `json:"truncated,omitempty" jsonschema:"The fields that lost a part"`
	Revived   []string      `json:"revived,omitempty" jsonschema:"Earlier definitions that were made again"`
	Note      string        `json:"note,omitempty"`
}

type replyValue struct {
	Text string `json:"text"`
	JSON any    `json:"json,omitempty" jsonschema:"Its JSON form, if it has one"`
}

type replyFile struct {
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	SavedAs string `json:"saved_as,omitempty" jsonschema:"Its path, or its id as an upload"`
}

// reply keeps the files that a run made, and returns what the model is told of the run.
func (s *Session) reply(ctx context.Context, result *mayfly.Result) *sdk.CallToolResult {
	r := &runReply{
		ID:        result.ID,
		Status:    string(result.Status),
		Engine:    result.Engine,
		Stdout:    result.Stdout,
		Stderr:    result.Stderr,
		Displayed: displayedText(result),
		Error:     result.Error,
		Truncated: result.Truncated,
		Note:      leftBehind(result.Notebook),
	}
	if step := result.Notebook; step != nil {
		r.Revived = step.Revived[:min(len(step.Revived), maxListed)]
	}

	made := outdir.Files(result)
	savedAs, err := s.Files.keep(ctx, result.ID, made)
	if err != nil {
		r.Note += s.visible(err).Error()
	}

	bytesLeft := int(s.Config.MCP.ReplyBytes)
	bytesLeft -= r.addFiles(made, savedAs, bytesLeft/2)
	bytesLeft -= r.addValue(result.Value, bytesLeft/4)
	r.Truncated = append(r.Truncated, fit(r.texts(), bytesLeft)...)

	images, all := imagesOf(result, s.Config.MCP.Images)
	if !all {
		r.Truncated = append(r.Truncated, "images")
	}
	slices.Sort(r.Truncated)
	r.Truncated = slices.Compact(r.Truncated)

	reply := textResult(r.String())
	reply.Content = append(reply.Content, images...)
	reply.StructuredContent = r
	reply.IsError = result.Error != nil
	return reply
}

func displayedText(result *mayfly.Result) string {
	var lines strings.Builder
	for _, display := range result.Displays {
		switch display.MIME {
		case "text/plain", "text/markdown", "text/latex", "application/json":
			lines.Write(display.Data)
			lines.WriteString("\n")
		}
	}
	return lines.String()
}

// addFiles names as many files as fit in size bytes, and returns how many bytes they took.
func (r *runReply) addFiles(files []mayfly.ResultFile, savedAs []string, size int) (used int) {
	for i, file := range files {
		cost := len(file.Name) + len(savedAs[i])
		if i == maxListed || used+cost > size {
			r.Truncated = append(r.Truncated, "files")
			break
		}
		r.Files = append(r.Files, replyFile{Name: file.Name, Size: file.Size, SavedAs: savedAs[i]})
		used += cost
	}
	return used
}

// addValue adds the value, with its JSON if that fits in size bytes. It returns how many bytes the JSON took.
func (r *runReply) addValue(value *mayfly.Value, size int) (used int) {
	if value == nil {
		return 0
	}
	r.Value = &replyValue{Text: value.Text}
	if len(value.JSON) > size {
		r.Truncated = append(r.Truncated, "value")
		return 0
	}
	if value.JSON != nil {
		r.Value.JSON = value.JSON
	}
	return len(value.JSON)
}

// texts returns the parts of the reply that can be shortened.
func (r *runReply) texts() []part {
	parts := []part{
		{name: "stdout", text: &r.Stdout},
		{name: "stderr", text: &r.Stderr},
		{name: "displays", text: &r.Displayed},
		{name: "note", text: &r.Note},
	}
	if r.Value != nil {
		parts = append(parts, part{name: "value", text: &r.Value.Text})
	}
	if r.Error != nil {
		parts = append(parts,
			part{name: "error", text: &r.Error.Type},
			part{name: "error", text: &r.Error.Message},
			part{name: "error", text: &r.Error.Traceback},
		)
	}
	return parts
}

// String returns the reply as text, which is all that some hosts show the model.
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
		add("[traceback]\n", e.Traceback)
		if e.Traceback == "" || !strings.Contains(e.Traceback, e.Message) {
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
	if len(r.Files) > 0 {
		add("[id] ", r.ID) // on a server, it is part of the names by which later calls open the files
	}
	add("[note] ", r.Note)
	add("[cut to fit] ", strings.Join(r.Truncated, ", "))
	return cmp.Or(strings.Join(sections, "\n"), "The code ran, and printed nothing.")
}
