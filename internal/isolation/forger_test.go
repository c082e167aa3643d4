//go:build linux

package isolation

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// forgerName makes the test's program a child that has been taken over. A job's code names what it does.
const forgerName = "mayfly-test-forger"

func anySize(link.Kind) int64 { return math.MaxUint32 }

// A forger is the child's end of a channel, on which it can write any bytes.
type forger struct {
	*link.Conn
	fd int
}

func forge() {
	control, _ := link.Adopt(link.ControlDescriptor, true)
	for {
		kind, _, err := control.Receive(anySize)
		switch {
		case err != nil:
			os.Exit(1)
		case kind == link.KindSetup:
			for err == nil {
				_, err = control.TakeDescriptor()
			}
			_ = control.Send(link.KindReady, []byte("{}"))
		case kind == link.KindChannel:
			fd, _ := control.TakeDescriptor()
			conn, _ := link.Adopt(fd, true)
			go forger{Conn: conn, fd: fd}.serve()
		}
	}
}

func (f forger) serve() {
	for {
		var order link.Order
		_, payload, err := f.Receive(anySize)
		if err != nil || f.Decode(payload, &order) != nil {
			return
		}
		if order.TablesOnly {
			f.forgeSurvey()
			continue
		}
		if forgery, ok := breaches[order.Code]; ok {
			forgery(f)
			continue
		}
		tricks[order.Code](f)
	}
}

func (f forger) claim(kind link.Kind, size uint32) {
	_, _ = unix.Write(f.fd, binary.LittleEndian.AppendUint32([]byte{byte(kind)}, size))
}

func (f forger) say(kind link.Kind, payload string) { _ = f.Send(kind, []byte(payload)) }

func (f forger) succeedWith(text string) {
	_ = f.Send(link.KindFrame, []byte{byte(frame.Value)}, frame.Pack([]byte(text), nil, nil))
	f.say(link.KindEnding, `{"Status": "success"}`)
}

// file makes a request, and returns the file that the parent gives, if any.
func (f forger) file(kind link.Kind, payload string) *os.File {
	f.say(kind, payload)
	var given bool
	if _, reply, err := f.Receive(anySize); err != nil || f.Decode(reply, &given) != nil || !given {
		return nil
	}
	file, _ := f.TakeFile("given")
	return file
}

// breaches must each end the child. Were one let through, the job would succeed.
var breaches = map[string]func(forger){}

func init() {
	for name, breach := range map[string]func(forger){
		"a message of no kind":      func(f forger) { f.say(99, "") },
		"a message of the parent's": func(f forger) { f.say(link.KindAnswer, "") },
		"huge output":               func(f forger) { f.claim(link.KindStdout, math.MaxUint32) },
		"a huge question":           func(f forger) { f.claim(link.KindAsk, math.MaxUint32) },
		"a huge frame":              func(f forger) { f.claim(link.KindFrame, math.MaxUint32) },
		"a huge ending":             func(f forger) { f.claim(link.KindEnding, math.MaxUint32) },
		"a question with no header": func(f forger) { f.say(link.KindAsk, "x") },
		"a name past its question":  func(f forger) { f.say(link.KindAsk, "12345678\x09\x00name") },
		"an empty frame":            func(f forger) { f.say(link.KindFrame, "") },
		"a frame that asks":         func(f forger) { f.say(link.KindFrame, "\x06"+string(frame.Pack(nil, nil))) },
		"a value that is not JSON": func(f forger) {
			f.say(link.KindFrame, "\x02"+string(frame.Pack(nil, []byte("["), nil)))
		},
		"stdin that is not there":   func(f forger) { f.say(link.KindStdin, "") },
		"another run's input":       func(f forger) { f.file(link.KindInput, "../other.csv") },
		"another input's columns":   func(f forger) { f.file(link.KindFind, `{"Input": "other.csv"}`) },
		"columns for another input": func(f forger) { f.file(link.KindKeep, `{"Input": "other.csv", "Size": 1}`) },
		"one input again and again": func(f forger) {
			f.file(link.KindInput, "a.csv")
			f.file(link.KindInput, "a.csv")
		},
		"an ending that is not JSON": func(f forger) { f.say(link.KindEnding, "{") },
		"an unknown status":          func(f forger) { f.say(link.KindEnding, `{"Status": "denied"}`) },
		"a failure with no error":    func(f forger) { f.say(link.KindEnding, `{"Status": "failed"}`) },
	} {
		breaches[name] = func(f forger) {
			breach(f)
			f.succeedWith("let through")
		}
	}
}

