package notebook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	maxVariables = 5000
	maxSource    = 256 << 10
	maxInline    = 16 << 20 // all that every step reads, whatever it reaches
	maxReported  = 200

	definitionsOff  = "definitions are not carried (notebooks.definitions)"
	importOfWritten = "it imports a file that a run wrote: import that again if you trust it"
)

// libraries are what data can need.
var libraries = []string{"numpy", "pandas", "pytz", "scipy", "sklearn", "statsmodels"}

// A ReportedGroup is the data of variables that share objects, as the guest describes it.
type ReportedGroup struct {
	Types              map[string]string
	Data               string
	Parts, Needs, Uses []string
}

// A Report is what the guest says has changed.
type Report struct {
	Variables map[string]Variable
	Groups    []ReportedGroup
	Gone    []string
	Failed  map[string]string
	Removed []string
}

// A Content is a file that the run was given or has made.
type Content struct {
	File
	Name string
	Data io.ReaderAt
}

// A Loss is something that was left behind.
type Loss struct{ Name, Reason string }

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), 300)], "") }

// Saved reports whether the guest got as far as saying what its variables are.
func (s *Step) Saved() bool { return s.report != nil }

type commit struct {
	*Step
	next     State
	contents map[string]Content // by hash
	losses   []Loss
}

// Commit makes the step's state the notebook's, whole or not at all.
func (s *Step) Commit(ctx context.Context, run, status string, files []Content) ([]Loss, error) {
	c := &commit{Step: s, next: s.State.clone(), contents: map[string]Content{}}
	for hash, part := range s.parts {
		c.contents[hash] = Content{File: File{Size: int64(len(part))}, Data: bytes.NewReader(part)}
	}
	c.applyFiles(files)
	c.applyVariables()
	c.fit()
	slices.SortFunc(c.losses, func(a, b Loss) int { return cmp.Compare(a.Name, b.Name) })
	return c.losses, c.write(ctx, Entry{Number: s.Number(), Run: run, Time: time.Now().UTC(), Status: status, Bytes: c.next.Size()})
}

func (c *commit) lose(name, reason string) {
	if len(c.losses) < maxReported {
		c.losses = append(c.losses, Loss{clip(name), clip(reason)})
	}
}

// leave notes why a variable is no longer there.
func (c *commit) leave(name, reason string) {
	c.lose(name, reason)
	c.next.Variables[name] = Variable{Kind: Left, Reason: clip(reason)}
}

func (c *commit) applyFiles(files []Content) {
	inputs := slices.IndexFunc(files, func(f Content) bool { return f.Written })
	if inputs < 0 {
		inputs = len(files)
	}
	for _, file := range files[:inputs] {
		c.addFile(file)
	}
	for _, name := range c.report.Removed {
		delete(c.next.Files, name)
	}
	for _, file := range files[inputs:] {
		c.addFile(file)
	}
}

func (c *commit) addFile(file Content) {
	maps.DeleteFunc(c.next.Files, func(name string, _ File) bool { return Clash(name, file.Name) })
	switch extension := path.Ext(file.Name); {
	case file.Written && (extension == ".pyc" || extension == ".so"), file.Written && path.Base(file.Name) == "matplotlibrc":
		c.lose(file.Name, "Python could load it with no one having read it")
	case len(c.next.Files) >= c.notebooks.limits.Files:
		c.lose(file.Name, "the notebook has as many files as a run can be given (limits.input_files)")
	case len(file.Name) > 1024:
		c.lose(file.Name, "its name is too long")
	default:
		c.next.Files[file.Name], c.contents[file.Hash] = file.File, file
	}
}

// Clash reports whether two files cannot both be there.
func Clash(a, b string) bool {
	return a == b || strings.HasPrefix(a, b) && a[len(b)] == '/' || strings.HasPrefix(b, a) && b[len(a)] == '/'
}

// shadows says why innocent code might run this under the name, or is empty.
func (c *commit) shadows(name string, v Variable) string {
	earlier, imported := c.next.Imported[name]
	switch same := v.Kind == Import && (v.Dotted() == earlier || v.Dotted() == earlier+"."+name || earlier == v.Dotted()+"."+name); {
	case isBuiltin(name):
		return "it would stand in for the builtin of that name, which later steps get instead"
	case imported && !same:
		return "it would stand in for the earlier import of " + earlier
	}
	return ""
}

func (c *commit) accept(name string, v Variable, runs bool) {
	_, known := c.next.Variables[name]
	switch why := c.shadows(name, v); {
	case !isVariableName(name):
		c.lose(name, "its name is not that of a variable")
	case !known && len(c.next.Variables) >= maxVariables:
		c.lose(name, "the notebook has too many variables")
	case runs && why != "":
		if c.lose(name, why); c.next.Variables[name].Kind != Import {
			delete(c.next.Variables, name)
		}
	case runs && v.Kind != Import && !c.notebooks.limits.Definitions:
		c.leave(name, definitionsOff)
	case v.Kind == Left:
		c.leave(name, v.Reason)
	default:
		if c.next.Variables[name] = v; v.Kind == Import && len(c.next.Imported) < 2*maxVariables {
			c.next.Imported[name] = v.Dotted()
		}
	}
}

