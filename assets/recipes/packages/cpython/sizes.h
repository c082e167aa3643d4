// Conversions that let a 32-bit interpreter answer as a 64-bit one does.
// The files in patches/ use them. Python.h includes this file.

#ifndef MAYFLY_SIZES_H
#define MAYFLY_SIZES_H

// mayfly_int64 converts as a 64-bit build converts a size.
static inline long long mayfly_int64(PyObject *number)
{
    return PyLong_AsLongLong(number);
}

// mayfly_bound converts a number that only bounds something held in memory.
// Nothing here can have 2**31 parts, so clamping it changes no answer.
static inline Py_ssize_t mayfly_bound(PyObject *number)
{
    long long n = mayfly_int64(number);
    if (n > PY_SSIZE_T_MAX) {
        return PY_SSIZE_T_MAX;
    }
    if (n < PY_SSIZE_T_MIN) {
        return PY_SSIZE_T_MIN;
    }
    return (Py_ssize_t)n;
}

// mayfly_range_length borrows the length of a range: the last field of
// rangeobject, whose declaration is private.
static inline PyObject *mayfly_range_length(PyObject *range)
{
    struct range_layout {
        PyObject_HEAD
        PyObject *start, *stop, *step, *length;
    };
    return ((struct range_layout *)range)->length;
}

// mayfly_len is len(). A range is the one built-in whose length can exceed memory.
static inline long long mayfly_len(PyObject *object)
{
    if (PyRange_Check(object)) {
        return mayfly_int64(mayfly_range_length(object));
    }
    return PyObject_Size(object);
}

// mayfly_storable converts a number of items that are about to be stored.
static inline Py_ssize_t mayfly_storable(PyObject *number)
{
    long long n = mayfly_int64(number);
    if (n > PY_SSIZE_T_MAX) {
        PyErr_NoMemory();
        return -1;
    }
    return (Py_ssize_t)n;
}

#endif