const someColumns = `{"Input": "a.csv", "Size": 6}`

// tricks are within the protocol.
var tricks = map[string]func(forger){
	"overreach": func(f forger) {
		for range 50 {
			_ = f.Send(link.KindFrame, []byte{byte(frame.Display)}, frame.Pack([]byte("text/plain"), []byte("x")))
		}
		for _, name := range []string{"../out", "/etc/x", "fine", "big"} {
			f.say(link.KindFileName, name)
		}
		for range 100 {
			_ = f.Send(link.KindFileData, make([]byte, link.Piece))
		}
		_ = f.Send(link.KindFrame, []byte{byte(frame.Value)}, frame.Pack(make([]byte, 1<<20), nil, nil))
		f.say(link.KindEnding, `{"Status": "success", "PeakMemory": 9000000000000, "Lost": true}`)
	},
	"forge a fault": func(f forger) {
		f.say(link.KindEnding, `{"Fault": "a\u001b[2J\nb`+strings.Repeat("c", 5000)+`"}`)
	},
	"flood": func(f forger) {
		for f.Send(link.KindStdout, []byte("more")) == nil {
			time.Sleep(time.Millisecond)
		}
	},
	"swell": func(forger) {
		held := bytes.Repeat([]byte{1}, memoryAllowance+16<<20)
		time.Sleep(time.Hour)
		fmt.Println(len(held))
	},
	"misuse the input": func(f forger) {
		file := f.file(link.KindInput, "a.csv")
		_, writeErr := file.WriteAt([]byte("!"), 0)
		content, _ := io.ReadAll(io.NewSectionReader(file, 0, 100))
		f.succeedWith(fmt.Sprint(string(content), " ", writeErr != nil))
	},
	"plant columns": func(f forger) {
		file := f.file(link.KindKeep, someColumns)
		_, _ = file.WriteString("forged")
		_, growErr := file.WriteString("and more")
		f.say(link.KindKept, "")
		f.file(link.KindFind, someColumns)
		_, changeErr := file.WriteAt([]byte("F"), 0)
		f.succeedWith(fmt.Sprint(growErr != nil, changeErr != nil))
	},
	"find columns": func(f forger) { f.succeedWith(fmt.Sprint(f.file(link.KindFind, someColumns) != nil)) },
	"hoard drafts": func(f forger) {
		given := 0
		for given < 1000 && f.file(link.KindKeep, `{"Input": "a.csv", "Size": 60000000}`) != nil {
			given++
		}
		f.succeedWith(fmt.Sprint(given))
	},
}

// forgeSurvey replies with the options that it was sent.
func (f forger) forgeSurvey() {
	f.say(link.KindOpened, "")
	_, payload, _ := f.Receive(anySize)
	fields, _ := frame.Unpack(payload, 2)
	_ = f.Send(link.KindTableReply, frame.Pack(fields[1], nil))
	_, _, _ = f.Receive(anySize)
	f.say(link.KindEnding, "{}")
}

func forgersJob(tenant, trick string) engines.Job {
	job := newJob(tenant, trick)
	job.Inputs = []engines.Input{input("a.csv", "a\n1\n")}
	job.Identify = func(name string) (string, bool, error) { return name, true, nil }
	job.Ask = func(context.Context, string, []byte) ([]byte, error) { return nil, nil }
	return job
}

func TestAChildsFaultIsOneShortLineWithNoEscapes(t *testing.T) {
	e := start(t, testOptions(), forgerName)
	_, err := e.Run(t.Context(), forgersJob("", "forge a fault"))
	want := "in a process for wasm: a [2J b" + strings.Repeat("c", 993)
	if err == nil || err.Error() != want {
		t.Errorf("got %.100q", err)
	}
}

func TestAChildThatBreaksTheProtocolIsKilled(t *testing.T) {
	e := start(t, testOptions(), forgerName)
	testenv.CapHeap(t, 64<<20)
	for name := range breaches {
		t.Run(name, func(t *testing.T) {
			value(t, e, forgersJob("", "find columns"))
			c := childOf(e, "")
			o, err := e.Run(t.Context(), forgersJob("", name))
			if err != nil {
				t.Fatal(err)
			}
			expectLost(t, o, "")
			<-c.exited
			if why := c.ending().reason; why != misbehaved {
				t.Errorf("it ended as %s", why)
			}
		})
	}
}

