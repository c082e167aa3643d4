package mayfly

import (
	"context"
	"errors"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// openAsPandas takes the name of an input and a delimiter. After any error the guest uses
// pandas' own parser. The other end is assets/runner/mayfly/_read_csv.py.
func (t *runTables) openAsPandas(ctx context.Context, request []byte) ([]byte, error) {
	fields, err := frame.Unpack(request, 2)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(t.inputs.list, func(in engines.Input) bool { return in.Name == string(fields[0]) })
	if i < 0 || len(fields[1]) != 1 {
		return nil, errors.New("there is no such input or delimiter")
	}
	input, delimiter, spent := t.inputs.list[i], fields[1][0], t.budget.Used()
	content, err := t.inputs.digests[input.Name]()
	var read *table.Table
	if err == nil {
		key := table.Key{User: t.User, Content: content, Options: "pandas " + string(fields[1])}
		read, err = t.tableCache.Get(ctx, key, &t.budget, func() (*table.Table, bool, error) {
			read, err := table.ReadAsPandas(ctx, input.Content, input.Size, delimiter, &t.budget)
			return read, t.unchanged(input.Content), err
		})
	}
	handle := slices.Index(t.opened, read)
	if err != nil || handle >= 0 {
		_ = t.budget.Take(spent - t.budget.Used())
	} else {
		handle, t.opened = len(t.opened), append(t.opened, read)
	}
	if err != nil {
		return nil, errors.New("the host did not read it")
	}
	return describeToGuest(handle, read)
}
