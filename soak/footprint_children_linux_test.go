//go:build soak

package soak

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	childCount  = "children"
	zombieCount = "zombies"

	privateMemory = "private memory, KiB"
	threads       = "threads"
)

// idleSockets is how many the server may keep open to each child.
const idleSockets = 8

// allowedChildGrowth is for the difference between one child and another that has done more. Private memory is mostly
// Go's heap, and the memories that are kept for the next runs.
var allowedChildGrowth = footprint{
	privateMemory: 48 << 10,
	mappingCount:  48,
	descriptors:   idleSockets + 8,
	threads:       12,
}

const childSeparator = " child: "

// ofChild names the most that any child of a runtime holds of a resource.
func ofChild(runtime, resource string) string {
	return runtime + childSeparator + resource
}

func (d *deployment) childResources() []string {
	names := []string{childCount, zombieCount}
	for _, runtime := range d.runtimes {
		for _, resource := range slices.Sorted(maps.Keys(allowedChildGrowth)) {
			names = append(names, ofChild(runtime, resource))
		}
	}
	return names
}

// measureChildren needs nothing of the server. Children come and go, so it takes the greatest figure for each runtime.
func (d *deployment) measureChildren() footprint {
	d.t.Helper()
	f := footprint{}
	for _, c := range d.children() {
		if c.Zombie {
			f[zombieCount]++
			continue
		}
		f[childCount]++
		own, err := measureChild(procOf(c.Pid))
		if err != nil && (child{Child: c}).isAlive() {
			d.t.Fatal(err)
		}
		for resource, amount := range own {
			name := ofChild(c.Runtime, resource)
			f[name] = max(f[name], amount)
		}
	}
	return f
}

func measureChild(p proc) (footprint, error) {
	count, _, err := p.mappings()
	if err != nil {
		return nil, err
	}
	open, err := p.descriptors()
	return footprint{
		privateMemory: p.status("RssAnon"),
		mappingCount:  count,
		descriptors:   open.allDescriptors(),
		threads:       p.status("Threads"),
	}, err
}

// checkChildrensEnds fails the test if the server counts a child that died with no strike to explain it, or has lost
// count of the living.
func (l *load) checkChildrensEnds(s *saboteur) {
	l.t.Helper()
	text, err := l.send(l.t.Context(), operator, "GET /metrics", nil, anyReply)
	l.must(err)
	ended := map[string]int{}
	living := 0
	for series, value := range sumByName(string(text)) {
		name, labels, _ := strings.Cut(series, "{")
		switch name {
		case "mayfly_wasm_children":
			living += int(value)
		case "mayfly_wasm_children_ended_total":
			_, reason, _ := strings.Cut(labels, `reason="`)
			reason, _, _ = strings.Cut(reason, `"`)
			ended[reason] += int(value)
		}
	}
	l.t.Logf("the server counts the children that ended as %s", strings.TrimPrefix(fmt.Sprint(ended), "map"))

	if actual := len(l.children()); living != actual {
		l.t.Errorf("the server counts %d children, but has %d", living, actual)
	}
	if ended["crashed"] > s.kills || ended["hung"] > s.stops || ended["misbehaved"] > 0 {
		l.t.Error("the strikes do not explain the children that were lost")
	}
}
