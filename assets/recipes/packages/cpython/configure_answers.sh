# shellcheck shell=bash
# Tells CPython's configure which functions and headers exist. To find out by itself it
# would start the compiler for each one, which takes as long as all else that it does.

# asked_about CHECK prints a line for each check of that kind in configure: the name
# that is checked, and the variable that holds the answer.
asked_about() {
	sed -En "s/^ *ac_fn_c_check_$1 \"\\\$LINENO\" \"([^\"\$]+)\" \"(\\w+)\".*/\\1 \\2/p" "$src/cpython/configure"
}

# A function exists if one of the libraries that configure links defines it.
function_answers() {
	local libraries=("$sysroot"/lib/wasm32-wasi/lib{c,dl,wasi-emulated-{signal,getpid,process-clocks}}.a)
	llvm-nm --quiet --defined-only --extern-only --just-symbol-name "${libraries[@]}" >"$work/symbols"
	asked_about func | awk '
		NR == FNR { defined[$1]; next }
		{ print $2 "=" ($1 in defined ? "yes" : "no") }
	' "$work/symbols" -
}

# Only missing headers get an answer. One that exists may still refuse to compile, so
# configure tries those itself.
header_answers() {
	local libc_headers=$sysroot/include/wasm32-wasi
	local clang_headers=$root/usr/lib/llvm-19/lib/clang/19/include
	local header variable
	asked_about header_compile | while read -r header variable; do
		if [[ ! -e $libc_headers/$header && ! -e $clang_headers/$header ]]; then
			echo "$variable=no"
		fi
	done
}

# known_answers prints a site file for configure. CPython's own comes last, and so wins.
known_answers() {
	function_answers
	header_answers
	cat "$src/cpython/Tools/wasm/config.site-wasm32-wasi"
}
