package mayfly

import (
	"context"
	"errors"
)

// answer serves what a guest may ask on any engine.
func (r *run) answer(ctx context.Context, name string, request []byte) ([]byte, error) {
	switch name {
	case "upload":
		return nil, r.tables().upload(request)
	case "table":
		return r.tables().open(ctx, request)
	case "frame":
		return r.tables().openAsPandas(ctx, request)
	case "column":
		return r.tables().piece(request)
	}
	if r.step != nil {
		if answer, ours, err := r.step.Answer(ctx, name, request); ours {
			return answer, err
		}
	}
	return nil, errors.New("there is no such request")
}