func (c *commit) applyVariables() {
	for _, name := range c.report.Gone {
		delete(c.next.Variables, name)
	}
	written := c.next.Written()
	for _, name := range slices.Sorted(maps.Keys(c.report.Variables)) {
		switch v := c.report.Variables[name]; {
		case v.Kind == Import && slices.Contains(written, strings.Split(v.Module, ".")[0]):
			c.accept(name, Variable{Kind: Left, Reason: importOfWritten}, false)
		case v.Kind == Import && len(v.Dotted()) < 300 && dotted.MatchString(v.Dotted()) && dotted.MatchString(v.Module):
			c.accept(name, Variable{Kind: Import, Module: v.Module, Attribute: v.Attribute}, true)
		case v.Kind == Definition && v.Source != "" && len(v.Source) <= maxSource && !strings.Contains(v.Source, "\x00"):
			c.accept(name, Variable{Kind: Definition, Type: clip(v.Type), Source: v.Source}, true)
		default:
			c.accept(name, Variable{Kind: Left, Reason: cmp.Or(v.Reason, "it is too long")}, false)
		}
	}
	c.applyGroups()
	for _, use := range c.facts.Imports {
		if strings.Contains(use.Name, ".") && !slices.Contains(c.next.Submodules, use.Name) && len(c.next.Submodules) < maxReported {
			c.next.Submodules = append(c.next.Submodules, use.Name)
		}
	}
}

func (c *commit) applyGroups() {
	stored := c.State.blobs()
	for _, g := range c.report.Groups {
		group := Group{Data: g.Data, Parts: map[string]int64{}}
		group.Needs = slices.DeleteFunc(slices.Clone(libraries), func(library string) bool { return !slices.Contains(g.Needs, library) })
		group.Uses = slices.Compact(slices.Sorted(slices.Values(g.Uses)))
		sound := len(group.Uses) <= maxReported && !slices.ContainsFunc(group.Uses, func(name string) bool { return !isVariableName(name) })
		for _, hash := range g.Parts {
			size, old := stored[hash]
			part, fresh := c.parts[hash]
			group.Parts[hash], sound = max(size, int64(len(part))), sound && (old || fresh)
		}
		id := digest.Text(g.Data + strings.Join(slices.Concat(group.Needs, group.Uses, slices.Sorted(maps.Keys(group.Parts))), " "))[:20]
		for name, kind := range g.Types {
			if c.next.Groups[id] = group; sound {
				c.accept(name, Variable{Kind: Data, Type: clip(kind), Group: id}, len(group.Uses) > 0)
			} else {
				c.accept(name, Variable{Kind: Left, Reason: c.notebooks.tooBig().Error()}, false)
			}
		}
	}
}

// fit leaves behind what is new, the biggest first, until the state is within its limits.
func (c *commit) fit() {
	type item struct {
		size    int64
		members []string
		file    string
	}
	members, inline := map[string][]string{}, int64(0)
	var items []item
	for name, v := range c.next.Variables {
		members[v.Group], inline = append(members[v.Group], name), inline+int64(len(v.Source))
		if v.Source != c.State.Variables[name].Source && v.Source != "" {
			items = append(items, item{size: int64(len(v.Source)), members: []string{name}})
		}
	}
	maps.DeleteFunc(c.next.Groups, func(id string, _ Group) bool { return members[id] == nil })
	for id, group := range c.next.Groups {
		if inline += int64(len(group.Data)); c.State.Groups[id].Data == "" {
			items = append(items, item{size: State{Groups: map[string]Group{id: group}}.Size(), members: members[id]})
		}
	}
	for name, file := range c.next.Files {
		if c.State.Files[name] != file {
			items = append(items, item{size: file.Size, file: name})
		}
	}
	slices.SortFunc(items, func(a, b item) int { return cmp.Compare(b.size, a.size) })
	for _, item := range items {
		if roomy := c.next.Size() <= c.notebooks.limits.Bytes; roomy && inline <= maxInline {
			return
		} else if item.file != "" && !roomy {
			delete(c.next.Files, item.file)
			c.lose(item.file, c.notebooks.tooBig().Error())
		}
		for _, name := range item.members {
			v := c.next.Variables[name]
			inline -= int64(len(v.Source) + len(c.next.Groups[v.Group].Data))
			delete(c.next.Groups, v.Group)
			c.leave(name, c.notebooks.tooBig().Error())
		}
	}
}

func (c *commit) write(ctx context.Context, entry Entry) error {
	before, after := c.had, c.next.blobs()
	for hash := range before {
		_, kept := after[hash]
		entry.Frees = entry.Frees || !kept
	}
	for hash, size := range after {
		if _, had := before[hash]; had {
			continue
		}
		_, err := c.Path(ctx, File{Hash: hash}) // an earlier step may have had it
		if errors.Is(err, fs.ErrNotExist) {
			_, err = c.notebooks.store.PutBlob(ctx, c.head.blobName(hash), io.NewSectionReader(c.contents[hash].Data, 0, size))
		}
		if err != nil {
			return err
		}
	}
	if err := c.notebooks.putState(ctx, &c.head, &entry, c.next); err != nil {
		return err
	}
	steps := append(slices.Clone(c.head.Steps), entry)
	extra := max(0, len(steps)-1-c.notebooks.limits.Steps)
	collect := extra > 1 || extra == 1 && (steps[0].Blob || steps[1].Frees)
	if err := c.lease.replace(ctx, steps[extra:], collect); err != nil || collect || extra == 0 {
		return err
	}
	_ = documents.Update(ctx, c.notebooks.store, store.Notebooks, c.head.stateKey(steps[0].Run), func(*struct{}) (*struct{}, error) { return nil, nil }) // as for collect
	return nil
}
