package child

import (
	"context"
	"encoding/json"
	"os"
	"sync"

	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/internal/tablehost"
)

// A columnCache is one job's view of the columns that the parent keeps. They are in sealed files, which the job maps,
// so they outlast this process and are shared with the tenant's other children.
type columnCache struct {
	parent   *parent
	mappings *mappings
	writing  sync.WaitGroup
}

// get is a [tablehost.Cache].
func (c *columnCache) get(
	_ context.Context, reading tablehost.Reading, wanted table.Wanted, budget *table.Budget, read tablehost.ReadFunc,
) (*table.Table, error) {
	columns := link.Columns{Input: reading.Input, Way: reading.Way}
	cached, err := c.find(columns)
	if err != nil {
		return nil, err
	}
	return table.Complete(cached, wanted, budget, read, func(whole *table.Table) { c.keep(columns, whole) })
}

func (c *columnCache) request(kind link.Kind, columns link.Columns) (*os.File, error) {
	c.awaitWriting()
	payload, err := json.Marshal(columns)
	if err != nil {
		return nil, err
	}
	return c.parent.requestFile(kind, payload)
}

// find returns nil if there are none.
func (c *columnCache) find(columns link.Columns) (*table.Table, error) {
	file, err := c.request(link.KindFind, columns)
	if err != nil || file == nil {
		return nil, err
	}
	defer file.Close()
	return c.mappings.open(file)
}

// keep copies a table to the parent's cache while the job goes on. A failure costs only a later job's time.
func (c *columnCache) keep(columns link.Columns, whole *table.Table) {
	pieces, err := whole.Flatten()
	if err != nil {
		return
	}
	for _, piece := range pieces {
		columns.Size += int64(len(piece))
	}
	file, err := c.request(link.KindKeep, columns)
	if err != nil || file == nil {
		return
	}
	c.writing.Go(func() {
		defer file.Close()
		for _, piece := range pieces {
			if len(piece) == 0 {
				continue
			}
			if _, err := file.Write(piece); err != nil {
				return
			}
		}
		_ = c.parent.conn.Send(link.KindKept) // The ending would fail too.
	})
}

func (c *columnCache) awaitWriting() { c.writing.Wait() }
