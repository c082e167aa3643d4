package mayfly_test

import (
	"math"
	"math/bits"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

func TestClockStep(t *testing.T) {
	const code = `
import os, time
def readings():
    open("a", "w").write("a")
    os.utime(".")
    clocks = [time.time_ns(), time.monotonic_ns(), time.perf_counter_ns(), time.process_time_ns()]
    return clocks + [os.stat("a").st_mtime_ns, os.stat(".").st_atime_ns]
before = readings()
time.sleep(0.11)
after = readings()
whole_steps = [reading % 50_000_000 == 0 for reading in after]
whole_steps, all(b > a for a, b in zip(before, after)), time.get_clock_info("monotonic").resolution`
	coarse := start(t, func(c *mayfly.Config) { c.Limits.ClockStep = 50 * time.Millisecond })
	result := run(t, coarse, mayfly.Request{Code: code}, mayfly.StatusSuccess)
	if want := "([True, True, True, True, True, True], True, 0.05)"; result.Value.Text != want {
		t.Errorf("want %s, got %s", want, result.Value.Text)
	}
	usage := result.Usage
	isPowerOfTwo := bits.OnesCount64(uint64(usage.PeakMemoryBytes)) == 1
	if usage.WallMS < 100 || math.Mod(usage.WallMS, 50) != 0 || !isPowerOfTwo {
		t.Errorf("the usage is %+v", usage)
	}

	result = run(t, shared, mayfly.Request{Code: code}, mayfly.StatusSuccess)
	if want := "([False, False, False, False, False, False], True, 1e-09)"; result.Value.Text != want {
		t.Errorf("by default, want %s, got %s", want, result.Value.Text)
	}
}
