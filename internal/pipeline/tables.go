package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// tables are the files that the host has read into columns for one attempt. They count against the run's memory.
type tables struct {
	pipeline *Pipeline
	run      *run
	budget   table.Budget
	opened   []*table.Table             // a guest's handle is an index of this
	inputs   map[table.Key]*table.Table // all that has been read of each input, in each way
	uploaded []byte                     // a file that the guest is sending, which is charged to the budget
	result   pendingResult
	peak     int64 // the most of the budget that was in use during a query
}

func (p *Pipeline) newTables(r *run) *tables {
	return &tables{
		pipeline: p,
		run:      r,
		budget:   table.Budget{Limit: r.limits.Memory},
		inputs:   map[table.Key]*table.Table{},
	}
}

// held returns the bytes of the host's memory that count against the run.
func (t *tables) held() int64 { return min(max(t.budget.Used(), t.peak), t.budget.Limit) }

// fits reports whether the budget has some bytes left, for memory that is needed only for a moment.
func (t *tables) fits(bytes int64) bool { return t.budget.Used()+bytes <= t.budget.Limit }

func (t *tables) appendUpload(more []byte) error {
	// While append grows the slice, the old copy and the new are both in memory.
	if !t.fits(int64(len(t.uploaded) + 2*len(more))) {
		return table.ErrMemory
	}
	t.uploaded = append(t.uploaded, more...)
	return t.budget.Take(int64(len(more)))
}

func (t *tables) discardUpload() {
	t.budget.Refund(int64(len(t.uploaded)))
	t.uploaded = nil
}

// ReadTable reads the request's one file within the limits of a run, and runs no code. It gives the table to use,
// whose time counts too. The options are JSON. A file that cannot be read is an [ErrInvalidRequest].
//
// With a notebook, it reads what the next step would find under the file's name. The file then needs only a name.
func (p *Pipeline) ReadTable(
	ctx context.Context, request Request, options []byte, use func(context.Context, engines.Input, *table.Table) error,
) error {
	file := request.Files[0]
	onlyNamed := request.Notebook != "" && file.Data == nil && file.Path == "" && file.ID == ""
	if onlyNamed {
		request.Files = nil
	}
	r, err := p.admit(ctx, request, toReadTable)
	if err != nil {
		return p.Sanitizer.Error(err)
	}
	defer p.release(r)
	if r.ban != nil {
		return p.Sanitizer.Error(Invalid("%s", r.ban))
	}
	if !onlyNamed {
		file = r.request.Files[0] // an upload now has its name
	}
	input, err := findTable(r.inputs, file)
	if err != nil {
		return p.Sanitizer.Error(err)
	}

	if err := r.request.Slot.Acquire(ctx, p.Targets[0].Engine); err != nil {
		return err
	}

	limited, stop := r.clock.WithLimit(ctx)
	defer stop()
	read, err := p.newTables(r).readInput(limited, input, options)
	if err == nil {
		err = use(limited, input, read)
	}

	name := quoted(input.Name)
	_, fileIsToBlame := errors.AsType[table.Error](err)
	switch {
	case fileIsToBlame:
		err = Invalid("%s: %v", name, err)
	case errors.Is(err, table.ErrMemory):
		err = Invalid("%s: %v of %s (limits.memory)", name, err, settings.Size(r.limits.Memory))
	case err != nil && ctx.Err() == nil && limited.Err() != nil:
		err = Invalid("%s could not be read within %v (limits.timeout)", name, r.limits.Time)
	}
	return p.Sanitizer.Error(err)
}

func findTable(in *inputs, file File) (engines.Input, error) {
	name, err := inputName(file)
	if err != nil {
		return engines.Input{}, err
	}
	input, found := in.find(name)
	if !found {
		return engines.Input{}, Invalid("the notebook has no file %s", quoted(name))
	}
	return input, nil
}

// readInput reads an input as mayfly.read_table does.
func (t *tables) readInput(ctx context.Context, input engines.Input, optionsJSON []byte) (*table.Table, error) {
	return t.readColumns(ctx, input, optionsJSON, nil)
}

// readColumns is readInput, but may leave unread the columns that are not wanted.
func (t *tables) readColumns(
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
	return t.readCached(ctx, input, string(canonical), wanted, func(lacking table.Wanted) (*table.Table, error) {
		return table.ReadColumns(ctx, input.Content, input.Size, options, lacking, &t.budget)
	})
}

