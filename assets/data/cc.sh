#!/usr/bin/env bash
# The compiler as Meson sees it: cc.sh [--driver-mode=g++] ARGUMENT...
#
# WASI has no shared libraries. Asked for one, this makes a single object that
# shows only its PyInit function, so that modules cannot clash once linked together.
set -euo pipefail

arguments=() inputs=() shared='' output='' previous=''
for argument; do
	case $argument in
	-shared) shared=yes ;;
	-fPIC | -pthread | -Wl,--as-needed | -Wl,--no-undefined | -Wl,--allow-shlib-undefined) ;;
	-Wl,--start-group | -Wl,--end-group | -Wl,-O1) ;;
	*) arguments+=("$argument") ;;
	esac
	[[ $previous == -o ]] && output=$argument
	[[ $argument == *.[oa] ]] && inputs+=("$argument")
	previous=$argument
done

[[ $shared ]] || exec wasm-cc "${arguments[@]}"
wasm-ld-19 --relocatable --fatal-warnings "${inputs[@]}" -o "$output"
python3.13 -I -B "$(dirname "$0")/localize.py" "$output"
