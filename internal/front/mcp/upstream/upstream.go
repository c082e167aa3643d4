// Package upstream is a client of other MCP servers, and makes their tools into functions that the code can call.
//
// [Load] reads the list of servers, and starts none. The first call of [Servers.Offer] starts those that have an
// allowed tool. What it finds is the offer from then on, so that no name changes its meaning during a conversation.
package upstream

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// Options say which servers to use, and how.
type Options struct {
	File  string // JSON with "mcpServers"
	Allow AllowList

	StartTimeout time.Duration // for a server to start and list its tools
	MessageBytes int64         // the most that one message from a server may have
	Version      string        // mayfly's own
	Logger       *slog.Logger
}

// Servers are the servers of one file. They are safe for concurrent use.
type Servers struct {
	options Options
	all     []*server

	lifetime context.Context
	end      context.CancelFunc

	start sync.Once
	ready chan struct{} // closed once offer is set
	offer Offer
}

// An Offer is what the code may call.
type Offer struct {
	Functions []Function // by server, and then by tool
	Failed    []string   // the names of the servers that could not be used
}

// A Function is one tool of one server.
type Function struct {
	mayfly.Tool
	Server   string
	Original string // the server's own name for it
}

// Tools returns the functions as a request takes them.
func (o Offer) Tools() []mayfly.Tool {
	var tools []mayfly.Tool
	for _, function := range o.Functions {
		tools = append(tools, function.Tool)
	}
	return tools
}

// Load reads the file. Its error says what to mend there.
func Load(options Options) (*Servers, error) {
	if err := checkNotNested(); err != nil {
		return nil, err
	}
	entries, err := readEntries(options.File, options.Allow, options.Logger)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", options.File, err)
	}

	s := &Servers{options: options, ready: make(chan struct{})}
	s.lifetime, s.end = context.WithCancel(context.Background())
	redact := newRedactor(entries)
	for _, e := range entries {
		s.all = append(s.all, newServer(s.lifetime, e, options, redact))
	}
	return s, nil
}

// Offer waits until each server has listed its tools, or has failed to.
func (s *Servers) Offer(ctx context.Context) (Offer, error) {
	s.start.Do(func() {
		go func() {
			s.offer = s.makeOffer()
			close(s.ready)
		}()
	})
	select {
	case <-s.ready:
		return s.offer, nil
	case <-ctx.Done():
		return Offer{}, ctx.Err()
	}
}

// Close cancels the calls in progress, and returns when every process that was started has ended.
func (s *Servers) Close() {
	s.end()
	var closing sync.WaitGroup
	for _, each := range s.all {
		closing.Go(each.close)
	}
	closing.Wait()
}

func (s *Servers) makeOffer() Offer {
	connections := make([]*connection, len(s.all))
	var starting sync.WaitGroup
	for i, each := range s.all {
		starting.Go(func() {
			var err error
			connections[i], err = each.connection(s.lifetime)
			if err != nil {
				each.logger.Warn("the MCP server is left out", "cause", each.redact(err.Error()))
			}
		})
	}
	starting.Wait()

	var offer Offer
	var allowed []Function
	for i, each := range s.all {
		if connections[i] == nil {
			offer.Failed = append(offer.Failed, each.name)
			continue
		}
		allowed = append(allowed, each.functions(connections[i].tools)...)
	}
	for _, entry := range s.options.Allow.unmatched(allowed) {
		s.options.Logger.Warn("an entry of --allow matches no tool", "entry", entry)
	}

	offer.Functions = slices.DeleteFunc(allowed, s.isRefused)
	slices.SortFunc(offer.Functions, func(a, b Function) int {
		return cmp.Or(strings.Compare(a.Server, b.Server), strings.Compare(a.Original, b.Original))
	})
	giveNames(offer.Functions)
	offer.Functions = offer.Functions[:s.countThatFit(offer)]
	s.options.Logger.Info("the tools of MCP servers are offered as functions", "functions", len(offer.Functions))
	return offer
}

// isRefused tries a function by itself, since one bad schema would make every request fail.
func (s *Servers) isRefused(function Function) bool {
	function.Name = qualifiedName(function)
	err := mayfly.CheckTools(function.Tool)
	if err != nil {
		s.logLeftOut(function, err)
	}
	return err != nil
}

// countThatFit returns how many of the functions one request can have.
func (s *Servers) countThatFit(offer Offer) int {
	tools := offer.Tools()
	tooMany := mayfly.CheckTools(tools...)
	if tooMany == nil {
		return len(tools)
	}
	count := sort.Search(len(tools), func(i int) bool { return mayfly.CheckTools(tools[:i+1]...) != nil })
	for _, function := range offer.Functions[count:] {
		s.logLeftOut(function, tooMany)
	}
	return count
}

func (s *Servers) logLeftOut(function Function, cause error) {
	s.options.Logger.Warn("a tool is left out", "server", function.Server, "tool", function.Original, "cause", cause)
}
