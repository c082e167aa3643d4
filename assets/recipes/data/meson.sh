# shellcheck shell=bash
# Builds Python libraries for WASI with Meson, and links their modules into CPython.

# The libraries are installed here.
site=$work/site

# meson_list WORD... prints the words as the items of a list in Meson's language.
meson_list() {
	printf "'%s', " "$@"
}

# write_cross_file describes the compiler and the guest to Meson.
write_cross_file() {
	local flags=(
		"${target_flags[@]}" -I"$data" -I"$work/python" -I"$src/cpython/Include"
		"-ffile-prefix-map=$work=/build" -D_WASI_EMULATED_{SIGNAL,GETPID,PROCESS_CLOCKS} -fwrapv
	)

	# A pointer to an integer of the wrong width would corrupt memory at run time.
	local c_flags=(-Werror=incompatible-pointer-types)

	# The C++ library has no exceptions: a throw traps, and the run moves to a container.
	# Defining MAYFLY_SIZES_H leaves out ../base/sizes.h, which is not valid C++.
	local cpp_flags=(-fignore-exceptions -DMAYFLY_SIZES_H -nostdinc++ -isystem "$root/usr/include/wasm32-wasi/c++/v1")

	cat >"$work/wasi.ini" <<-END
		[binaries]
		c = ['bash', '$data/cc.sh']
		cpp = ['bash', '$data/cc.sh', '--driver-mode=g++', '-nostdlib++']
		ar = 'llvm-ar'
		python = '$work/bin/python3.13'
		[built-in options]
		c_args = [$(meson_list "${flags[@]}" "${c_flags[@]}")]
		cpp_args = [$(meson_list "${flags[@]}" "${cpp_flags[@]}")]
		[properties]
		longdouble_format = 'IEEE_QUAD_LE'
		needs_exe_wrapper = true
		[host_machine]
		system = 'wasi'
		cpu_family = 'wasm32'
		cpu = 'wasm32'
		endian = 'little'
	END
}

# configure_library NAME OPTION... has Meson configure the library in $src/NAME.
configure_library() {
	local name=$1
	shift
	rm -rf "${work:?}/$name"
	meson setup "$work/$name" "$src/$name" --cross-file "$work/wasi.ini" --prefix / \
		-Dbuildtype=plain -Db_ndebug=true -Dpython.{plat,pure}libdir=/ -Dpython.bytecompile=-1 "$@"
}

# compile_library NAME compiles a configured library, and installs it in $site.
compile_library() {
	local name=$1
	ninja -C "$work/$name" -j "$jobs"
	meson install -C "$work/$name" --no-rebuild --quiet --destdir "$site"
}

# module_table OBJECT... prints the C that makes each object a built-in module. For
# $site/numpy/random/mtrand.*.so it registers PyInit_mtrand as numpy.random.mtrand.
module_table() {
	local object path
	echo '#include <Python.h>'
	for object in "$@"; do
		path=${object#"$site"/}
		path=${path%%.*}
		local module=${path//\//.}
		local init_function=PyInit_${path##*/}

		echo "PyObject *$init_function(void);"
		echo "__attribute__((constructor)) static void add_${path//\//_}(void)"
		echo "{ PyImport_AppendInittab(\"$module\", $init_function); }"
	done
}

# link_with_libraries is the base's link, with the modules in $site and this folder's C.
link_with_libraries() {
	# The files that end in .so are the plain objects that cc.sh made. Only numpy's tests use _simd.
	local objects
	mapfile -t objects < <(find "$site" -name '*.so' -not -name '_simd.*' | sort)
	module_table "${objects[@]}" >"$work/modules.c"

	link -I"$data" "$data"/*.c "$work/modules.c" "${objects[@]}" \
		-L"$root/usr/lib/llvm-19/lib/wasm32-wasi" -lc++ -lc++abi -lc-printscan-long-double
}
