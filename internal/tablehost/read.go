package tablehost

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// readColumns reads an input as mayfly.read_table does. It may leave unread the columns that are not wanted.
func (s *Session) readColumns(
	ctx context.Context, input engines.Input, optionsJSON []byte, wanted table.Wanted,
) (*table.Table, error) {
	options, err := table.ParseOptions(optionsJSON)
	if err != nil {
		return nil, err
	}
	options.Extension = table.ExtensionOf(input.Name)
	canonical, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	return s.readCached(ctx, input, string(canonical), wanted, func(lacking table.Wanted) (*table.Table, error) {
		return table.ReadColumns(ctx, input.Content, input.Size, options, lacking, &s.budget)
	})
}

// readInputAsPandas reads an input as pandas.read_csv does.
func (s *Session) readInputAsPandas(
	ctx context.Context, input engines.Input, delimiter byte, wanted table.Wanted,
) (*table.Table, error) {
	way := "pandas " + string([]byte{delimiter})
	return s.readCached(ctx, input, way, wanted, func(lacking table.Wanted) (*table.Table, error) {
		return table.ReadAsPandas(ctx, input.Content, input.Size, delimiter, lacking, &s.budget)
	})
}

// readBytes reads a file that the guest has sent.
func (s *Session) readBytes(ctx context.Context, data, optionsJSON []byte, wanted table.Wanted) (*table.Table, error) {
	options, err := table.ParseOptions(optionsJSON)
	if err != nil {
		return nil, err
	}
	options.Extension = table.ExtensionOf(options.Extension) // The guest gives the file's name there.
	read, err := table.ReadColumns(ctx, bytes.NewReader(data), int64(len(data)), options, wanted, &s.budget)
	s.reportIfPanic(err)
	return read, err
}

// readRawParquet reads the columns for pandas.read_parquet, from an input or else from what the guest has sent.
func (s *Session) readRawParquet(ctx context.Context, request tableRequest) (*table.Table, error) {
	var names []string
	if len(request.options) > maxListBytes || json.Unmarshal(request.options, &names) != nil {
		return nil, table.Error("the columns are not a list of names")
	}
	if request.input == "" {
		read, err := table.ReadRawParquet(ctx, bytes.NewReader(s.uploaded), int64(len(s.uploaded)), names, &s.budget)
		s.reportIfPanic(err)
		return read, err
	}
	input, found := FindInput(s.args.Inputs, request.input)
	if !found {
		return nil, errNoSuchInput
	}
	return s.readCached(ctx, input, "parquet "+string(request.options), nil, func(table.Wanted) (*table.Table, error) {
		return table.ReadRawParquet(ctx, input.Content, input.Size, names, &s.budget)
	})
}

// readCached calls read for the wanted columns, unless the cache has them. The session keeps each column, and pays for
// it once. It pays nothing for a failure.
func (s *Session) readCached(
	ctx context.Context, input engines.Input, way string, wanted table.Wanted, read ReadFunc,
) (*table.Table, error) {
	reading := Reading{Input: input.Name, Way: sha256.Sum256([]byte(way))}
	held := s.readings[reading]
	if held != nil && held.Has(wanted) {
		return held, nil
	}

	readAndReport := func(lacking table.Wanted) (*table.Table, error) {
		fresh, err := read(lacking)
		s.reportIfPanic(err)
		return fresh, err
	}
	before := s.budget.Used()
	more, err := s.args.Cache(ctx, reading, held.Lacking(wanted), &s.budget, readAndReport)
	if err == nil {
		held, err = held.With(more)
	}
	if err != nil {
		s.budget.Refund(s.budget.Used() - before)
		return nil, err
	}
	s.readings[reading] = held
	return held, nil
}

func (s *Session) reportIfPanic(err error) {
	if panicked, ok := errors.AsType[*table.PanicError](err); ok {
		s.args.OnPanic(err, panicked.Stack)
	}
}

// open calls read, and returns a handle for the guest. A table that it has already is not charged for again, and
// neither is a failure.
func (s *Session) open(read func() (*table.Table, error)) (handle int, err error) {
	before := s.budget.Used()
	refund := func() { s.budget.Refund(s.budget.Used() - before) }

	opened, err := read()
	if err != nil {
		refund()
		return 0, err
	}
	if handle := slices.Index(s.opened, opened); handle >= 0 {
		refund()
		return handle, nil
	}
	s.opened = append(s.opened, opened)
	return len(s.opened) - 1, nil
}
