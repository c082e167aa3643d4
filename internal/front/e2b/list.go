package e2b

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const maxPage = 100

// ownSandboxes returns those of the request's key.
func ownSandboxes(x *web.Exchange) ([]*sandbox, error) {
	kernels, err := x.Site.Sandbox.Kernels(x.Context(), x.Key.User, sandboxKind)
	if err != nil {
		return nil, err
	}
	var own []*sandbox
	for _, kernel := range kernels {
		s, err := sandboxOf(&kernel)
		if err != nil {
			return nil, err
		}
		isWhole := s.DefaultContext != ""
		if s.KeyID == x.Key.ID && isWhole {
			own = append(own, s)
		}
	}
	return own, nil
}

// A listing is what a client asks to be listed.
type listing struct {
	metadata     map[string]string
	template     string
	startedAfter time.Time
	running      bool // it does not ask only for paused sandboxes

	direction int    // 1 for oldest first, and -1 for newest first
	after     string // the position of the last sandbox on the page before
	limit     int
}

func listSandboxes(x *web.Exchange) error {
	l, err := parseListing(x.Request.URL.RawQuery)
	if err != nil {
		return web.Refusal(http.StatusBadRequest, "the query is broken: %.200v", err)
	}
	all, err := ownSandboxes(x)
	if err != nil {
		return err
	}

	all = slices.DeleteFunc(all, func(s *sandbox) bool { return !l.includes(s) })
	slices.SortFunc(all, func(a, b *sandbox) int { return l.direction * cmp.Compare(a.position(), b.position()) })
	if len(all) > l.limit {
		all = all[:l.limit]
		x.Header().Set("X-Next-Token", all[l.limit-1].position())
	}
	page := make([]details, len(all))
	for i, s := range all {
		page[i] = detailsOf(x, s)
	}
	return x.Reply(http.StatusOK, page)
}

// position sorts by age. It marks a place in the list even after its sandbox has been killed.
func (s *sandbox) position() string {
	return fmt.Sprintf("%020d-%s", s.kernel.Created.UnixNano(), s.kernel.ID)
}

func (l listing) includes(s *sandbox) bool {
	for name, want := range l.metadata {
		if value, has := s.Metadata[name]; !has || value != want {
			return false
		}
	}
	isOnLaterPage := l.after == "" || cmp.Compare(s.position(), l.after) == l.direction
	hasTemplate := l.template == "" || l.template == s.Template
	return l.running && isOnLaterPage && hasTemplate && !s.kernel.Created.Before(l.startedAfter)
}

func parseListing(rawQuery string) (listing, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return listing{}, err
	}
	states := strings.Split(strings.Join(query["state"], ","), ",")
	l := listing{
		template:  query.Get("template"),
		running:   !query.Has("state") || slices.Contains(states, "running"),
		direction: -1,
		after:     query.Get("nextToken"),
	}
	if query.Get("order") == "asc" {
		l.direction = 1
	}

	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(maxPage)))
	if err != nil || limit < 1 {
		return listing{}, errors.New("the limit must be a whole number above 0")
	}
	l.limit = min(limit, maxPage)
	if text := query.Get("startedAfter"); text != "" {
		if err := l.startedAfter.UnmarshalText([]byte(text)); err != nil {
			return listing{}, err
		}
	}
	l.metadata, err = parseMetadata(query.Get("metadata"))
	return l, err
}

// parseMetadata reads a query within the query, whose names and values the SDKs have escaped once more.
func parseMetadata(text string) (map[string]string, error) {
	pairs, err := url.ParseQuery(text)
	if err != nil {
		return nil, err
	}
	metadata := map[string]string{}
	for escaped := range pairs {
		name, nameErr := url.PathUnescape(escaped)
		value, valueErr := url.PathUnescape(pairs.Get(escaped))
		if err := cmp.Or(nameErr, valueErr); err != nil {
			return nil, err
		}
		metadata[name] = value
	}
	return metadata, nil
}
