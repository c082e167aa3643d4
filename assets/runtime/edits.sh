# shellcheck shell=bash
# Our changes to CPython. Models write sys.maxsize for infinity and expect 64-bit
# sizes, so where a 32-bit build would answer otherwise, it is made to agree.

# edit SCRIPT FILE... applies a sed script, and fails if it changes nothing.
edit() {
	local script=$1 file
	shift
	for file; do
		sed -E "$script" "$file" >"$file.edited"
		[[ $(sha256sum <"$file") != "$(sha256sum <"$file.edited")" ]] || fail "an edit no longer applies to $file: $script"
		mv "$file.edited" "$file"
	done
}

# bound NAMES FILE... lets the named arguments of generated parsers take 64 bits.
bound() {
	local names=$1
	shift
	edit "/ival = PyLong_AsSsize_t/{N;N;N;N;N;N;/\\b($names) = ival/s/PyLong_AsSsize_t/mayfly_bound/}" "$@"
}

edit_cpython() {
	cp "$recipe/sizes.h" Include/
	edit '/^#include "abstract.h"/a #include "sizes.h"' Include/Python.h

	edit '/SET_SYS\("maxsize"/s/PyLong_FromSsize_t\(PY_SSIZE_T_MAX\)/PyLong_FromLongLong(INT64_MAX)/' Python/sysmodule.c

	# Arguments that mean "at most this many".
	bound 'count|maxsplit' Objects/clinic/{unicode,bytes,bytearray}object.c.h
	bound 'count|maxsplit|pos|endpos' Modules/_sre/clinic/sre.c.h
	bound 'max_length' Modules/clinic/{zlib,_bz2,_lzma}module.c.h
	bound 'n|size' Modules/_io/clinic/{bufferedio,iobase,textio}.c.h
	bound 'index' Objects/clinic/{list,bytearray}object.c.h
	edit '/maxlen = /s/PyLong_AsSsize_t/mayfly_bound/' Modules/_collectionsmodule.c
	edit '/\b(limit|maxsize|count|size) = /s/PyNumber_AsSsize_t\((\w+), PyExc_OverflowError\)/mayfly_bound(\1)/' \
		Python/modsupport.c Modules/_functoolsmodule.c Objects/{abstract,bytesobject,bytearrayobject}.c

	# Too big to hold is MemoryError, as it is where such a size can be expressed.
	edit '/PyExc_OverflowError,$/{N;/"(repeated|byte string is too large)/s/Overflow/Memory/}' Objects/{unicode,bytes}object.c
	edit '/^range_length\(/,/^}/s/PyLong_AsSsize_t/mayfly_storable/' Objects/rangeobject.c

	# Counts that memory does not bound become 64 bits wide.
	local widen='s/\bPy_ssize_t\b/long long/; s/PyLong_(As|From)Ssize_t/PyLong_\1LongLong/'
	edit "/field_limit;|field_limit = FT_|^_csv_field_size_limit_impl|_limit(_value)? = |old_limit\\)/{$widen}
		/field larger than/s/%zd/%lld/" Modules/_csv.c
	edit "/^\\/\\* islice object/,/^PyDoc_STRVAR\\(islice_doc/{$widen
		s/PyNumber_AsSsize_t\\((\\w+), PyExc_OverflowError\\)/mayfly_int64(\\1)/
		s/\\(size_t\\)/(unsigned long long)/; s/\\(Nn\\)n/(NL)L/; s/\\(OnNn\\)n/(OLNL)L/
		/\"O\\(NL\\)L\"/s/, 0, 0\\)/, 0LL, 0LL)/}" Modules/itertoolsmodule.c
	edit "/^builtin_len\\(/,/^}/{$widen; s/PyObject_Size/mayfly_len/}" Python/bltinmodule.c
	edit "/\\blen_i\\b/{$widen; s/PyObject_Length/mayfly_len/}" Python/generated_cases.c.h

	# As deep as native CPython: the stack that build.sh links is as big as a native one.
	edit 's/(define Py_C_RECURSION_LIMIT) 5000$/\1 10000/' Include/cpython/pystate.h
}

# sympy imports ctypes only to learn the size of a long.
edit_packages() {
	edit 's/^from ctypes import c_long, sizeof$/from struct import calcsize as sizeof; c_long = "l"/' \
		"$src/packages/sympy/external/gmpy.py"
}
