#!/usr/bin/env bash
# lxml, with libxml2 and libxslt.

# shellcheck source=assets/recipes/porting/port.sh
source "$(dirname "$0")/../../porting/port.sh"

readonly xml=$src/libxml2 xslt=$src/libxslt lxml=$src/lxml/src/lxml

# The libraries look for config.h, and libxml2 for iconv.h, which $recipe has.
compile_flags+=(-DNDEBUG -I"$recipe" -I"$xml/include" -I"$xslt" -I"$lxml/includes" -I"$needs/cpython/include/zlib")

# These are the sources in libxml2's Makefile.am that lxml has a use for.
readonly xml_objects=(
	{buf,c14n,catalog,chvalid,dict,encoding,entities,error,globals,hash,list,parser,parserInternals,pattern}.o
	{relaxng,SAX2,schematron,threads,tree,uri,valid,xinclude,xpath,xpointer}.o HTML{parser,tree}.o
	xml{IO,memory,regexp,save,schemas,schemastypes,string}.o
)

# configure fills in the libraries' public headers as their own scripts would, which spend longer
# probing than compiling takes.
configure() {
	sed -E '
		s/@VERSION@/2.15.4/; s/@LIBXML_VERSION_NUMBER@/21504/
		s/@WITH_(DEBUG|HTTP|ICU|ISO8859X|MODULES|READER|THREADS|THREAD_ALLOC|WRITER)@/0/
		s/@WITH_\w+@/1/; s/@\w+@//
	' "$xml/include/libxml/xmlversion.h.in" >"$xml/include/libxml/xmlversion.h"

	local header
	for header in "$xslt"/{libxslt/xsltconfig.h,libexslt/exsltconfig.h}; do
		sed -E '
			s/@VERSION@/1.1.45/; s/@LIBXSLT_VERSION_NUMBER@/10145/
			s/@LIBEXSLT_VERSION@/0.8.25/; s/@LIBEXSLT_VERSION_NUMBER@/825/
			s/@WITH_PROFILER@/1/; s/@WITH_\w+@/0/; s/@\w+@//
		' "$header.in" >"$header"
	done
}

# compile FOLDER OPTIONS OBJECT...
compile() {
	local folder=$1 options=$2
	shift 2
	make --silent -C "$folder" -f /dev/null -j "$jobs" CC=wasm-cc CFLAGS="${compile_flags[*]} ${c_flags[*]} $options" "$@"
}

build_libraries() {
	local xslt_sources=("$xslt"/lib{,e}xslt/*.c)
	compile "$xml" -O2 "${xml_objects[@]}"
	compile "$xslt" -O2 "${xslt_sources[@]/%.c/.o}"

	# CPython's zlib has no functions for gzip files.
	compile "$src/zlib" "-O2 -DHAVE_UNISTD_H" gz{close,lib,read,write}.o

	llvm-ar qcs "$out/lib/libxml.a" "${xml_objects[@]/#/$xml/}" "${xslt_sources[@]/%.c/.o}" "$src"/zlib/*.o
	wasm-cc "${compile_flags[@]}" -O2 -Wall -Werror -c "$recipe/iconv.c" -o "$out/lib/iconv.o"
}

# build_modules compiles the C that Cython made for the release. It is huge, and runs no faster at
# a higher level of optimisation. lxml's other compiled modules are also there as Python.
build_modules() {
	compile_flags+=(-DCYTHON_CLINE_IN_TRACEBACK=0 -w)
	rm -rf "$site"
	mkdir "$site"
	cp -r "$lxml" "$site/"
	rm -f "$site"/lxml/*.o
	cp "$recipe/iconv.py" "$site/lxml/_iconv.py"

	compile "$lxml" -O1 etree.o objectify.o
	link_module "$site/lxml/etree.so" "$lxml/etree.o"
	link_module "$site/lxml/objectify.so" "$lxml/objectify.o"
}

for name in zlib libxml2 libxslt lxml; do
	once get_source "$name"
done
once configure
build_libraries
build_modules

add_metadata lxml
install_modules
install_site
add_licence lxml "$src/lxml/LICENSE.txt"
add_licence "Software incorporated in lxml" "$src/lxml/LICENSES.txt"
add_licence libxml2 "$xml/Copyright"
add_licence libxslt "$xslt/Copyright"
