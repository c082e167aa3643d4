package progress_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/build/progress"
)

// The clock here is synctest's, so the sleeps take no time.
func TestASilentStepIsSaidToBeGoingOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		said := make(chan string, 100)
		step, stop := progress.Start(func(format string, args ...any) { said <- fmt.Sprintf(format, args...) })
		step("Downloading")
		time.Sleep(15 * time.Second)
		step("Compiling")
		time.Sleep(65 * time.Second)
		stop()
		time.Sleep(time.Hour)
		close(said)

		var got []string
		for line := range said {
			got = append(got, line)
		}
		want := []string{
			"[0:00] Downloading",
			"[0:15] Compiling",
			"[0:35]     still working",
			"[0:55]     still working",
			"[1:15]     still working",
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}
