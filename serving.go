package mayfly

import (
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
)

// ErrOvertaken is the error of a notebook's step that stalled for so long that another step took its turn. The code
// has run, but the notebook has kept nothing of it.
var ErrOvertaken = notebook.ErrOvertaken

// CheckUser returns [ErrInvalidRequest] unless the name can be a user's: text of 1 to 256 bytes, with no control
// characters. A server calls it to refuse a bad name before it does any work.
func CheckUser(name string) error {
	if err := names.Check("a user", name); err != nil {
		return argumentError{err}
	}
	return nil
}
