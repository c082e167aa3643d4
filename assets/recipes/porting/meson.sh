# shellcheck shell=bash
# Builds a library with Meson. A build.sh starts with this in place of port.sh.

# shellcheck source=assets/recipes/porting/port.sh
source "$(dirname "${BASH_SOURCE[0]}")/port.sh"

# More lines for the cross file's [binaries] and [properties].
meson_binaries=()
meson_properties=()

# Meson finds another package's library by the .pc file in its include/pkgconfig.
PKG_CONFIG_LIBDIR=$(printf '%s:' "$needs"/*/include/pkgconfig)
export PKG_CONFIG_LIBDIR

# meson_list WORD... prints the words as the items of a list in Meson's language.
meson_list() {
	printf "'%s', " "$@"
}

# write_cross_file describes the compiler and the guest to Meson.
write_cross_file() {
	cat >"$work/wasi.ini" <<-END
		[binaries]
		c = ['bash', '$recipes/porting/cc.sh']
		cpp = ['bash', '$recipes/porting/cc.sh', '--driver-mode=g++', '-nostdlib++']
		ar = 'llvm-ar'
		pkg-config = 'pkgconf'
		python = '$needs/compiler/bin/python3.13'
		$(printf '%s\n' "${meson_binaries[@]}")
		[built-in options]
		c_args = [$(meson_list "${compile_flags[@]}" "${c_flags[@]}")]
		cpp_args = [$(meson_list "${compile_flags[@]}" "${cpp_flags[@]}")]
		[properties]
		longdouble_format = 'IEEE_QUAD_LE'
		needs_exe_wrapper = true
		$(printf '%s\n' "${meson_properties[@]}")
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
	write_cross_file
	rm -rf "${work:?}/$name"
	meson setup "$work/$name" "$src/$name" --cross-file "$work/wasi.ini" --prefix / --wrap-mode nodownload \
		-Dbuildtype=plain -Db_ndebug=true -Dpython.{plat,pure}libdir=/ -Dpython.bytecompile=-1 "$@"
}

# compile_library NAME compiles a configured library, and installs it in $site.
compile_library() {
	local name=$1
	ninja -C "$work/$name" -j "$jobs"
	meson install -C "$work/$name" --no-rebuild --quiet --destdir "$site"
}
