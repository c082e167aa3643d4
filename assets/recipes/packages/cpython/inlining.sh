# shellcheck shell=bash
# Which of CPython's functions are inlined into which. This is for speed, and changes no
# result: as wazero compiles it, a call costs several times what it does natively.

# The files whose functions may be inlined into each other. With all of CPython's files
# here, linking would take four times as long, and the result would run no faster.
readonly inlined_across=(
	Python/{ceval,frame,pystate,errors}.o
	Modules/signalmodule.o
	Objects/{abstract,call,obmalloc,object}.o
	Objects/{bool,dict,enum,float,gen,list,long,range,tuple}object.o
	Python/gc.o
)

# Other files that have functions named below.
readonly inlined_within=(Modules/_sre/sre.o)

# The common paths of allocation, calls, arithmetic and searching.
readonly always_inlined=(
	_PyObject_Malloc _PyObject_Free pymalloc_alloc pymalloc_free
	_PyFrame_PushUnchecked _PyFrame_Initialize _PyFrame_ClearExceptCode _PyFrame_ClearLocals _PyThreadState_PopFrame
	_PyLong_FromSTwoDigits _PyLong_FromMedium binary_op1 PyObject_GC_UnTrack
	unicodekeys_lookup_unicode sre_category sre_ucs1_charset
)

# Their rare paths, which would otherwise be copied into every caller.
readonly never_inlined=(allocate_from_new_pool insert_to_freepool take_ownership _PyLong_FromLarge)

# inlining_flags prints the compiler's flags for all those files.
inlining_flags() {
	printf ' -mllvm -force-attribute=%s:alwaysinline' "${always_inlined[@]}"
	printf ' -mllvm -force-attribute=%s:noinline' "${never_inlined[@]}"
}
