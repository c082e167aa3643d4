# shellcheck shell=bash
# Tells configure which functions and headers there are. It would start the compiler
# for each, which takes as long as all else that it does.

# asked_about CHECK prints each name that configure puts to CHECK, and the variable for the answer.
asked_about() {
	sed -En "s/^ *ac_fn_c_check_$1 \"\\\$LINENO\" \"([^\"\$]+)\" \"(\\w+)\".*/\\1 \\2/p" "$src/cpython/configure"
}

# A function is there if a library that configure links defines it.
function_answers() {
	local linked=("$work"/sysroot/lib/wasm32-wasi/lib{c,dl,wasi-emulated-{signal,getpid,process-clocks}}.a)
	llvm-nm --quiet --defined-only --extern-only --just-symbol-name "${linked[@]}" >"$work/symbols"
	asked_about func | awk 'NR == FNR { defined[$1]; next } { print $2 "=" ($1 in defined ? "yes" : "no") }' "$work/symbols" -
}

# A header that is there may still refuse to compile, so configure tries those itself.
header_answers() {
	local header variable
	asked_about header_compile | while read -r header variable; do
		[[ -e $work/sysroot/include/wasm32-wasi/$header || -e $root/usr/lib/llvm-19/lib/clang/19/include/$header ]] ||
			echo "$variable=no"
	done
}

# known_answers prints a site file for configure. CPython's own comes last, and so wins.
known_answers() {
	function_answers
	header_answers
	cat "$src/cpython/Tools/wasm/config.site-wasm32-wasi"
}
