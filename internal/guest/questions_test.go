package guest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/guest"
)

// A counter is the state of a conversation.
type counter struct{ total int }

func (c *counter) add(_ context.Context, n int) ([]byte, error) {
	c.total += 100 / n
	return fmt.Append(nil, c.total), nil
}

func failing(err error) guest.Question[*counter] {
	handle := func(*counter, context.Context, []byte) ([]byte, error) { return nil, err }
	return guest.NewQuestion(0, guest.Bytes, handle)
}

var questions = guest.Questions[*counter]{
	"add":    guest.NewQuestion(3, guest.JSON[int], (*counter).add),
	"refuse": failing(io.EOF),
	"fault":  failing(fmt.Errorf("reading: %w", &guest.Fault{Cause: io.EOF})),
}

func TestAQuestionIsDecodedAndAnswered(t *testing.T) {
	answer, err := questions.Answer(t.Context(), &counter{total: 1}, "add", []byte("100"))
	if err != nil || string(answer) != "2" {
		t.Errorf("%q, %v", answer, err)
	}
}

func TestEachRefusalHasItsCode(t *testing.T) {
	for _, c := range []struct {
		name, request string
		want          guest.Code
	}{
		{name: "subtract", want: guest.Unknown},
		{name: "add", request: "   1", want: guest.TooBig},
		{name: "add", request: "one", want: guest.Malformed},
		{name: "refuse", want: guest.Refused},
	} {
		var state counter
		_, err := questions.Answer(t.Context(), &state, c.name, []byte(c.request))
		refusal, ok := errors.AsType[*guest.Refusal](err)
		if !ok || refusal.Code != c.want || state.total != 0 {
			t.Errorf("%+v: %v, with a total of %d", c, err, state.total)
		}
	}
}

func TestAHandlersFaultOrPanicIsNoRefusal(t *testing.T) {
	_, err := questions.Answer(t.Context(), &counter{}, "fault", nil)
	if _, ok := errors.AsType[*guest.Fault](err); !ok || !errors.Is(err, io.EOF) {
		t.Errorf("%#v", err)
	}

	_, err = questions.Answer(t.Context(), &counter{}, "add", []byte("0"))
	if fault, ok := errors.AsType[*guest.Fault](err); !ok || len(fault.Stack) == 0 {
		t.Errorf("%#v", err)
	}
}
