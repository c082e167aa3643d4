package mayfly

import "context"

// Peers carry requests between the servers of a cluster, so that a run that waits on one can be resumed through any
// other. Package cluster provides them, and package httpapi uses them. They are safe for concurrent use.
type Peers interface {
	// Listen has answer called for each request that any server sends to the address, until stop is called. An address
	// is letters, digits and hyphens. The context ends if the sender goes away.
	Listen(address string, answer func(ctx context.Context, request []byte) []byte) (stop func(), err error)

	// Send returns the answer of the server that listens at the address, or says that none does.
	Send(ctx context.Context, address string, request []byte) (answer []byte, found bool, err error)
}

// Peers returns [Options.Peers], which is nil outside a cluster.
func (s *Sandbox) Peers() Peers { return s.peers }
