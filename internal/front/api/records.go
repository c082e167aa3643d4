package api

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/records"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	defaultPageRecords = 100
	maxPageRecords     = 1000
)

var recordOperations = []operation{
	{
		id:      "listRuns",
		summary: "List the audit records of the newest runs of the key's users, oldest first",
		method:  "GET",
		path:    "/v1/runs",
		handle:  listRuns,
		scope:   mayfly.ScopeRecords,
		query:   filterParameters,
		gives:   mayfly.RecordPage{},
	},
	{
		id:      "getRun",
		summary: "Get the audit record of a run that has ended",
		method:  "GET",
		path:    "/v1/runs/{id}",
		handle:  getRun,
		scope:   mayfly.ScopeRecords,
		query:   []parameter{ownerParameter},
		gives:   store.Record{},
	},
}

var ownerParameter = parameter{name: "user", kind: "string", description: "Only this end user, and those beneath it"}

var filterParameters = []parameter{
	ownerParameter,
	{name: "id", kind: "string", description: "Only the run with this ID"},
	{name: "status", kind: "string", description: "Only runs that ended with this status", example: "timeout"},
	{name: "engine", kind: "string", description: "Only runs on this engine"},
	{name: "egress", kind: "boolean", description: "With true, only runs that reached for the network"},
	{name: "since", kind: "string", description: "Only since a duration such as 24h, a UTC date or an RFC 3339 time"},
	{name: "limit", kind: "integer", description: "The most runs in the reply, from 1 to 1000. The default is 100"},
	{name: "before", kind: "string", description: "Only runs that ended before the one with this ID"},
}

var (
	// errNoRecord is also what another user's run gets, so that no one can learn which IDs exist.
	errNoRecord = web.Refusal(http.StatusNotFound,
		"this key's users have no record of such a run: one is written when a run ends, and kept for audit.retention")

	errNoTrail = web.Refusal(http.StatusNotFound, "this server keeps no record of runs (audit.enabled)")

	errLongSearch = web.Refusal(http.StatusBadRequest,
		`the audit trail is too long to search in time (limits.timeout): give a later "since", or a lower "limit"`)
)

func listRuns(x *web.Exchange) error {
	filter, err := ownerOf(x)
	if err != nil {
		return err
	}
	query := x.Request.URL.Query()
	filter, err = withConditions(filter, query)
	if err != nil {
		return err
	}
	limit, err := pageLimit(query)
	if err != nil {
		return err
	}
	return search(x, func(ctx context.Context) (any, error) {
		return x.Site.State.NewestRecords(ctx, filter, query.Get("before"), limit)
	})
}

func getRun(x *web.Exchange) error {
	filter, err := ownerOf(x)
	if err != nil {
		return err
	}
	filter.ID = x.Request.PathValue("id")
	return search(x, func(ctx context.Context) (any, error) {
		return x.Site.State.FindRecord(ctx, filter)
	})
}

// ownerOf returns a filter that picks the runs of the users that the request could itself run code as, and no others.
func ownerOf(x *web.Exchange) (store.Filter, error) {
	user, err := x.QueryUser()
	switch {
	case err != nil:
		return store.Filter{}, err
	case !x.MayBeAnyUser():
		return store.Filter{User: user, OnlyUser: !x.Key.EndUsers}, nil
	default:
		return store.Filter{User: x.Request.URL.Query().Get("user")}, nil
	}
}

// withConditions refuses a name that it does not know, since a misspelt filter would seem to match every run.
func withConditions(filter store.Filter, query url.Values) (store.Filter, error) {
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.ContainsFunc(filterParameters, func(p parameter) bool { return p.name == name }) {
			return filter, web.Refusal(http.StatusBadRequest, "there is no filter %.40q: see /openapi.json", name)
		}
	}
	filter.ID = query.Get("id")
	filter.Engine = query.Get("engine")

	filter.Status = query.Get("status")
	if err := records.CheckStatus(filter.Status); err != nil {
		return filter, web.Refusal(http.StatusBadRequest, `"status" %v`, err)
	}

	egress := query.Get("egress")
	if query.Has("egress") && egress != "true" && egress != "false" {
		return filter, web.Refusal(http.StatusBadRequest, `"egress" must be true or false`)
	}
	filter.Egress = egress == "true"

	since, err := records.ParseSince(query.Get("since"), time.UTC)
	if err != nil {
		return filter, web.Refusal(http.StatusBadRequest, `"since": %v`, err)
	}
	filter.Since = since
	return filter, nil
}

func pageLimit(query url.Values) (int, error) {
	if !query.Has("limit") {
		return defaultPageRecords, nil
	}
	limit, err := strconv.Atoi(query.Get("limit"))
	if err != nil || limit < 1 || limit > maxPageRecords {
		return 0, web.Refusal(http.StatusBadRequest, `"limit" must be a number from 1 to %d`, maxPageRecords)
	}
	return limit, nil
}

// search replies with what find returns. A search may read the whole trail, so it waits for a worker as a run does,
// and has as much time as one.
func search(x *web.Exchange, find func(context.Context) (any, error)) error {
	if !x.Site.Config.Audit.Enabled {
		return errNoTrail
	}
	found, err := mayfly.WithSlot(x.Context(), x.Site.Queue, x.Claim(x.Key.User), func(mayfly.Slot) (any, error) {
		ctx, cancel := context.WithTimeout(x.Context(), x.Config().Limits.Timeout)
		defer cancel()
		found, err := find(ctx)
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return nil, errLongSearch
		}
		return found, err
	})
	if errors.Is(err, mayfly.ErrNoRecord) {
		return errNoRecord
	}
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, found)
}
