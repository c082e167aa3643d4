#!/usr/bin/env bash
# LLVM's C++ library, and what exceptions and setjmp need at run time. Debian's build of the library
# for WASI has neither exceptions nor <mutex>.

# shellcheck source=assets/recipes/common/package.sh
source "$(dirname "$0")/../../common/package.sh"

llvm=$src/llvm
objects=$work/objects

# These have the compiler guard calls as it does for Emscripten. C needs all of them too, or a
# function that calls setjmp would swallow an exception.
readonly unwinding_flags=(-fexceptions -mllvm=-enable-emscripten-{cxx-exceptions,sjlj})

# A try with more clauses than this, counting those of the tries around it, stops the runtime from loading.
readonly max_clauses=40

flags=(
	"${target_flags[@]}" "${unwinding_flags[@]}" -O2 -DNDEBUG "-ffile-prefix-map=${out%/packages/*}=/build"
	-isystem "$out/include/unwinding"
)
cpp_flags=(
	-std=c++23 -nostdinc++ -isystem "$out/include/c++" -I"$llvm/libcxx/src" -I"$llvm/libcxxabi/src" -I"$work"
	-D_LIBCPP_BUILDING_LIBRARY -D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES -DLIBCXX_BUILDING_LIBCXXABI
	-D_LIBCXXABI_BUILDING_LIBRARY -D_LIBCXXABI_HAS_NO_THREADS
)

# unpack takes only the two libraries, which are a hundredth of the archive.
unpack() {
	fetch llvm
	rm -rf "$llvm"
	mkdir -p "$llvm"
	tar -xf "$(download_path llvm)" -C "$llvm" --strip-components=1 --no-same-owner \
		--wildcards --no-wildcards-match-slash '*/libcxx'{,abi}/{include,src,LICENSE.TXT} '*/libcxx/vendor'
	apply_patches "$recipe/patches" "$llvm"

	# catch.cpp and one_thread.cpp replace the first three, and other files have what the rest define.
	rm "$llvm"/libcxxabi/src/cxa_{personality,noexception,thread_atexit}.cpp
	rm "$llvm"/libcxx/src/{new,filesystem/int128_builtins}.cpp
}

install_headers() {
	local headers=$out/include/c++
	mkdir -p "$out/include/unwinding"
	cp -r "$llvm/libcxx/include" "$headers"
	cp "$llvm"/libcxxabi/include/*.h "$headers"
	cp "$llvm/libcxx/vendor/llvm/default_assertion_handler.in" "$headers/__assertion_handler"
	cp "$recipe/config_site.h" "$headers/__config_site"
	cp "$recipe/one_thread.h" "$headers/__external_threading"

	# allow_unwinding, in porting/port.sh, reads these.
	cp "$recipe/setjmp.h" "$out/include/unwinding/"
	echo "${unwinding_flags[*]}" >"$out/include/unwinding/flags"
}

# catch_finders prints a function for each number of clauses.
catch_finders() {
	local count clauses=''
	for ((count = 0; count <= max_clauses; count++)); do
		echo "void *__cxa_find_matching_catch_$((count + 2))(${clauses//clause/Clause clause})"
		echo "{ return find_clause({$clauses}); }"
		clauses+="${clauses:+, }clause$count"
	done
}

compile() {
	catch_finders >"$work/find_matching_catch.inc"
	mkdir -p "$objects"
	cd "$objects" || exit
	wasm-cc "${flags[@]}" -Wall -Werror -c "$recipe/unwind.c"
	printf '%s\0' "$llvm"/{libcxx/src{,/filesystem,/ryu},libcxxabi/src}/*.cpp "$recipe"/*.cpp |
		xargs -0 -n 1 -P "$jobs" wasm-cc "${flags[@]}" "${cpp_flags[@]}" -c
}

once unpack
install_headers
once compile
mkdir "$out/lib/unwinding"
llvm-ar rcsD "$out/lib/unwinding/libc++.a" "$objects"/*.o
add_licence "LLVM's libc++" "$llvm/libcxx/LICENSE.TXT"
add_licence "LLVM's libc++abi" "$llvm/libcxxabi/LICENSE.TXT"
