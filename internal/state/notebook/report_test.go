package notebook

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
)

// allocated returns how many bytes a function allocates in all, which bounds both its memory and its work.
func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// repeat joins so many items with commas. Each has its number in place of any "#".
func repeat(item string, count int) string {
	var text strings.Builder
	before, after, numbered := strings.Cut(item, "#")
	for i := range count {
		text.WriteString(before)
		if numbered {
			fmt.Fprint(&text, i)
		}
		text.WriteString(after + ",")
	}
	return strings.TrimSuffix(text.String(), ",")
}

// crowdedReports returns reports with about so many items, of each kind that a report can have.
func crowdedReports(items int) map[string]string {
	return map[string]string{
		"empty groups":    `{"groups":[` + repeat(`{}`, items/2) + `]}`,
		"null groups":     `{"groups":[` + repeat(`null`, items) + `]}`,
		"groups":          `{"groups":[` + repeat(`{"types":{"v#":""}}`, items/3) + `]}`,
		"one wide group":  `{"groups":[{"types":{` + repeat(`"v#":""`, items) + `}}]}`,
		"parts":           `{"groups":[{"types":{"v":""},"parts":[` + repeat(`"#"`, items) + `]}]}`,
		"uses":            `{"groups":[{"types":{"v":""},"uses":[` + repeat(`"f#"`, items) + `]}]}`,
		"states":          `{"groups":[{"states":[` + repeat(`"f#"`, items) + `]}]}`,
		"variables":       `{"variables":{` + repeat(`"v#":null`, items) + `}}`,
		"deletions":       `{"gone":[` + repeat(`""`, items) + `]}`,
		"removed files":   `{"removed":[` + repeat(`""`, items) + `]}`,
		"folders":         `{"folders":[` + repeat(`"#"`, items) + `]}`,
		"failures":        `{"failed":{` + repeat(`"#":""`, items) + `}}`,
		"losses":          `{"lost":{` + repeat(`"#":""`, items) + `}}`,
		"a repeated list": `{` + repeat(`"gone":["a"]`, items/2) + `}`,
	}
}

func TestACrowdedReportIsRefusedUnread(t *testing.T) {
	for name, text := range crowdedReports(2 * maxReportItems) {
		request := []byte(text)
		var err error
		bytes := allocated(func() { _, err = DecodeReport(request) })
		if !errors.Is(err, errCrowdedReport) || bytes > 1<<20 {
			t.Errorf("%s: %v, after %d bytes", name, err, bytes)
		}
	}
}

func TestNoReportThatIsTakenCostsMuch(t *testing.T) {
	const long = 8 << 20
	reports := crowdedReports(maxReportItems - 10)
	reports["a module of dots"] = `{"variables":{"v":{"kind":"import","module":"` + strings.Repeat(".", long) + `"}}}`
	reports["commas in a text"] = `{"groups":[{"types":{"v":""},"data":"\"` + strings.Repeat(",", long) + `"}]}`
	var groups []string
	for i := range maxVariables {
		groups = append(groups, fmt.Sprintf(`{"types":{"v%d":""},"data":"%01000d"}`, i, i))
	}
	reports["none of it fits"] = `{"groups":[` + strings.Join(groups, ",") + `]}`

	const allowed = 128 << 20
	for name, text := range reports {
		request := []byte(text)
		notebooks := NewStore(teststore.Open(t), Limits{Bytes: 100_000, Count: 1, Definitions: true})
		bytes := allocated(func() {
			report, err := DecodeReport(request)
			must(t, err)
			takeStep(t, notebooks, report)
		})
		t.Logf("%s: %d MiB", name, bytes>>20)
		if bytes > allowed {
			t.Errorf("%s: %d MiB were allocated", name, bytes>>20)
		}
	}
}

func TestAReportMustBeUTF8(t *testing.T) {
	if _, err := DecodeReport([]byte("{\"gone\":[\"\xff\"]}")); !errors.Is(err, errMalformedReport) {
		t.Error(err)
	}
}

func TestPartsAreHeldOnlyWithinTheRunsMemory(t *testing.T) {
	const memory = 4 << 20
	step := begin(t, NewStore(teststore.Open(t), testLimits))
	defer step.End()
	step.Prepare(nil, nil, memory)
	floods := map[string]func(i int){
		"one endless part": func(int) { _ = step.AppendPart(make([]byte, 4096)) },
		"tiny parts": func(i int) {
			_ = step.AppendPart(fmt.Append(nil, i))
			step.FinishPart()
		},
		"large parts": func(i int) {
			_ = step.AppendPart(fmt.Appendf(nil, "%010000d", i))
			step.FinishPart()
		},
	}
	for name, flood := range floods {
		_, err := step.Restore()
		must(t, err)
		for i := range 5000 {
			flood(i)
		}
		held := len(step.parts.pending)
		for _, part := range step.parts.finished {
			held += len(part) + partOverhead
		}
		if held > memory+partOverhead {
			t.Errorf("%s: %d bytes are held", name, held)
		}
	}
}

func TestOnlyStoredPartsCanBeRead(t *testing.T) {
	notebooks := NewStore(teststore.Open(t), testLimits)
	step := begin(t, notebooks)
	group := dataGroup("v", "")
	hash := sendPart(t, step, strings.Repeat("a", pieceBytes)+"end")
	group.Parts = []string{hash}
	finish(t, step, Report{Groups: []ReportedGroup{group}})

	step = begin(t, notebooks)
	defer step.End()
	for offset, want := range map[int64]int{0: pieceBytes, pieceBytes: 3, pieceBytes + 3: 0, -1: 0} {
		piece, err := step.ReadPart(t.Context(), hash, offset)
		if len(piece) != want || (err == nil) != (want > 0) {
			t.Errorf("at %d it gives %d bytes, %v", offset, len(piece), err)
		}
	}
	if _, err := step.ReadPart(t.Context(), step.head.Latest().Run, 0); err == nil {
		t.Error("any blob can be read")
	}
}
