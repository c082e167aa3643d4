# shellcheck shell=bash
# Our changes to CPython for speed, which change no answer. As wazero compiles it, a
# call costs several times what it does natively, and one through a pointer more still.

# The files whose functions may be inlined into each other. All of them would take four
# times as long to link, and run no faster.
readonly inlined_across=(Python/{ceval,frame,pystate,errors}.o Modules/signalmodule.o
	Objects/{abstract,call,obmalloc,object,{bool,dict,enum,float,gen,list,long,range,tuple}object}.o Python/gc.o)
readonly always_inlined=(_PyObject_Malloc _PyObject_Free pymalloc_alloc pymalloc_free
	_PyFrame_PushUnchecked _PyFrame_Initialize _PyFrame_ClearExceptCode _PyFrame_ClearLocals _PyThreadState_PopFrame
	_PyLong_FromSTwoDigits _PyLong_FromMedium binary_op1 PyObject_GC_UnTrack)
readonly never_inlined=(allocate_from_new_pool insert_to_freepool take_ownership _PyLong_FromLarge)

inlining_flags() {
	echo -flto "${always_inlined[@]/#/-mllvm -force-attribute=}" | sed -E 's/attribute=\w+/&:alwaysinline/g'
	echo "${never_inlined[@]/#/-mllvm -force-attribute=}" | sed -E 's/attribute=\w+/&:noinline/g'
}

# first_in FUNCTION STATEMENT FILE adds a statement at the start of a function.
first_in() {
	edit "/^$1\\(.*[^;]\$/,/^\\{/{/^\\{/a $2
		}" "$3"
}

edit_for_speed() {
	cp "$recipe/speed.h" Include/
	edit '/^#include "sizes.h"/a #include "speed.h"' Include/Python.h

	# There is one interpreter, and unless tracemalloc is on, one allocator.
	local allocator
	first_in get_state 'return \&obmalloc_state_main;' Objects/obmalloc.c
	for allocator in PyObject PyMem; do
		first_in "${allocator}_Malloc" "if (_$allocator.malloc == _PyObject_Malloc) return _PyObject_Malloc(NULL, size);" Objects/obmalloc.c
		first_in "${allocator}_Free" "if (_$allocator.free == _PyObject_Free) return _PyObject_Free(NULL, ptr);" Objects/obmalloc.c
	done
	edit 's/(define WITH_PYMALLOC_RADIX_TREE) 1/\1 0/' Include/internal/pycore_obmalloc.h

	# Only a C profiler, which cannot be loaded, and tracemalloc's line numbers for reused objects need this hook.
	edit '/define _PyReftracerTrack/,/while/s/tracer->tracer_func != NULL/0/' Include/internal/pycore_object.h
	edit '/^PyAPI_FUNC\(void\) _Py_NewReferenceNoTotal/a #define _Py_NewReference(op) ((void)((op)->ob_refcnt = 1))' Include/cpython/object.h
	edit 's/^_Py_NewReference\(/(_Py_NewReference)(/' Objects/object.c

	edit 's/^    Py_TYPE\(self\)->tp_free\(self\);/    mayfly_free(self);/' Objects/longobject.c
	edit '/^unicode_dealloc/,/^}/s/Py_TYPE\(unicode\)->tp_free/mayfly_free/' Objects/unicodeobject.c
	first_in _Py_Dealloc 'if (PyLong_CheckExact(op)) return PyObject_Free(op);' Objects/object.c
	first_in PyObject_RichCompareBool 'if (mayfly_comparable(v, w)) return mayfly_compare(v, w, op);' Objects/object.c
	first_in PyObject_RichCompare 'if (mayfly_comparable(v, w)) return mayfly_compare(v, w, op) ? Py_True : Py_False;' Objects/object.c
}
