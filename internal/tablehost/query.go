package tablehost

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/query"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// maxQueryRequest has room for a query, its parameters, and the names of a few thousand columns.
const maxQueryRequest = 256 << 10

// A queryRequest asks for a query to be answered from tables that the guest has opened.
type queryRequest struct {
	SQL        string                    `json:"sql"`
	Tables     map[string][]openedColumn `json:"tables"`
	Parameters map[string]queryParameter `json:"parameters"`
	ByName     bool                      `json:"by_name"`
}

type openedColumn struct {
	Name   string `json:"name"`
	Handle uint   `json:"handle"`
	Number uint   `json:"number"`
}

// A queryParameter has at most one of its fields. A real is text, because JSON has no infinity.
type queryParameter struct {
	Integer *int64  `json:"integer"`
	Real    *string `json:"real"`
	Text    *string `json:"text"`
}

// A pendingResult is the values of the last query, which count against the run until the guest has taken them.
type pendingResult struct {
	parts   io.Reader
	left    int // bytes
	charged int64
}

// runQuery is a shortcut. After any refusal the guest runs the query in SQLite.
func (s *Session) runQuery(ctx context.Context, asked queryRequest) ([]byte, error) {
	s.dropResult()
	request, err := s.resolveQuery(asked)
	if err != nil {
		return nil, err
	}

	held := s.budget.Used()
	result, peak, err := query.Run(ctx, request, s.budget.Limit-held)
	s.peak = max(s.peak, held+peak)
	if panicked, ok := errors.AsType[*table.PanicError](err); ok {
		cause := fmt.Errorf("the host panicked while it ran a query: %v", panicked.Cause)
		return nil, &guest.Fault{Cause: cause, Stack: panicked.Stack}
	}
	if err != nil {
		return nil, err
	}
	return s.offerResult(result)
}

func (s *Session) resolveQuery(asked queryRequest) (query.Request, error) {
	request := query.Request{SQL: asked.SQL, Parameters: map[string]any{}, ByName: asked.ByName}
	for name, columns := range asked.Tables {
		resolved := query.Table{Name: name}
		for _, c := range columns {
			if c.Handle >= uint(len(s.opened)) || c.Number >= uint(len(s.opened[c.Handle].Columns)) {
				return request, errors.New("there is no such column")
			}
			opened := s.opened[c.Handle]
			resolved.Names = append(resolved.Names, c.Name)
			resolved.Columns = append(resolved.Columns, opened.Columns[c.Number])
			resolved.Rows = opened.Rows
		}
		request.Tables = append(request.Tables, resolved)
	}

	for name, given := range asked.Parameters {
		switch {
		case given.Integer != nil:
			request.Parameters[name] = *given.Integer
		case given.Text != nil:
			request.Parameters[name] = *given.Text
		case given.Real != nil:
			number, err := strconv.ParseFloat(*given.Real, 64)
			if err != nil {
				return request, errors.New("a real is malformed")
			}
			request.Parameters[name] = number
		default:
			request.Parameters[name] = nil
		}
	}
	return request, nil
}

// offerResult describes a result as it does a table. Each column has a fifth part, which flags the floats that stand
// for integers.
func (s *Session) offerResult(result *query.Result) ([]byte, error) {
	answer := tableAnswer{Rows: result.Rows, Notes: []string{}}
	var parts []io.Reader
	var total int
	var namesSize int64
	for _, column := range result.Columns {
		description := []any{column.Name, column.Type, column.Len()}
		usual := partsOf(&column.Column)
		for _, part := range append(usual[:], table.BytesOf(column.Whole)) {
			description = append(description, len(part))
			parts = append(parts, bytes.NewReader(part))
			total += len(part)
		}
		answer.Columns = append(answer.Columns, description)
		namesSize += int64(len(column.Name))
	}
	if !s.fits(result.Size + namesSize*jsonExpansion) {
		return nil, errTableMemory
	}
	if total > 0 {
		s.result = pendingResult{parts: io.MultiReader(parts...), left: total, charged: result.Size}
		_ = s.budget.Take(result.Size) // It fits.
	}
	return json.Marshal(answer)
}

// readResult returns the next piece of the last query's parts, which follow each other without a gap.
func (s *Session) readResult(context.Context, []byte) ([]byte, error) {
	if s.result.left == 0 {
		return nil, errNoSuchPiece
	}
	next := make([]byte, min(piece, s.result.left))
	if _, err := io.ReadFull(s.result.parts, next); err != nil {
		return nil, &guest.Fault{Cause: err}
	}
	s.result.left -= len(next)
	if s.result.left == 0 {
		s.dropResult()
	}
	return next, nil
}

func (s *Session) dropResult() {
	s.budget.Refund(s.result.charged)
	s.result = pendingResult{}
}
