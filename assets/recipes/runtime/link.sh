# shellcheck shell=bash
# Makes one WebAssembly module of the C in ../base and of what the packages compiled.

# enclose INPUT... prints, a line each, the arguments that link the inputs between two markers. The host
# lets exceptions and longjmp pass only through the functions between those, which costs a check after
# their calls. These arguments must come first, or the linker would put there whatever the inputs need
# from earlier archives.
enclose() {
	local name
	if (($# == 0)); then
		return
	fi
	for name in unwind_first unwind_last; do
		wasm-cc -x c -c - -o "$work/$name.o" <<<"__attribute__((export_name(\"$name\"))) void $name(void) {}"
	done
	printf '%s\n' "$work/unwind_first.o" -Wl,--whole-archive "$@" -Wl,--no-whole-archive "$work/unwind_last.o"
}

link() {
	local headers=${built[cpython]}/include out libraries=() unwinding=() options=()
	shopt -s nullglob
	for out in "${outputs[@]}"; do
		libraries+=("$out"/lib/*.[oa])
		unwinding+=("$out"/lib/unwinding/*.[oa])
	done
	mapfile -t unwinding < <(enclose "${unwinding[@]}")

	# The module has no names. The map lists its functions in order, for finding where it trapped.
	if [[ -n ${KEEP_WORK:-} ]]; then
		options+=("-Wl,-Map=$store/$runtime-$recipe_id.map")
	fi

	wasm-cc -mbulk-memory -mnontrapping-fptoint -msign-ext -O2 -DNDEBUG -DPy_BUILD_CORE -Wall -Werror \
		"-ffile-prefix-map=$store=/build" "-ffile-prefix-map=$recipes=/recipes" \
		-I"$headers/python" -I"$headers/python/internal" -I"$headers/sqlite" \
		"${unwinding[@]}" "$recipes"/base/*.c "${libraries[@]}" "${options[@]}" \
		-ldl -lwasi-emulated-{signal,getpid,process-clocks} -mexec-model=reactor \
		-Wl,-z,stack-size=8388608,--stack-first,--strip-all,--fatal-warnings -o "$work/python.wasm"
}

link_and_pack() {
	link
	python3.13 -I -B "$recipes/runtime/pack.py" "$archive.part" "$runtime" "$recipe_id" \
		"$work/python.wasm" "${outputs[@]}"
	mv "$archive.part" "$archive"
}
