package mayfly

import (
	"context"
	"errors"
)

// answer serves what a guest may ask on any engine.
func (r *run) answer(context.Context, string, []byte) ([]byte, error) {
	return nil, errors.New("there is no such request")
}
