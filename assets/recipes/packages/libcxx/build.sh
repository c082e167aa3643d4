#!/usr/bin/env bash
# LLVM's C++ library, as Debian builds it for WASI.

# shellcheck source=assets/recipes/common/package.sh
source "$(dirname "$0")/../../common/package.sh"

cd "$work" || exit
debian_apt download libc++{,abi}-19-dev-wasm32
for package in ./*.deb; do
	dpkg-deb -x "$package" "$root"
done

mkdir "$out/include"
cp -rL "$root/usr/include/wasm32-wasi/c++/v1" "$out/include/c++"
cp "$root"/usr/lib/llvm-19/lib/wasm32-wasi/libc++{,abi}.a "$out/lib/"
wasm-cc "${target_flags[@]}" -O2 -c "$recipe/throw.c" -o "$out/lib/throw.o"
add_licence "LLVM's libc++" "$root/usr/share/doc/libc++-19-dev-wasm32/copyright"
