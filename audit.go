package mayfly

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/bans"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/store"
)

// storePatience is how long a reply waits for its record.
const storePatience = 30 * time.Second

// audit records the run, and bans its user if it earned that. It does so even if the
// run was cancelled, or a client could hide an attempt by hanging up.
func (r *run) audit(ctx context.Context, res *Result, failure error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()
	record, err := r.record(res, failure)
	if r.clustered && r.Slot != nil { // another run can have the processor while this one waits for the network
		r.Slot.Release()
	}
	r.signals.describe(ctx, record)
	ctx, span := r.signals.stage(ctx, "audit", "")
	defer span.End()
	if err = errors.Join(err, r.strike(ctx)); r.keepsTrail() {
		err = errors.Join(err, r.store.Append(ctx, record))
	}
	if err != nil {
		return fmt.Errorf("the run could not be recorded, so its result is withheld: %w", err)
	}
	return nil
}

func (s *Sandbox) keepsTrail() bool {
	return s.config.Audit.Enabled && (s.clustered || s.config.Store.Dir != "")
}

func (r *run) record(res *Result, failure error) (record store.Record, err error) {
	record = store.Record{
		Version: store.RecordVersion, ID: r.id, Time: r.admitted.UTC(), User: r.User, Notebook: r.Notebook,
		CodeSHA256: digest.Text(r.Code), InputBytes: r.inputs.bytes,
		Verdict: "unread", Engine: res.Engine, Route: res.Route,
		Status: string(res.Status), ExitCode: res.ExitCode, Usage: res.Usage, Egress: r.egress,
	}
	switch {
	case res.Status == StatusDenied:
		record.Verdict, record.Rule = "denied", res.Error.Rule
	case r.plan.read:
		record.Verdict = VerdictAllowed
	}
	switch {
	case errors.Is(failure, context.Canceled), errors.Is(failure, ErrClosed):
		record.Status = "cancelled"
	case failure != nil:
		record.Status = "fault"
	case res.Error != nil:
		record.ErrorType = res.Error.Type
	}
	if r.config.Audit.Content {
		if record.Code = r.data(r.Code, false); res.Error != nil {
			record.Error = res.Error.Message
		}
	}
	if r.keepsTrail() {
		record.InputsSHA256, err = r.inputs.digest()
	}
	return record, err
}

// strike counts attempts past a container's loopback. It spares the local user, since
// one poisoned cell would otherwise lock out a whole installation.
func (r *run) strike(ctx context.Context) error {
	attempts, first := 0, ""
	for _, e := range r.egress {
		if e.Outside {
			if attempts += e.Count; first == "" {
				first = e.Destination
			}
		}
	}
	if attempts == 0 {
		return nil
	}
	slog.WarnContext(ctx, "code tried to reach the network", "run", r.id, "user", r.User, "destination", first, "attempts", attempts)
	settings := r.config.Bans
	if r.User == localUser || settings.Threshold == 0 {
		return nil
	}
	ban := bans.New(r.User, fmt.Sprintf("run %s tried to reach the network (%s)", r.id, first), settings.Duration)
	_, err := bans.Strike(ctx, r.store, ban, attempts, settings.Threshold)
	return err
}