func TestWhatAChildSendsIsBounded(t *testing.T) {
	e := start(t, testOptions(), forgerName)
	job := forgersJob("", "overreach")
	o, err := e.Run(t.Context(), job)
	if err != nil || o.Lost {
		t.Fatal(o.Exception, err)
	}
	limits := job.Limits
	if len(o.Displays) != limits.Displays || int64(len(o.Value.Text)) != limits.Value || o.PeakMemory != limits.Memory {
		t.Errorf("%d displays, a value of %d bytes, %d of memory", len(o.Displays), len(o.Value.Text), o.PeakMemory)
	}
	if len(o.Files) != 1 || o.Files[0].Name != "fine" || len(o.Truncated) != 3 {
		t.Errorf("%d files, and %v truncated", len(o.Files), o.Truncated)
	}

	job = forgersJob("", "flood")
	job.Limits.Time = 10 * time.Millisecond
	if o, err := e.Run(t.Context(), job); err != nil || o.Status != engines.Timeout {
		t.Errorf("a flood ended as %s, %v", o.Status, err)
	}

	job = forgersJob("", "hoard drafts")
	job.Limits.Memory = 32 << 20
	if got := value(t, e, job); got != "2" {
		t.Errorf("it was given %s drafts", got)
	}
}

func TestAChildThatOutgrowsItsRunsLimitsIsKilled(t *testing.T) {
	e := start(t, testOptions(), forgerName)
	job := forgersJob("", "swell")
	job.Limits.Memory = 1 << 20
	o, err := e.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	expectLost(t, o, "memory")
}

func TestAChildCanOnlyReadAnInput(t *testing.T) {
	e := start(t, testOptions(), forgerName)
	path := filepath.Join(t.TempDir(), "a.csv")
	for name, c := range map[string]struct {
		flags   int
		content string
	}{
		"a file that is open for reading":   {flags: os.O_RDONLY, content: "given"},
		"a file that is open for writing":   {flags: os.O_RDWR, content: "given"},
		"a file that has more than is used": {flags: os.O_RDONLY, content: "given, and secret"},
	} {
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := os.OpenFile(path, c.flags, 0)
		if err != nil {
			t.Fatal(err)
		}
		job := forgersJob("", "misuse the input")
		job.Inputs = []engines.Input{{Name: "a.csv", Size: 5, Content: file}}
		if got := value(t, e, job); got != "given true" {
			t.Errorf("%s: got %s", name, got)
		}
		file.Close()
	}
}

func TestCachedColumnsAreSealedAndStayWithTheirTenant(t *testing.T) {
	e := start(t, testOptions(), forgerName)
	if got := value(t, e, forgersJob("a", "plant columns")); got != "true true" {
		t.Errorf("whether growing and changing them failed: %s", got)
	}
	if got := value(t, e, forgersJob("b", "find columns")); got != "false" {
		t.Error("another tenant found them")
	}
	other := forgersJob("a", "find columns")
	other.Identify = func(string) (string, bool, error) { return "other content", true, nil }
	if got := value(t, e, other); got != "false" {
		t.Error("a job with another input found them")
	}
	if got := value(t, e, forgersJob("a", "find columns")); got != "true" {
		t.Error("they were not kept")
	}
}

func TestAForgedSurveyIsRefused(t *testing.T) {
	e := start(t, testOptions(), forgerName)
	survey := func(reply string) error {
		tables := e.Tables(forgersJob("", ""))
		defer tables.Close()
		_, err := tables.Survey(t.Context(), "a.csv", json.RawMessage(reply))
		return err
	}
	if err := survey(`{"Survey": {"Rows": 1, "Columns": [{"Sample": ["x"]}]}}`); err != nil {
		t.Fatal(err)
	}
	for _, reply := range []string{
		`{`,
		`{}`,
		`{"Survey": {"Rows": 1, "Columns": [{"Sample": ["x", "past the rows"]}]}}`,
		`{"Survey": {"Columns": [` + strings.Repeat("{},", maxSurveyTokens) + `{}]}}`,
	} {
		if err := survey(reply); err == nil || !strings.Contains(err.Error(), "what no child may") {
			t.Errorf("%.80s gave %v", reply, err)
		}
	}
}
