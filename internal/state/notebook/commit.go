package notebook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// maxLosses is how many things that were left behind a step names. Any more are only counted.
	maxLosses = 200
	// maxTextBytes is the longest name, type or reason that is taken from the guest to be shown.
	maxTextBytes = 300
)

// A Content is a file that the run was given or has made.
type Content struct {
	File
	Name string
	Data io.ReaderAt
}

// A Loss is something that was left behind.
type Loss struct {
	Name   string
	Reason string
}

// clip cuts a text of the guest's. It returns a copy, so that a stored state does not hold on to all of a long one.
func clip(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], ""))
}

// MayBeClipped reports whether a name, a type or a reason is so long that it may have lost its end.
func MayBeClipped(text string) bool { return len(text) > maxTextBytes-utf8.UTFMax }

// A commit is a step's report on its way to being the next state.
type commit struct {
	step   *Step
	report *Report
	limits Limits
	tooBig string // the reason for leaving something that does not fit

	next           State
	contents       map[string]io.ReaderAt // of the blobs that may be new, by hash
	reportedGroups map[string]bool        // by ID
	losses         []Loss
	unnamedLosses  int
}

// Commit makes the step's state the notebook's, whole or not at all. The files are the run's own inputs, and what it
// wrote. It returns what was left behind, sorted by name.
//
// No limit on the run's time covers this, so it must take no more than about linear time, whatever the report holds.
func (s *Step) Commit(ctx context.Context, run, status string, files []Content) ([]Loss, error) {
	c := &commit{
		step:           s,
		report:         s.report,
		limits:         s.notebooks.limits,
		tooBig:         s.notebooks.tooBig().Error(),
		next:           s.State.clone(),
		contents:       map[string]io.ReaderAt{},
		reportedGroups: map[string]bool{},
	}
	for hash, part := range s.parts.finished {
		c.contents[hash] = bytes.NewReader(part)
	}

	c.next.Format = format
	c.applyFiles(files)
	c.applyFolders()
	c.applyVariables()
	c.applySettings()
	c.dropOldResults()
	c.leaveOutdated()
	if c.fit() {
		c.leaveOutdated() // a definition may have been among what did not fit
	}
	for _, name := range sortedKeys(c.report.Lost) {
		c.lose(name, c.report.Lost[name])
	}
	if err := c.keepSharedFiles(ctx, run); err != nil {
		return nil, err
	}

	entry := Entry{Number: s.Number(), Run: run, Time: time.Now().UTC(), Status: status, Bytes: c.next.Size()}
	if err := c.write(ctx, entry); err != nil {
		return nil, err
	}
	return c.sortedLosses(), nil
}

// lose tells the caller of something that later steps will not find.
func (c *commit) lose(name, reason string) {
	if len(c.losses) == maxLosses {
		c.unnamedLosses++
		return
	}
	c.losses = append(c.losses, Loss{Name: clip(name), Reason: clip(reason)})
}

// leave is lose for a variable. It also keeps the reason, for a later step that misses the variable.
func (c *commit) leave(name, reason string) {
	switch {
	case name == currentFigure:
		c.lose("the current figure", reason)
	case strings.HasPrefix(name, settingPrefix):
		c.lose("the settings of "+strings.TrimPrefix(name, settingPrefix), reason)
	case !isUnnamed(name): // most results are never wanted, and what holds code is named for it
		c.lose(name, reason)
	}
	c.next.Variables[name] = Variable{Kind: Left, Reason: clip(reason)}
}

func (c *commit) sortedLosses() []Loss {
	slices.SortStableFunc(c.losses, func(a, b Loss) int { return cmp.Compare(a.Name, b.Name) })
	if c.unnamedLosses == 0 {
		return c.losses
	}
	return append(c.losses, Loss{Name: "...", Reason: fmt.Sprintf("%d more were left behind", c.unnamedLosses)})
}

// write stores the new blobs, then the state, and last the head, which is what makes them count.
func (c *commit) write(ctx context.Context, entry Entry) error {
	s := c.step
	blobs := c.next.blobs()
	for hash := range s.storedBlobs {
		if _, kept := blobs[hash]; !kept {
			entry.Frees = true
		}
	}
	for hash, size := range blobs {
		if err := c.ensureBlob(ctx, hash, size); err != nil {
			return err
		}
	}

	name, err := s.notebooks.storeState(ctx, &s.head, entry, c.next, s.base)
	if err != nil {
		return err
	}
	entry.Blob = name.Blob
	if err := c.appendStep(ctx, entry); err != nil {
		return err
	}
	if entry.Number == 1 {
		_ = s.notebooks.makeWayFor(ctx, &s.head) // the step is safe, and a failure only leaves one notebook too many
	}
	return nil
}

func (c *commit) ensureBlob(ctx context.Context, hash string, size int64) error {
	s := c.step
	if _, stored := s.storedBlobs[hash]; stored {
		return nil
	}
	_, err := s.blobPath(ctx, hash) // an earlier state may have it
	if errors.Is(err, fs.ErrNotExist) {
		_, err = s.notebooks.store.PutBlob(ctx, s.head.blobName(hash), io.NewSectionReader(c.contents[hash], 0, size))
	}
	return err
}

// appendStep adds the step to the head, and drops the steps that can then no longer be gone back to.
func (c *commit) appendStep(ctx context.Context, entry Entry) error {
	s := c.step
	steps := append(slices.Clone(s.head.Steps), entry)
	dropped := max(0, len(steps)-1-c.limits.Steps)
	kept := steps[dropped:]
	if dropped == 0 {
		return s.lease.commitAndEnd(ctx, kept)
	}
	if dropped > 1 || kept[0].Frees {
		return s.lease.commitAndCollect(ctx, kept)
	}

	// The next step has all the blobs of the one that is dropped, so only its records can have become garbage.
	if err := s.lease.commitAndEnd(ctx, kept); err != nil {
		return err
	}
	_ = s.notebooks.dropRecords(ctx, &s.head, steps[0], kept[0]) // the next collection gets what is left
	return nil
}
