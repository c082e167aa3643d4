package gvisor

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
)

func TestTheSupervisorSendsTheFilesOfARunThatItEnds(t *testing.T) {
	const writeEarly = "with open('early.txt', 'w') as f: f.write('kept')\n"
	e := start(t, Options{})
	e.killDelay = time.Minute // so that the speed of the machine does not matter
	for status, ending := range map[engines.Status]string{
		engines.Timeout:      "while True: pass",
		engines.ProcessLimit: "import os, time\nfor _ in range(10): os.fork() or time.sleep(99)",
	} {
		job := engines.Job{Code: writeEarly + ending, Limits: enginetest.Limits()}
		if status == engines.Timeout {
			job.Limits.Time = 5 * time.Second
		}
		o, _ := run(t, e, job, status)
		want := []engines.File{{Name: "early.txt", Data: []byte("kept")}}
		if !reflect.DeepEqual(o.Files, want) || len(o.Truncated) > 0 {
			t.Errorf("%s: the files are %q, and %q is truncated", status, o.Files, o.Truncated)
		}
	}
}

func TestFilesThatAreCutOffComeWholeOrNotAtAll(t *testing.T) {
	said := slices.Concat(message(kindFile, "whole"), message(kindData, "ab"), message(kindData, "cd"),
		message(kindFile, "partial"), message(kindData, "ef"))
	s := sessionReading(said, engines.Job{Limits: enginetest.Limits()})
	end, err := s.converse(t.Context(), t.Context())
	files := s.received(end, err)
	o := s.frames.Killed(engines.Timeout)
	want := []engines.File{{Name: "whole", Data: []byte("abcd")}}
	if !reflect.DeepEqual(files, want) || !slices.Equal(o.Truncated, []string{"files"}) {
		t.Errorf("the files are %q, and %q is truncated", files, o.Truncated)
	}
}
