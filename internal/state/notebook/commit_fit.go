package notebook

import (
	"cmp"
	"slices"
)

// maxInlineBytes bounds what a state holds outside its blobs, since a step reads all of that whatever it needs.
const maxInlineBytes = 16 << 20

// An addition is something that the step has added to the notebook: a file, or else some variables.
type addition struct {
	size      int64
	file      string
	variables []string
}

// fit leaves behind the results, and then what is new, the biggest first, until the state is within its limits. It
// reports whether the state was over them.
func (c *commit) fit() (wasOver bool) {
	if c.next.Size() <= c.limits.Bytes && c.next.inlineSize() <= maxInlineBytes {
		return false
	}
	used := newUsage(c.next)
	results := addition{variables: c.next.results()}
	for _, a := range slices.Concat([]addition{results}, c.additions()) {
		overSize := used.size > c.limits.Bytes
		if !overSize && used.inlineSize <= maxInlineBytes {
			break
		}
		if a.file != "" && overSize {
			used.releaseBlob(c.next.Files[a.file].Hash)
			c.loseFile(a.file, c.tooBig)
		}
		for _, name := range a.variables {
			// A definition can be in two additions, for its source and for its group.
			if v := c.next.Variables[name]; v.Kind != Left {
				used.releaseVariable(v)
				c.leave(name, c.tooBig)
			}
		}
	}
	return true
}

// additions returns the biggest first.
func (c *commit) additions() []addition {
	before := c.step.State
	var all []addition
	for _, name := range sortedKeys(c.next.Variables) {
		source := c.next.Variables[name].Source
		if source != "" && source != before.Variables[name].Source {
			all = append(all, addition{size: int64(len(source)), variables: []string{name}})
		}
	}
	members := c.next.members()
	for _, id := range sortedKeys(c.next.Groups) {
		if _, existed := before.Groups[id]; !existed {
			all = append(all, addition{size: c.next.Groups[id].size(), variables: members[id]})
		}
	}
	for _, name := range sortedKeys(c.next.Files) {
		if file := c.next.Files[name]; file != before.Files[name] {
			all = append(all, addition{size: file.Size, file: name})
		}
	}
	slices.SortStableFunc(all, func(a, b addition) int { return cmp.Compare(b.size, a.size) })
	return all
}

func (g Group) size() int64 {
	bytes := g.inlineSize()
	for _, size := range g.Parts {
		bytes += size
	}
	return bytes
}

// A usage follows a state's sizes as things are taken out of it, so that they need not be added up again each time.
type usage struct {
	size       int64
	inlineSize int64

	groups          map[string]Group
	blobSizes       map[string]int64
	groupReferences map[string]int
	blobReferences  map[string]int
}

func newUsage(state State) *usage {
	u := &usage{
		size:            state.Size(),
		inlineSize:      state.inlineSize(),
		groups:          state.Groups,
		blobSizes:       state.blobs(),
		groupReferences: map[string]int{},
		blobReferences:  map[string]int{},
	}
	for _, v := range state.Variables {
		u.groupReferences[v.Group]++
	}
	for _, group := range state.Groups {
		for hash := range group.Parts {
			u.blobReferences[hash]++
		}
	}
	for _, file := range state.Files {
		u.blobReferences[file.Hash]++
	}
	return u
}

func (u *usage) releaseVariable(v Variable) {
	u.size -= int64(len(v.Source))
	u.inlineSize -= int64(len(v.Source))
	u.groupReferences[v.Group]--
	if u.groupReferences[v.Group] > 0 {
		return
	}
	group := u.groups[v.Group]
	u.size -= int64(len(group.Data))
	u.inlineSize -= group.inlineSize()
	for hash := range group.Parts {
		u.releaseBlob(hash)
	}
}

func (u *usage) releaseBlob(hash string) {
	u.blobReferences[hash]--
	if u.blobReferences[hash] == 0 {
		u.size -= u.blobSizes[hash]
	}
}
