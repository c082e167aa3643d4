package wasi

import (
	"context"
	"errors"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/sys"
)

// A function is one of WASI's. Each returns an errno.
type function struct {
	name      string
	signature string // i is a 32-bit argument, and I a 64-bit one
	do        func(call) error
}

func (f function) parameters() []api.ValueType {
	types := make([]api.ValueType, len(f.signature))
	for i, letter := range f.signature {
		types[i] = api.ValueTypeI32
		if letter == 'I' {
			types[i] = api.ValueTypeI64
		}
	}
	return types
}

// functions is the whole of WASI preview 1, but for proc_exit.
var functions = []function{
	{name: "args_get", signature: "ii", do: succeed},
	{name: "args_sizes_get", signature: "ii", do: call.noStrings},
	{name: "environ_get", signature: "ii", do: succeed},
	{name: "environ_sizes_get", signature: "ii", do: call.noStrings},
	{name: "clock_res_get", signature: "ii", do: call.clockResolution},
	{name: "clock_time_get", signature: "iIi", do: call.clockTime},
	{name: "poll_oneoff", signature: "iiii", do: call.poll},
	{name: "random_get", signature: "ii", do: call.random},
	{name: "sched_yield", signature: "", do: succeed},

	{name: "fd_advise", signature: "iIIi", do: call.checkOpen},
	{name: "fd_allocate", signature: "iII", do: onFile(call.allocate)},
	{name: "fd_close", signature: "i", do: onFile(call.close)},
	{name: "fd_datasync", signature: "i", do: call.checkOpen},
	{name: "fd_fdstat_get", signature: "ii", do: onFile(call.descriptorStat)},
	{name: "fd_fdstat_set_flags", signature: "ii", do: onFile(call.setFlags)},
	{name: "fd_filestat_get", signature: "ii", do: onFile(call.fileStat)},
	{name: "fd_filestat_set_size", signature: "iI", do: onFile(call.truncate)},
	{name: "fd_filestat_set_times", signature: "iIIi", do: onFile(call.setFileTimes)},
	{name: "fd_pread", signature: "iiiIi", do: onFile(call.readAt)},
	{name: "fd_prestat_dir_name", signature: "iii", do: onFile(call.preopenName)},
	{name: "fd_prestat_get", signature: "ii", do: onFile(call.preopen)},
	{name: "fd_pwrite", signature: "iiiIi", do: onFile(call.writeAt)},
	{name: "fd_read", signature: "iiii", do: onFile(call.read)},
	{name: "fd_readdir", signature: "iiiIi", do: onFile(call.readFolder)},
	{name: "fd_renumber", signature: "ii", do: onFile(call.renumber)},
	{name: "fd_seek", signature: "iIii", do: onFile(call.seek)},
	{name: "fd_sync", signature: "i", do: call.checkOpen},
	{name: "fd_tell", signature: "ii", do: onFile(call.tell)},
	{name: "fd_write", signature: "iiii", do: onFile(call.write)},

	{name: "path_create_directory", signature: "iii", do: onFile(call.makeFolder)},
	{name: "path_filestat_get", signature: "iiiii", do: onFile(call.pathStat)},
	{name: "path_filestat_set_times", signature: "iiiiIIi", do: onFile(call.setPathTimes)},
	{name: "path_open", signature: "iiiiiIIii", do: onFile(call.open)},
	{name: "path_readlink", signature: "iiiiii", do: onFile(call.readLink)},
	{name: "path_remove_directory", signature: "iii", do: onFile(call.removeFolder)},
	{name: "path_rename", signature: "iiiiii", do: onFile(call.rename)},
	{name: "path_symlink", signature: "iiiii", do: call.symlink},
	{name: "path_unlink_file", signature: "iii", do: onFile(call.unlink)},

	{name: "fd_fdstat_set_rights", signature: "iII", do: fail(errNotSupported)},
	{name: "path_link", signature: "iiiiiii", do: fail(errNotSupported)},
	{name: "proc_raise", signature: "i", do: fail(errNotSupported)},
	{name: "sock_accept", signature: "iii", do: fail(errNotSocket)},
	{name: "sock_recv", signature: "iiiiii", do: fail(errNotSocket)},
	{name: "sock_send", signature: "iiiii", do: fail(errNotSocket)},
	{name: "sock_shutdown", signature: "ii", do: fail(errNotSocket)},
}

func succeed(call) error { return nil }

func fail(e errno) func(call) error { return func(call) error { return e } }

// Instantiate offers WASI to the runtime's modules. Each call acts on the [System]
// in its context.
func Instantiate(ctx context.Context, runtime wazero.Runtime) error {
	builder := runtime.NewHostModuleBuilder("wasi_snapshot_preview1")
	i32 := []api.ValueType{api.ValueTypeI32}
	for _, f := range functions {
		builder.NewFunctionBuilder().WithGoModuleFunction(adapt(f.do), f.parameters(), i32).Export(f.name)
	}
	builder.NewFunctionBuilder().WithGoFunction(api.GoFunc(exit), i32, nil).Export("proc_exit")
	_, err := builder.Instantiate(ctx)
	return err
}

func exit(_ context.Context, stack []uint64) { panic(sys.NewExitError(uint32(stack[0]))) }

// adapt gives a function the form in which wazero calls it.
func adapt(do func(call) error) api.GoModuleFunc {
	return func(ctx context.Context, module api.Module, stack []uint64) {
		// wazero passes a host function nothing of its caller's but the context.
		system := ctx.Value(systemKey{}).(*System)
		c := call{System: system, ctx: ctx, memory: module.Memory(), args: stack}
		err := do(c)
		c.stopIfDone()
		if errors.Is(err, ErrDamaged) {
			panic(err)
		}
		stack[0] = uint64(toErrno(err))
	}
}

// noStrings reports that there are no arguments, or no environment.
func (c call) noStrings() error {
	c.return32(0, 0)
	c.return32(1, 0)
	return nil
}
