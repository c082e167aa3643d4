package backup

import (
	"context"
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/kernels"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
	"github.com/mayfly-sandbox/mayfly/store"
)

// maxFaults is how many faults are named. It keeps a manifest within its limit.
const maxFaults = 100

// Info says what a backup holds. Package mayfly describes the fields.
type Info struct {
	Created time.Time `json:"created"`
	Bytes   int64     `json:"bytes"`

	Records   int `json:"records"`
	Keys      int `json:"keys"`
	Bans      int `json:"bans"`
	Uploads   int `json:"uploads"`
	Notebooks int `json:"notebooks"`
	Kernels   int `json:"kernels"`

	Faults []string `json:"faults,omitempty"`
}

// describe counts what a snapshot holds, and looks for all that its uploads and notebooks refer to.
func describe(ctx context.Context, s *sqlite.Snapshot) (info Info, err error) {
	info.Records, err = s.CountRecords(ctx)
	if err != nil {
		return Info{}, err
	}
	info.Kernels, err = kernels.Count(ctx, s)
	if err != nil {
		return Info{}, err
	}
	for bucket, count := range map[store.Bucket]*int{store.Keys: &info.Keys, store.Bans: &info.Bans} {
		listed, err := s.List(ctx, bucket, "")
		if err != nil {
			return Info{}, err
		}
		*count = len(listed)
	}
	if err := info.addUploads(ctx, s); err != nil {
		return Info{}, err
	}
	if err := info.addNotebooks(ctx, s); err != nil {
		return Info{}, err
	}
	return info, nil
}

func (info *Info) addUploads(ctx context.Context, s store.Store) error {
	listed, err := s.List(ctx, store.Files, "")
	if err != nil {
		return err
	}
	info.Uploads = len(listed)
	for _, document := range listed {
		info.addFault(uploads.Visit(ctx, s, document))
	}
	return nil
}

func (info *Info) addNotebooks(ctx context.Context, s store.Store) error {
	heads, err := s.List(ctx, store.Notebooks, notebook.HeadPrefix)
	if err != nil {
		return err
	}
	for _, head := range heads {
		if err := ctx.Err(); err != nil {
			return err
		}
		exists, fault := notebook.Visit(ctx, s, head)
		info.addFault(fault)
		if exists {
			info.Notebooks++
		}
	}
	return nil
}

func (info *Info) addFault(fault error) {
	switch {
	case fault == nil:
	case len(info.Faults) < maxFaults:
		info.Faults = append(info.Faults, fmt.Sprintf("%.1000s", fault))
	case len(info.Faults) == maxFaults:
		info.Faults = append(info.Faults, "there are more faults than these")
	}
}
