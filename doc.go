// Package mayfly runs Python that nobody trusts. Every run gets a sandbox that has
// run nothing before, has no network, and is destroyed when the run ends.
//
//	sb, err := mayfly.New(ctx, mayfly.DefaultConfig())
//	if err != nil {
//		return err
//	}
//	defer sb.Close()
//	res, err := sb.Run(ctx, mayfly.Request{
//		Code:  "len(open('sales.csv').readlines())",
//		Files: []mayfly.File{{Path: "data/sales.csv"}},
//	})
//
// What the code did, including being denied or killed, is in the [Result]. The error
// is for a bad request, a cancelled context or a fault of the host.
//
// The interpreter is not part of this module. [Setup] builds it once for each
// machine, and until then [New] returns [ErrNotSetUp].
//
// [NewWithOptions] takes a program's own logger, store and engines. [Sandbox.State] reads the audit trail and manages
// bans, keys and uploads. Package httpapi serves a sandbox over HTTP, and package cluster joins it to others.
//
// # Compatibility
//
// The exported names of every package outside internal, the JSON forms of [Request] and [Result], and the keys of
// [Config] may gain members but do not change. The wording of messages may.
package mayfly
