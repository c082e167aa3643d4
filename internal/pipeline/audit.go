package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/state/bans"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/store"
)

// storePatience is how long a reply waits for its record.
const storePatience = 30 * time.Second

// audit records and logs the run, and bans its user if it earned that. It does so even if the run was cancelled, or a
// client could hide an attempt by hanging up. The failure is why the result will not be returned, if it will not.
func (p *Pipeline) audit(ctx context.Context, r *run, e execution, result *Result, failure error) error {
	record := p.newRecord(ctx, r, e, result, failure)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()

	var hashErr, appendErr error
	if p.Audit.Enabled {
		record.InputsSHA256, hashErr = r.inputs.digest()
	}
	if p.Audit.Remote {
		r.request.Slot.Release() // another run can have the processor while this one waits for the network
	}
	p.signals.describe(ctx, record)

	ctx, span := p.signals.stage(ctx, "audit")
	defer span.End()
	strikeErr := p.strike(ctx, r, e.egress)
	if p.Audit.Enabled {
		appendErr = p.Store.Append(ctx, record)
	}
	if err := errors.Join(hashErr, strikeErr, appendErr); err != nil {
		record.Status = statusFault
		p.log(ctx, r, e, record)
		return fmt.Errorf("the run could not be recorded, so its result is withheld: %w", err)
	}
	p.log(ctx, r, e, record)
	return nil
}

func (p *Pipeline) newRecord(ctx context.Context, r *run, e execution, result *Result, failure error) store.Record {
	record := store.Record{
		Version:    store.RecordVersion,
		ID:         r.id,
		Time:       r.admitted.UTC(),
		User:       r.request.User,
		Notebook:   r.request.Notebook,
		CodeSHA256: digest.Text(r.request.Code),
		InputBytes: r.inputs.bytes,
		Engine:     result.Engine,
		Status:     string(result.Status),
		ExitCode:   result.ExitCode,
		Egress:     e.egress,
		Calls:      r.tools.calls().records(),
	}
	record.Route.Reason = result.Route.Reason
	record.Route.Escalated = result.Route.Escalated
	record.Usage.WallMS = result.Usage.WallMS
	record.Usage.PeakMemoryBytes = result.Usage.PeakMemoryBytes

	switch {
	case result.Status == Denied:
		record.Verdict = "denied"
		record.Rule = result.Error.Rule
	case e.plan.screened:
		record.Verdict = "allowed"
	default:
		record.Verdict = "unread"
	}

	switch {
	case errors.Is(failure, context.Canceled), errors.Is(failure, engines.ErrClosed):
		record.Status = statusCancelled
	case errors.Is(failure, ErrBusy):
		record.Engine = ""
		record.Status = string(Unavailable)
		record.ExitCode = refusedCode
		record.ErrorType = unavailableType
	case failure != nil:
		record.Status = statusFault
	case result.Error != nil:
		record.ErrorType = result.Error.Type
		record.ErrorLine = lineInCode(result.Error, r.request.Code)
	}
	limit := p.findLimit(ctx, r, e, result, failure)
	record.Limit = limit.setting
	record.LimitValue = limit.value

	if p.Audit.Content {
		record.Code = p.Sanitizer.Data(r.request.Code)
	}
	if p.Audit.Content && result.Error != nil {
		record.Error = result.Error.Message
	}
	return record
}

// lineInCode returns 0 unless the error's line is one that the code has. The guest could put any number there.
func lineInCode(failure *Error, code string) int {
	lines := 1 + strings.Count(code, "\n") + strings.Count(code, "\r")
	if failure.File != "" || failure.Line > lines {
		return 0
	}
	return failure.Line
}

// strike counts attempts past a container's loopback. It spares the local user, since one poisoned cell would
// otherwise lock out a whole installation.
func (p *Pipeline) strike(ctx context.Context, r *run, egress []engines.Egress) error {
	var attempts int
	var first string
	for _, e := range egress {
		if !e.Outside {
			continue
		}
		attempts += e.Count
		if first == "" {
			first = e.Destination
		}
	}
	if attempts == 0 {
		return nil
	}

	user := r.request.User
	p.Logger.WarnContext(ctx, "code tried to reach the network",
		"run", r.id, "user", user, "destination", first, "attempts", attempts)
	if user == LocalUser || p.Bans.Threshold == 0 {
		return nil
	}
	ban := bans.New(user, fmt.Sprintf("run %s tried to reach the network (%s)", r.id, first), p.Bans.Duration)
	_, err := bans.Strike(ctx, p.Store, ban, attempts, p.Bans.Threshold)
	return err
}
