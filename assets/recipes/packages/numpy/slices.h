// CPython's slice functions, for callers whose indices are 64 bits wide.
#ifndef MAYFLY_SLICES_H
#define MAYFLY_SLICES_H

#include <Python.h>

static inline Py_ssize_t mayfly_clamp(long long n)
{
    if (n > PY_SSIZE_T_MAX) {
        return PY_SSIZE_T_MAX;
    }
    if (n < -PY_SSIZE_T_MAX) {
        return -PY_SSIZE_T_MAX;
    }
    return (Py_ssize_t)n;
}

static inline long long mayfly_adjust_slice(long long length, long long *start, long long *stop, long long step)
{
    Py_ssize_t from = mayfly_clamp(*start);
    Py_ssize_t to = mayfly_clamp(*stop);
    Py_ssize_t count = PySlice_AdjustIndices(mayfly_clamp(length), &from, &to, mayfly_clamp(step));
    *start = from;
    *stop = to;
    return count;
}

static inline int mayfly_unpack_slice(PyObject *slice, long long *start, long long *stop, long long *step)
{
    Py_ssize_t from = 0, to = 0, by = 0;
    int result = PySlice_Unpack(slice, &from, &to, &by);
    *start = from;
    *stop = to;
    *step = by;
    return result;
}

// PySlice_GetIndicesEx is a macro that calls these two.
#define PySlice_AdjustIndices mayfly_adjust_slice
#define PySlice_Unpack mayfly_unpack_slice

#endif
