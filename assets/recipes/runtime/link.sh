# shellcheck shell=bash
# Makes one WebAssembly module of the C in ../base and of what the packages compiled.

link() {
	local headers=${built[cpython]}/include out libraries=()
	shopt -s nullglob
	for out in "${outputs[@]}"; do
		libraries+=("$out"/lib/*.[oa])
	done

	wasm-cc -mbulk-memory -mnontrapping-fptoint -msign-ext -O2 -DNDEBUG -DPy_BUILD_CORE -Wall -Werror \
		"-ffile-prefix-map=$store=/build" "-ffile-prefix-map=$recipes=/recipes" \
		-I"$headers/python" -I"$headers/python/internal" -I"$headers/sqlite" \
		"$recipes"/base/*.c "${libraries[@]}" \
		-ldl -lwasi-emulated-{signal,getpid,process-clocks} -mexec-model=reactor \
		-Wl,-z,stack-size=8388608,--stack-first,--strip-all,--fatal-warnings -o "$work/python.wasm"
}

link_and_pack() {
	link
	python3.13 -I -B "$recipes/runtime/pack.py" "$archive.part" "$runtime" "$recipe_id" \
		"$work/python.wasm" "${outputs[@]}"
	mv "$archive.part" "$archive"
}
