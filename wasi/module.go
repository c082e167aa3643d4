package wasi

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/sys"
)

// functions is the whole of WASI preview 1, but for proc_exit. In a signature, i is
// a 32-bit argument and I a 64-bit one.
var functions = []struct {
	name, signature string
	do              func(call) error
}{
	{"args_get", "ii", succeed},
	{"args_sizes_get", "ii", call.noStrings},
	{"environ_get", "ii", succeed},
	{"environ_sizes_get", "ii", call.noStrings},
	{"clock_res_get", "ii", call.clockResolution},
	{"clock_time_get", "iIi", call.clockTime},
	{"poll_oneoff", "iiii", call.poll},
	{"random_get", "ii", call.random},
	{"sched_yield", "", succeed},

	{"fd_advise", "iIIi", call.checkOpen},
	{"fd_allocate", "iII", call.allocate},
	{"fd_close", "i", call.close},
	{"fd_datasync", "i", call.checkOpen},
	{"fd_fdstat_get", "ii", call.descriptorStat},
	{"fd_fdstat_set_flags", "ii", call.setFlags},
	{"fd_filestat_get", "ii", call.fileStat},
	{"fd_filestat_set_size", "iI", call.truncate},
	{"fd_filestat_set_times", "iIIi", call.setFileTimes},
	{"fd_pread", "iiiIi", call.readAt},
	{"fd_prestat_dir_name", "iii", call.preopenName},
	{"fd_prestat_get", "ii", call.preopen},
	{"fd_pwrite", "iiiIi", call.writeAt},
	{"fd_read", "iiii", call.read},
	{"fd_readdir", "iiiIi", call.readFolder},
	{"fd_renumber", "ii", call.renumber},
	{"fd_seek", "iIii", call.seek},
	{"fd_sync", "i", call.checkOpen},
	{"fd_tell", "ii", call.tell},
	{"fd_write", "iiii", call.write},

	{"path_create_directory", "iii", call.makeFolder},
	{"path_filestat_get", "iiiii", call.pathStat},
	{"path_filestat_set_times", "iiiiIIi", call.setPathTimes},
	{"path_open", "iiiiiIIii", call.open},
	{"path_readlink", "iiiiii", call.readLink},
	{"path_remove_directory", "iii", call.removeFolder},
	{"path_rename", "iiiiii", call.rename},
	{"path_symlink", "iiiii", call.symlink},
	{"path_unlink_file", "iii", call.unlink},

	{"fd_fdstat_set_rights", "iII", fail(errNotSupported)},
	{"path_link", "iiiiiii", fail(errNotSupported)},
	{"proc_raise", "i", fail(errNotSupported)},
	{"sock_accept", "iii", fail(errNotSocket)},
	{"sock_recv", "iiiiii", fail(errNotSocket)},
	{"sock_send", "iiiii", fail(errNotSocket)},
	{"sock_shutdown", "ii", fail(errNotSocket)},
}

func succeed(call) error { return nil }

func fail(e errno) func(call) error { return func(call) error { return e } }

// Instantiate offers WASI to the runtime's modules. Each call acts on the [System]
// in its context.
func Instantiate(ctx context.Context, runtime wazero.Runtime) error {
	builder := runtime.NewHostModuleBuilder("wasi_snapshot_preview1")
	i32 := []api.ValueType{api.ValueTypeI32}
	for _, f := range functions {
		parameters := make([]api.ValueType, len(f.signature))
		for i, letter := range f.signature {
			parameters[i] = map[rune]api.ValueType{'i': api.ValueTypeI32, 'I': api.ValueTypeI64}[letter]
		}
		builder.NewFunctionBuilder().WithGoModuleFunction(adapt(f.do), parameters, i32).Export(f.name)
	}
	exit := api.GoFunc(func(_ context.Context, stack []uint64) { panic(sys.NewExitError(uint32(stack[0]))) })
	builder.NewFunctionBuilder().WithGoFunction(exit, i32, nil).Export("proc_exit")
	_, err := builder.Instantiate(ctx)
	return err
}

func adapt(do func(call) error) api.GoModuleFunc {
	return func(ctx context.Context, module api.Module, stack []uint64) {
		c := call{ctx.Value(systemKey{}).(*System), ctx, module.Memory(), stack}
		err := do(c)
		if c.stopIfDone(); errors.Is(err, ErrDamaged) {
			panic(err)
		}
		stack[0] = uint64(toErrno(err))
	}
}

// A call is one use of a WASI function. Its methods end the guest by panicking,
// which wazero turns into the error of the host's own call.
type call struct {
	*System
	ctx    context.Context
	memory api.Memory
	args   []uint64
}

var errOutsideMemory = errors.New("a WASI call pointed outside the guest's memory")

func (c call) stopIfDone() {
	if err := c.ctx.Err(); err != nil {
		panic(err)
	}
}

// arg is a 32-bit argument.
func (c call) arg(i int) uint32 { return uint32(c.args[i]) }

// bytes is a view of the guest's memory.
func (c call) bytes(address uint32, size uint64) []byte {
	view, ok := c.memory.Read(address, uint32(size))
	if !ok || uint64(len(view)) != size {
		panic(errOutsideMemory)
	}
	return view
}

// buffer is the memory that the arguments i and i+1 give as an address and a size.
func (c call) buffer(i int) []byte { return c.bytes(c.arg(i), uint64(c.arg(i+1))) }

var le = binary.LittleEndian

// return32 and return64 store a result where the argument i points.
func (c call) return32(i int, result uint32) { le.PutUint32(c.bytes(c.arg(i), 4), result) }
func (c call) return64(i int, result uint64) { le.PutUint64(c.bytes(c.arg(i), 8), result) }

// noStrings reports that there are no arguments, or no environment.
func (c call) noStrings() error {
	c.return32(0, 0)
	c.return32(1, 0)
	return nil
}
