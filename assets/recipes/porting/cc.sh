#!/usr/bin/env bash
# The compiler as Meson sees it: cc.sh [--driver-mode=g++] ARGUMENT...
#
# WASI has no shared libraries. Asked for one, this makes a single object, for
# install_modules in port.sh. It leaves out other packages' libraries, which are linked last.
set -euo pipefail

readonly another_packages_library='/(needs|build/packages)/[^/]+/lib/'

arguments=() # those that the compiler understands
inputs=()    # the objects and libraries among them
output=''
shared=false

previous=''
for argument in "$@"; do
	case $argument in
	-shared) shared=true ;;
	# These are dropped, since they mean nothing for WASI.
	-fPIC | -pthread | -Wl,--as-needed | -Wl,--no-undefined | -Wl,--allow-shlib-undefined) ;;
	-Wl,--start-group | -Wl,--end-group | -Wl,-O1) ;;
	*) arguments+=("$argument") ;;
	esac

	if [[ $previous == -o ]]; then
		output=$argument
	fi
	if [[ $argument == *.[oa] && ! $argument =~ $another_packages_library ]]; then
		inputs+=("$argument")
	fi
	previous=$argument
done

if ! $shared; then
	exec wasm-cc "${arguments[@]}"
fi
exec wasm-ld-19 --relocatable --fatal-warnings "${inputs[@]}" -o "$output"
