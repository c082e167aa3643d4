#!/usr/bin/env bash
# libjpeg-turbo, with which Pillow reads and writes JPEG.

# shellcheck source=assets/recipes/porting/port.sh
source "$(dirname "$0")/../../porting/port.sh"

# Pillow's error handler leaves the library by longjmp.
allow_unwinding

readonly top=$src/libjpeg

# These are what CMakeLists.txt lists for a processor with no assembly code.
readonly objects=(
	jc{apimin,apistd,arith,coefct,color,dctmgr,huff,icc,init,mainct,marker,master,omapi,param,phuff,prepct}.o
	jc{sample,trans}.o
	jd{apimin,apistd,arith,atadst,atasrc,coefct,color,dctmgr,huff,icc,input,mainct,marker,master,merge,phuff}.o
	jd{postct,sample,trans}.o
	j{f,i}dct{flt,fst,int}.o j{aricom,error,idctred,memmgr,memnobs,quant1,quant2,simd_none,utils}.o
)

# configure fills in the headers as CMake would.
configure() {
	local header
	for header in jconfig.h jconfigint.h jversion.h; do
		sed -E '
			s/#cmakedefine ([CD]_ARITH_CODING_SUPPORTED|MEM_SRCDST_SUPPORTED|HAVE_BUILTIN_CTZL)/#define \1/
			/#cmakedefine/d
			s/@CMAKE_PROJECT_NAME@/libjpeg-turbo/; s/@BUILD@/mayfly/; s/@COPYRIGHT_YEAR@/1991-2023/
			s/@VERSION@/2.1.5/; s/@LIBJPEG_TURBO_VERSION_NUMBER@/2001005/; s/@JPEG_LIB_VERSION@/62/
			s/@BITS_IN_JSAMPLE@/8/; s/@SIZE_T@/4/; s/@INLINE@/inline/; s/@THREAD_LOCAL@//
		' "$top/$header.in" >"$top/$header"
	done
}

once get_source libjpeg
once configure
make -C "$top" -f /dev/null -j "$jobs" CC=wasm-cc CFLAGS="${compile_flags[*]} ${c_flags[*]} -O2" "${objects[@]}"

mkdir -p "$out/lib/unwinding" "$out/include"
llvm-ar rcs "$out/lib/unwinding/libjpeg.a" "${objects[@]/#/$top/}"
cp "$top"/{jconfig,jerror,jmorecfg,jpeglib}.h "$out/include/"
add_licence libjpeg-turbo "$top/LICENSE.md"
add_licence "The Independent JPEG Group's software, in libjpeg-turbo" "$top/README.ijg"
