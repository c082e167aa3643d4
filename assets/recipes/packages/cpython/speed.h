// Short cuts that avoid calls through pointers, which are slow under wazero.
// The files in patches/cpython use them. Python.h includes this file.

#if !defined(MAYFLY_SPEED_H) && !defined(Py_LIMITED_API) && !defined(__cplusplus)
#define MAYFLY_SPEED_H

// mayfly_free is Py_TYPE(object)->tp_free(object).
static inline void mayfly_free(PyObject *object)
{
    if (Py_TYPE(object)->tp_free == PyObject_Free) {
        PyObject_Free(object);
    } else {
        Py_TYPE(object)->tp_free(object);
    }
}

// mayfly_comparable is true of two small integers.
static inline int mayfly_comparable(PyObject *a, PyObject *b)
{
    return a != NULL && b != NULL && PyLong_CheckExact(a) && PyLong_CheckExact(b) &&
           PyUnstable_Long_IsCompact((PyLongObject *)a) && PyUnstable_Long_IsCompact((PyLongObject *)b);
}

// mayfly_compare applies an operator such as Py_LT to two small integers.
static inline int mayfly_compare(PyObject *a, PyObject *b, int op)
{
    // Each of these has a bit for every operator that holds in its case.
    enum {
        LESS = 1 << Py_LT | 1 << Py_LE | 1 << Py_NE,
        EQUAL = 1 << Py_LE | 1 << Py_EQ | 1 << Py_GE,
        GREATER = 1 << Py_GT | 1 << Py_GE | 1 << Py_NE,
    };
    Py_ssize_t x = PyUnstable_Long_CompactValue((PyLongObject *)a);
    Py_ssize_t y = PyUnstable_Long_CompactValue((PyLongObject *)b);
    int if_not_less = x == y ? EQUAL : GREATER;
    int holding = x < y ? LESS : if_not_less;
    return (holding >> op) & 1;
}

#endif
