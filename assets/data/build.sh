#!/usr/bin/env bash
# Builds the data runtime: the CPython of ../runtime with numpy and pandas linked in.
#
#   build.sh WORK_DIR ARCHIVE
#
# It reports, and carries on after an interruption, as ../runtime/build.sh does.

data=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=assets/runtime/build.sh
source "$data/../runtime/build.sh"
# shellcheck source=assets/data/edits.sh
source "$data/edits.sh"
site=$work/site
export PYTHONPATH=$work/tools

# Both locks are read as one.
lock_field() {
	awk -v name="$1" -v n="$2" '$1 == name { print $n }' "$recipe/sources.lock" "$data/sources.lock"
}

get_data_tools() {
	local package
	rm -rf "$work/extra" "$work/tools"
	mkdir "$work/extra"
	(cd "$work/extra" && debian_apt download ninja-build patch libc++{,abi}-19-dev-wasm32)
	for package in "$work"/extra/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink --no-same-owner -C "$root"
	done
	pip install --quiet --only-binary :all: --no-cache-dir --root-user-action ignore \
		--target "$work/tools" --require-hashes --requirement "$data/tools.txt"
	wrap ninja usr/bin/ninja
	wrap patch usr/bin/patch
	define python3 python3.13
	define cython python3.13 -P -m cython
	define meson python3.13 "$src/numpy/vendored-meson/meson/meson.py"
}

unpack_sdist() {
	local name=$1 file requirement
	file=$(locked "$name")
	requirement=$(lock_field "$name" 3)
	if ! intact "$name" "$file"; then
		rm -rf "$work/pip"
		# pip checks the hash before it unpacks anything.
		echo "${requirement#sdist:} --hash=sha256:$(lock_field "$name" 2)" >"$work/$name.txt"
		PYTHONPATH=$data PYTHONDONTWRITEBYTECODE=1 pip download --no-deps --no-binary :all: --no-build-isolation \
			--no-cache-dir --dest "$work/pip" --requirement "$work/$name.txt"
		mv "$work"/pip/*.tar.gz "$file"
	fi
	rm -rf "${src:?}/$name"
	mkdir "$src/$name"
	tar -xf "$file" -C "$src/$name" --strip-components=1 --no-same-owner
	(cd "$src/$name" && "edit_$name")
}

get_data_sources() {
	get_data_tools
	unpack_sdist numpy
	unpack_sdist pandas
}

# quoted WORD... prints the words as the items of a list in Meson's language.
quoted() {
	printf "'%s', " "$@"
}

describe_target() {
	# A mismatch of these kinds would trap or corrupt at run time.
	# shellcheck disable=SC2206 # the flags are separate words
	local flags=($target_flags -I"$data" -I"$work/python" -I"$src/cpython/Include" "-ffile-prefix-map=$work=/build"
		-D_WASI_EMULATED_{SIGNAL,GETPID,PROCESS_CLOCKS} -fwrapv)
	# The library has no exceptions: a throw traps, and the run moves to a container.
	# Our header in CPython is C only.
	local cpp=(-fignore-exceptions -DMAYFLY_SIZES_H -nostdinc++ -isystem "$root/usr/include/wasm32-wasi/c++/v1")
	cat >"$work/wasi.ini" <<-END
		[binaries]
		c = ['bash', '$data/cc.sh']
		cpp = ['bash', '$data/cc.sh', '--driver-mode=g++', '-nostdlib++']
		ar = 'llvm-ar'
		python = '$work/bin/python3.13'
		[built-in options]
		c_args = [$(quoted "${flags[@]}" -Werror=incompatible-pointer-types)]
		cpp_args = [$(quoted "${flags[@]}" "${cpp[@]}")]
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

# set_up NAME OPTION... has Meson configure a library.
set_up() {
	local name=$1
	shift
	rm -rf "${work:?}/$name"
	meson setup "$work/$name" "$src/$name" --cross-file "$work/wasi.ini" --prefix / \
		-Dbuildtype=plain -Db_ndebug=true -Dpython.{plat,pure}libdir=/ -Dpython.bytecompile=-1 "$@"
}

# make_library NAME compiles a library and installs it in $site.
make_library() {
	ninja -C "$work/$1" -j "$jobs"
	meson install -C "$work/$1" --no-rebuild --quiet --destdir "$site"
}

build_numpy() {
	describe_target
	set_up numpy -Doptimization=2 -D{blas,lapack}=none -Ddisable-{optimization,threading,highway,svml,intel-sort}=true
	make_library numpy
}

build_pandas() {
	PYTHONPATH+=:$src/numpy # for its .pxd files
	# Cython's output is huge, and runs no faster for a higher level.
	NUMPY_INCLUDE=$site/numpy/_core/include set_up pandas -Doptimization=1 -Dwarning_level=0
	make_library pandas
}

# module_table prints the C that makes each object a built-in module of its dotted name.
module_table() {
	local object name
	echo '#include <Python.h>'
	for object; do
		name=${object#"$site"/} name=${name%%.*}
		echo "PyObject *PyInit_${name##*/}(void);"
		echo "__attribute__((constructor)) static void add_${name//\//_}(void)"
		echo "{ PyImport_AppendInittab(\"${name//\//.}\", PyInit_${name##*/}); }"
	done
}

# link_data is the base's link, given more to link.
link_data() {
	local objects
	mapfile -t objects < <(find "$site" -name '*.so' -not -name '_simd.*' | sort)
	module_table "${objects[@]}" >"$work/modules.c"
	# shellcheck disable=SC2317,SC2329 # link calls it
	wasm-cc() {
		command wasm-cc "$@" -I"$data" "$data"/*.c "$work/modules.c" "${objects[@]}" \
			-L"$root/usr/lib/llvm-19/lib/wasm32-wasi" -lc++ -lc++abi -lc-printscan-long-double
	}
	link
}

pack_data() {
	python3.13 -I -B "$data/pack_data.py" "$work" "$archive.part"
	mv "$archive.part" "$archive"
}

build_python() {
	(configure)
	compile
}

main() {
	archive=$2
	mkdir -p "$work/done"
	require
	exec 5>"$work/lock"
	flock 5
	step toolchain "1/8 Downloading the compiler (130 MB)" get_toolchain
	step sources "2/8 Downloading and checking CPython's sources (40 MB)" get_sources
	step data-sources "3/8 Downloading and checking numpy's and pandas' (30 MB)" get_data_sources
	step python "4/8 Compiling CPython" build_python
	step numpy "5/8 Compiling numpy" build_numpy
	step pandas "6/8 Compiling pandas (the long one)" build_pandas
	step link "7/8 Linking" link_data
	rm -f "$work/done/pack"
	step pack "8/8 Packing" pack_data
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
	main "$@"
fi
