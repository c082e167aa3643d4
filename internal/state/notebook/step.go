package notebook

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/policy"
	"github.com/mayfly-sandbox/mayfly/store"
)

const piece = 1 << 20

// A Step is one run's use of a notebook. It is not safe for concurrent use.
type Step struct {
	notebooks *Store
	lease     *lease // nil if it only looks
	head      Head
	State     State            // as it found it, less the files that it is given anew
	had       map[string]int64 // the blobs of that, and of those files

	reached  map[string]bool
	facts    policy.Facts
	restored []string // the files that the guest was given
	blocked  []string

	room   int64 // for new parts
	parts  map[string][]byte
	coming []byte
	report *Report

	// Fault is set if the guest went without a part only because the store was away.
	Fault error
}

// Begin waits for the notebook's earlier steps, and makes it if there is none. The
// step must be ended. If it has to wait for another step, of this process or another,
// it first calls beforeWaiting, once and on the calling goroutine. That may be nil.
func (s *Store) Begin(ctx context.Context, user, name string, beforeWaiting func()) (*Step, error) {
	l, err := s.lease(ctx, user, name, true, beforeWaiting)
	if err != nil {
		return nil, err
	}
	step := &Step{notebooks: s, lease: l, head: l.head}
	if step.State, err = s.state(ctx, &step.head, step.head.Latest()); err != nil {
		l.release()
		return nil, err
	}
	step.had = step.State.blobs()
	return step, nil
}

// Peek returns a step that cannot be committed.
func (s *Store) Peek(ctx context.Context, user, name string) (*Step, error) {
	head, state, err := s.Read(ctx, user, name)
	if errors.Is(err, ErrNotFound) {
		head, err = new(Head), nil
	} else if err != nil {
		return nil, err
	}
	return &Step{notebooks: s, head: *head, State: state}, err
}

// End lets the next step begin.
func (s *Step) End() {
	if s.lease != nil {
		s.lease.release()
	}
}

// Number is what the step will be, if it is committed.
func (s *Step) Number() int { return s.head.Latest().Number + 1 }

// Path returns where a file's content is.
func (s *Step) Path(ctx context.Context, file File) (string, error) {
	return s.notebooks.store.Blob(ctx, s.head.blobName(file.Hash))
}

// Prepare is told the names of all the run's files, the modules that
// none of those may stand in for, and how much of the host's memory new data may take.
func (s *Step) Prepare(files []string, installed func(string) bool, memory int64) {
	s.restored, s.room = files, min(memory, s.notebooks.limits.Bytes)
	s.blocked = slices.DeleteFunc(s.State.Written(), func(module string) bool { return !installed(module) })
}

// Restore returns the JSON that tells the guest which variables to restore. A run that moves to another target asks
// again, so Restore also forgets all that an earlier guest sent.
func (s *Step) Restore() ([]byte, error) {
	for _, part := range s.parts {
		s.room += int64(len(part))
	}
	s.parts = map[string][]byte{}
	s.coming = nil
	s.report = nil
	return s.plan()
}

// AppendPart adds a copy of data to the part that the guest is sending. A part that does not fit is dropped.
func (s *Step) AppendPart(data []byte) error {
	s.coming = append(s.coming, data...)
	if int64(len(s.coming)) > s.room {
		s.coming = nil
		return s.notebooks.tooBig()
	}
	return nil
}

// FinishPart ends the part that the guest is sending, and returns the hash by which its report can refer to it.
func (s *Step) FinishPart() (hash string) {
	sum := sha256.Sum256(s.coming)
	hash = hex.EncodeToString(sum[:])
	if _, have := s.parts[hash]; !have && s.parts != nil && s.room > 0 {
		s.parts[hash] = s.coming
		s.room -= int64(cap(s.coming)) + 4096
	}
	s.coming = nil
	return hash
}

// Save holds the guest's report for [Step.Commit], in place of any earlier one.
func (s *Step) Save(report Report) { s.report = &report }

func (s *Store) tooBig() error {
	return fmt.Errorf("it does not fit the run's memory, or the notebook's limit of %s (notebooks.size)", settings.Size(s.limits.Bytes))
}

// groups returns the variables of each group that the code can reach.
func (s *Step) groups() map[string][]string {
	members := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(s.reached)) {
		if v := s.State.Variables[name]; v.Kind == Data {
			members[v.Group] = append(members[v.Group], name)
		}
	}
	return members
}

func (s *Step) plan() ([]byte, error) {
	imports, definitions, groups, parts := map[string][2]string{}, map[string]string{}, []any{}, map[string]int64{}
	for name := range s.reached {
		switch v := s.State.Variables[name]; v.Kind {
		case Import:
			imports[name] = [2]string{v.Module, v.Attribute}
		case Definition:
			definitions[name] = v.Source
		}
	}
	for id, names := range s.groups() {
		group := s.State.Groups[id]
		groups = append(groups, map[string]any{"names": names, "data": group.Data, "uses": append([]string{}, group.Uses...)})
		maps.Copy(parts, group.Parts)
	}
	modules := []string{}
	for _, use := range s.facts.Imports {
		modules = append(modules, use.Name)
	}
	return json.Marshal(map[string]any{
		"imports": imports, "submodules": s.submodules(), "definitions": definitions, "groups": groups, "parts": parts,
		"modules": modules, "files": append([]string{}, s.restored...), "written": s.State.Written(), "blocked": s.blocked,
	})
}

// submodules are those that were imported beneath a module that the code can reach.
func (s *Step) submodules() []string {
	return slices.DeleteFunc(append([]string{}, s.State.Submodules...), func(submodule string) bool {
		for name := range s.reached {
			if v := s.State.Variables[name]; v.Kind == Import && v.Attribute == "" && strings.HasPrefix(submodule, v.Module+".") {
				return !slices.ContainsFunc(s.facts.Members, func(use policy.Use) bool { return use.Name == submodule })
			}
		}
		return true
	})
}

// ReadPart returns up to 1 MiB of a stored part, from the offset on.
func (s *Step) ReadPart(ctx context.Context, hash string, offset int64) ([]byte, error) {
	for _, group := range s.State.Groups {
		if size := group.Parts[hash]; offset >= 0 && offset < size {
			path, err := s.Path(ctx, File{Hash: hash})
			if errors.Is(err, store.ErrAway) {
				s.Fault = err
			}
			if err != nil {
				return nil, errors.New("the part is gone from the store")
			}
			content := make([]byte, min(size-offset, piece))
			file, err := os.Open(path)
			if err == nil {
				_, err = file.ReadAt(content, offset)
			}
			if _ = file.Close(); err != nil {
				return nil, errors.New("the part cannot be read")
			}
			return content, nil
		}
	}
	return nil, errors.New("there is no such part")
}
