package mayfly

import "context"

// Peers carry messages between the servers of a cluster, so that a run that waits on one can be resumed through any
// other, and so that a key's rate holds for all of them together. Package cluster provides them, and package httpapi
// uses them. They are safe for concurrent use.
type Peers interface {
	// Listen has answer called for each request that any server sends to the address, until stop is called. An address
	// is letters, digits and hyphens. The context ends if the sender goes away.
	Listen(address string, answer func(ctx context.Context, request []byte) []byte) (stop func(), err error)

	// Send returns the answer of the server that listens at the address, or says that none does.
	Send(ctx context.Context, address string, request []byte) (answer []byte, found bool, err error)

	// Subscribe has receive called, one message at a time, for what any server publishes on the topic, this one too.
	// A topic is spelt as an address is.
	Subscribe(topic string, receive func(message []byte)) (stop func(), err error)

	// Publish sends a message of up to 512 KiB to the topic's subscribers. It waits for none, and may lose it.
	Publish(topic string, message []byte) error
}

// Peers returns [Options.Peers], which is nil outside a cluster.
func (s *Sandbox) Peers() Peers { return s.peers }
