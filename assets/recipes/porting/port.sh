# shellcheck shell=bash
# What the build.sh of a native library starts with, in place of common/package.sh.
#
# WASI has no shared libraries, so each extension module becomes a built-in one. Our patches to
# the libraries have one aim: that every result be what it is on 64-bit Linux.

# shellcheck source=assets/recipes/common/package.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common/package.sh"

export PYTHONPATH=$work/tools

# The flags for all of a library's C and C++.
compile_flags=(
	"${target_flags[@]}" -fwrapv -D_WASI_EMULATED_{SIGNAL,GETPID,PROCESS_CLOCKS}
	"-ffile-prefix-map=${out%/packages/*}=/build" -I"$needs/cpython/include/python"
)

# A pointer to an integer of the wrong width would corrupt memory at run time.
c_flags=(-Werror=incompatible-pointer-types)

# Defining MAYFLY_SIZES_H leaves out cpython's sizes.h, which is not valid C++.
cpp_flags=(-DMAYFLY_SIZES_H -nostdinc++ -isystem "$needs/libcxx/include/c++")

# allow_unwinding lets what is configured after it throw and catch C++ exceptions, and use setjmp.
# The package must need libcxx. Either can pass only through code in $out/lib/unwinding, and traps on
# reaching any other. install_modules puts extension modules there, and a build.sh its own libraries.
allow_unwinding() {
	local folder=$needs/libcxx/include/unwinding flags
	read -r -a flags <"$folder/flags"
	c_flags+=("${flags[@]}" -isystem "$folder")
	cpp_flags+=("${flags[@]}" -isystem "$folder")
	mkdir -p "$out/lib/unwinding"
}

# get_tools installs what the package's tools.txt pins, such as Meson and Cython, for this machine.
get_tools() {
	rm -rf "$work/tools"
	pip install --quiet --only-binary :all: --no-cache-dir --root-user-action ignore --no-deps \
		--target "$work/tools" --require-hashes --requirement "$recipe/tools.txt"
	define cython python3.13 -P -m cython
	define meson python3.13 -P -m mesonbuild.mesonmain
}

# link_module FILE INPUT... makes an extension module of objects and archives, as cc.sh does for
# Meson. FILE is its path in $site, ending in .so. Another package's library is not an INPUT.
link_module() {
	local file=$1
	shift
	mkdir -p "${file%/*}"
	wasm-ld-19 --relocatable --fatal-warnings "$@" -o "$file"
}

# folder_for OBJECT prints where an object belongs, which depends on whether it catches, cleans up or jumps.
folder_for() {
	local wanted
	wanted=$(llvm-nm --undefined-only --just-symbol-name "$1")
	if grep -qE '^(invoke_[a-zA-Z]+|emscripten_longjmp)$' <<<"$wanted"; then
		echo "$out/lib/unwinding"
		return
	fi
	echo "$out/lib"
}

# install_modules makes a built-in module of each .so file in $site.
install_modules() {
	local file path module object symbol
	echo '#include <Python.h>' >"$work/modules.c"
	while IFS= read -r file; do
		path=${file#"$site"/}
		path=${path%%.*}
		module=${path//\//.}
		symbol=PyInit_${path//\//_in_}
		object=$(folder_for "$file")/$module.o
		python3.13 -I -B "$recipes/porting/localize.py" "$file" "$object" "PyInit_${path##*/}" "$symbol"
		registration "$module" "$symbol" >>"$work/modules.c"
	done < <(find "$site" -name '*.so' | sort)
	wasm-cc "${compile_flags[@]}" -O2 -c "$work/modules.c" -o "$out/lib/modules.o"
}

# registration MODULE SYMBOL prints the C that adds a module to CPython's table of built-in ones.
registration() {
	local module=$1 symbol=$2
	echo "PyObject *$symbol(void);"
	echo "__attribute__((constructor)) static void add_$symbol(void)"
	echo "{ PyImport_AppendInittab(\"$module\", $symbol); }"
}

# add_metadata NAME tells importlib.metadata the name and version of the library in $src/NAME.
add_metadata() {
	local name=$1 version
	version=$(sed -n '/^Version: /{s///p;q}' "$src/$name/PKG-INFO")
	mkdir -p "$site/${name//-/_}-$version.dist-info"
	head -n 3 "$src/$name/PKG-INFO" >"$site/${name//-/_}-$version.dist-info/METADATA"
}
