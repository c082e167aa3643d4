package gvisor

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/lifetime"
)

// An untouchable is an input that fails the test if it is read.
type untouchable struct{ t *testing.T }

func (u untouchable) ReadAt([]byte, int64) (int, error) {
	u.t.Error("an input was read")
	return 0, io.EOF
}

// Here Docker really uses runc, as an engine does that ignores the runtime which it is asked for.
func TestNothingIsSentToAContainerThatIsNotUnderGVisor(t *testing.T) {
	e := start(t, Options{Dir: t.TempDir()})
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	e = &Engine{options: e.options, daemon: e.daemon, image: e.image, runtime: "runc", life: lifetime.New()}

	_, err := e.Run(t.Context(), engines.Job{
		Code:   "print('it ran')",
		Inputs: []engines.Input{{Name: "a.txt", Size: 1, Content: untouchable{t: t}}},
		Stdout: writerFunc(func() { t.Error("the code ran") }),
		Limits: enginetest.Limits(),
	})
	if !errors.Is(err, errNotGVisor) || !errors.Is(err, engines.ErrUnavailable) {
		t.Errorf("the error is %v", err)
	}
	if err := e.Close(); err != nil || len(own(t, e)) > 0 {
		t.Errorf("left behind: %v, %v", own(t, e), err)
	}
}

func TestOnlyGVisorsBannerPassesTheHandshake(t *testing.T) {
	hello := func(kernel string) []byte { return message(kindHello, `{"kernel": "`+kernel+`"}`) }
	for name, c := range map[string]struct {
		first []byte
		want  error
	}{
		"gVisor":            {first: hello("<6>[    0.000000] Starting gVisor...")},
		"Linux":             {first: hello("<5>[    0.000000] Linux version 6.1.0"), want: errNotGVisor},
		"a mere mention":    {first: hello("<6>[   12.345678] systemd[1]: Starting gVisor..."), want: errNotGVisor},
		"an unreadable log": {first: hello(""), want: errNotGVisor},
		"a broken hello":    {first: message(kindHello, "["), want: errNotGVisor},
		"no hello":          {want: errNotGVisor},
	} {
		said := slices.Concat(c.first, message(kindFrames, jobRequest))
		if _, err := sandboxSaying(bytes.NewReader(said)).handshake(); !errors.Is(err, c.want) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}
