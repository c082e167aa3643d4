package jupyter

import (
	"net/http"
	"slices"
	"sync"

	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	// maxClients is how many websockets one kernel may have on one server. Each is sent all of its output.
	maxClients = 32

	// maxWaiting is how many requests may wait for one kernel. Running a whole notebook sends every cell at once.
	maxWaiting = 1000
)

// A hub knows the kernels that have a websocket or a request on this server.
type hub struct {
	mutex  sync.Mutex
	byID   map[string]*station
	serial int // of the latest task
}

// A station is what this server holds for one kernel.
type station struct {
	clients []*client
	queue   []*task // of the shell channel; the first is being answered
	aborted int     // cells with a serial up to this are not run
}

func newHub() *hub { return &hub{byID: map[string]*station{}} }

// change works on a kernel's station under the lock, and forgets a station that is left empty.
func (h *hub) change(id string, work func(*station)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	s := h.byID[id]
	if s == nil {
		s = &station{}
		h.byID[id] = s
	}
	work(s)
	if len(s.clients) == 0 && len(s.queue) == 0 {
		delete(h.byID, id)
	}
}

// join adds a client whose websocket may not be open yet, or refuses it.
func (h *hub) join(c *client) (err error) {
	h.change(c.kernelID, func(s *station) {
		if len(s.clients) >= maxClients {
			err = web.Refusal(http.StatusTooManyRequests, "the kernel is at its limit of %d websockets", maxClients)
			return
		}
		s.clients = append(s.clients, c)
	})
	return err
}

func (h *hub) leave(c *client) {
	h.change(c.kernelID, func(s *station) {
		s.clients = slices.DeleteFunc(s.clients, func(other *client) bool { return other == c })
	})
}

func (h *hub) clients(id string) (clients []*client) {
	h.change(id, func(s *station) { clients = slices.Clone(s.clients) })
	return clients
}

// kernelIsGone closes the kernel's websockets, each once its requests have been answered.
func (h *hub) kernelIsGone(id string) {
	for _, c := range h.clients(id) {
		c.endWhenAnswered(kernelGone)
	}
}

// enqueue has a task answered after those before it, and reports whether there was room.
func (h *hub) enqueue(t *task) (ok bool) {
	h.change(t.kernelID, func(s *station) {
		if len(s.queue) > maxWaiting {
			return
		}
		ok = true
		h.serial++
		t.serial = h.serial
		s.queue = append(s.queue, t)
		if len(s.queue) == 1 {
			go h.work(t)
		}
	})
	return ok
}

// work answers a kernel's queue until that is empty.
func (h *hub) work(t *task) {
	for t != nil {
		t.answer()
		h.change(t.kernelID, func(s *station) {
			s.queue = slices.Delete(s.queue, 0, 1)
			t = nil
			if len(s.queue) > 0 {
				t = s.queue[0]
			}
		})
	}
}

// abortWaiting keeps the cells that the kernel has been sent so far from starting.
func (h *hub) abortWaiting(id string) {
	h.change(id, func(s *station) { s.aborted = h.serial })
}

func (h *hub) isAborted(t *task) (aborted bool) {
	h.change(t.kernelID, func(s *station) { aborted = t.serial <= s.aborted })
	return aborted
}
