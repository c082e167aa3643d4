package cpython_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/build/recipe"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// storeAllBut makes it look as if an earlier build had left every package of the data runtime but one.
func storeAllBut(t *testing.T, dir, missing string) {
	t.Helper()
	for _, p := range recipe.Data.Packages() {
		if p.Name == missing {
			continue
		}
		folder := filepath.Join(dir, "build", "packages", p.Name+"-"+p.ID+"-key")
		check(t, os.MkdirAll(folder, 0o755))
		check(t, os.WriteFile(filepath.Join(folder, "interface"), nil, 0o600))
	}
}

func minutesIn(t *testing.T, text string) int {
	t.Helper()
	match := regexp.MustCompile(`about (\d+) minutes`).FindStringSubmatch(text)
	if match == nil {
		return 1
	}
	minutes, err := strconv.Atoi(match[1])
	check(t, err)
	return minutes
}

func TestOnlyTheStepsThatAreDueAreCounted(t *testing.T) {
	dir := t.TempDir()
	check(t, cpython.Base.Install(dir, smallArchive(t, "runtime", cpython.Base.Recipe(), "built")))
	storeAllBut(t, dir, "numpy")

	var lines []string
	schedule := cpython.NewSchedule(dir, cpython.Data.WithParents(), func(line string) {
		title, _, _ := strings.Cut(line, ";")
		lines = append(lines, strings.TrimSuffix(title, ", which is compiled for this processor the first time"))
	})
	for _, step := range []string{"load", "Waiting for another", "numpy", "pandas", "link", "load"} {
		schedule.Report(step)
	}

	// pandas was not expected, but numpy's headers had changed.
	const want = `["Loading the runtime" "Waiting for another" "1/3 Building numpy" "2/4 Building pandas" ` +
		`"3/4 Linking and packing the data runtime" "4/4 Loading the data runtime"]`
	if got := fmt.Sprintf("%q", lines); got != want {
		t.Errorf("got %s", got)
	}
}

func TestTheTimeLeftFollowsThePaceSoFar(t *testing.T) {
	dir := t.TempDir()
	leftAfter := func(firstStep time.Duration) (minutes int) {
		synctest.Test(t, func(t *testing.T) {
			say := func(line string) { minutes = minutesIn(t, line) }
			schedule := cpython.NewSchedule(dir, cpython.Data.WithParents(), say)
			schedule.Report("compiler")
			time.Sleep(firstStep)
			schedule.Report("cpython")
		})
		return minutes
	}
	quick := leftAfter(time.Second)
	slow := leftAfter(5 * time.Minute)
	if slow < 3*quick {
		t.Errorf("%d minutes are left on a quick machine, and %d on a slow one", quick, slow)
	}
}

func TestAdviceCountsOnlyWhatIsLeftToBuild(t *testing.T) {
	dir := t.TempDir()
	fromNothing := cpython.Data.Advice(dir)
	storeAllBut(t, dir, "")
	nearlyDone := cpython.Data.Advice(dir)
	hasCommand := strings.HasPrefix(fromNothing, `run "mayfly setup --data", which takes about `)
	if !hasCommand || minutesIn(t, nearlyDone) >= minutesIn(t, fromNothing) {
		t.Errorf("from nothing: %s; nearly done: %s", fromNothing, nearlyDone)
	}
}