// readInputAsPandas reads an input as pandas.read_csv does.
func (t *tables) readInputAsPandas(
	ctx context.Context, input engines.Input, delimiter byte, wanted table.Wanted,
) (*table.Table, error) {
	way := "pandas " + string([]byte{delimiter})
	return t.readCached(ctx, input, way, wanted, func(lacking table.Wanted) (*table.Table, error) {
		return table.ReadAsPandas(ctx, input.Content, input.Size, delimiter, lacking, &t.budget)
	})
}

// readBytes reads a file that the guest has sent.
func (t *tables) readBytes(ctx context.Context, data, optionsJSON []byte, wanted table.Wanted) (*table.Table, error) {
	options, err := table.ParseOptions(optionsJSON)
	if err != nil {
		return nil, err
	}
	options.Extension = table.ExtensionOf(options.Extension) // The guest gives the file's name there.
	read, err := table.ReadColumns(ctx, bytes.NewReader(data), int64(len(data)), options, wanted, &t.budget)
	t.logIfPanic(ctx, err)
	return read, err
}

// readRawParquet reads the columns for pandas.read_parquet, from an input or else from what the guest has sent.
func (t *tables) readRawParquet(ctx context.Context, request tableRequest) (*table.Table, error) {
	var names []string
	if len(request.options) > maxListBytes || json.Unmarshal(request.options, &names) != nil {
		return nil, table.Error("the columns are not a list of names")
	}
	if request.input == "" {
		read, err := table.ReadRawParquet(ctx, bytes.NewReader(t.uploaded), int64(len(t.uploaded)), names, &t.budget)
		t.logIfPanic(ctx, err)
		return read, err
	}
	input, found := t.run.inputs.find(request.input)
	if !found {
		return nil, errNoSuchInput
	}
	return t.readCached(ctx, input, "parquet "+string(request.options), nil, func(table.Wanted) (*table.Table, error) {
		return table.ReadRawParquet(ctx, input.Content, input.Size, names, &t.budget)
	})
}

// readCached calls read for the wanted columns, unless the user has had them read from the same content in the same
// way. The attempt keeps each column, and pays for it once. It pays nothing for a failure.
func (t *tables) readCached(
	ctx context.Context,
	input engines.Input,
	way string,
	wanted table.Wanted,
	read func(lacking table.Wanted) (*table.Table, error),
) (*table.Table, error) {
	hash, err := t.run.inputs.hash(input.Name)
	if err != nil {
		return nil, err
	}
	key := table.Key{User: t.run.request.User, Content: hash, Options: digest.Text(way)}
	held := t.inputs[key]
	if held != nil && held.Has(wanted) {
		return held, nil
	}

	readAndJudge := func(lacking table.Wanted) (*table.Table, bool, error) {
		fresh, err := read(lacking)
		t.logIfPanic(ctx, err)
		return fresh, t.unchanged(input.Content), err
	}
	before := t.budget.Used()
	more, err := t.pipeline.Tables.Get(ctx, key, held.Lacking(wanted), &t.budget, readAndJudge)
	if err == nil {
		held, err = held.With(more)
	}
	if err != nil {
		t.budget.Refund(t.budget.Used() - before)
		return nil, err
	}
	t.inputs[key] = held
	return held, nil
}

func (t *tables) logIfPanic(ctx context.Context, err error) {
	if panicked, ok := errors.AsType[*table.PanicError](err); ok {
		t.pipeline.logPanic(ctx, t.run, err, panicked.Stack)
	}
}

// unchanged is false of a file that may no longer be what was hashed.
func (t *tables) unchanged(content io.ReaderAt) bool {
	file, isFile := content.(*os.File)
	if !isFile {
		return true
	}
	info, err := file.Stat()
	return err == nil && info.ModTime().Before(t.run.admitted)
}

// open calls read, and returns a handle for the guest. A table that it has already is not charged for again, and
// neither is a failure.
func (t *tables) open(read func() (*table.Table, error)) (handle int, err error) {
	before := t.budget.Used()
	refund := func() { t.budget.Refund(t.budget.Used() - before) }

	opened, err := read()
	if err != nil {
		refund()
		return 0, err
	}
	if handle := slices.Index(t.opened, opened); handle >= 0 {
		refund()
		return handle, nil
	}
	t.opened = append(t.opened, opened)
	return len(t.opened) - 1, nil
}
