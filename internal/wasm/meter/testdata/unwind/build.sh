#!/usr/bin/env bash
# Builds the cases in this folder for the guest and for this machine: build.sh COMPILER LIBCXX OUT.
# The first two are packages in the store. outside.c is linked where nothing may unwind.
set -euo pipefail

compiler=$1
libcxx=$2
work=$3
here=$(cd "$(dirname "$0")" && pwd)
PATH=$compiler/bin:$PATH

# shellcheck source=/dev/null # It is checked as a part of runtime/build.sh.
source "$here/../../../../../assets/recipes/runtime/link.sh"

read -r -a unwinding_flags <"$libcxx/include/unwinding/flags"
flags=(-O2 -Wall -Werror -mbulk-memory -mnontrapping-fptoint -msign-ext)

cd "$work"
wasm-cc "${flags[@]}" -c "$here/outside.c"
flags+=("${unwinding_flags[@]}" -isystem "$libcxx/include/unwinding")
wasm-cc "${flags[@]}" -c "$here/jumps.c"
wasm-cc "${flags[@]}" -nostdinc++ -isystem "$libcxx/include/c++" -c "$here"/*.cpp
mapfile -t enclosed < <(enclose jumps.o exceptions.o library.o "$libcxx"/lib/unwinding/*)
wasm-cc "${enclosed[@]}" outside.o -Wl,--stack-first,--fatal-warnings -o cases.wasm

native-cc -O0 "$here"/*.{c,cpp} -lstdc++ -lm -o cases
