// Short cuts for the commonest small objects. They are for speed, and change no result: as wazero
// compiles it, a call costs several times what it does natively, and one through a pointer more still.
//
// The patches include this file from CPython's own sources. It is not installed, as speed.h is,
// so a change here does not have the libraries built again.

#ifndef MAYFLY_SHORTCUTS_H
#define MAYFLY_SHORTCUTS_H

#include "opcode.h"
#include "pycore_dict.h"
#include "pycore_floatobject.h"
#include "pycore_long.h"
#include "pycore_object.h"
#include "pycore_runtime.h"

#define SHORTCUT static inline __attribute__((always_inline))

// Integers of one digit are kept for reuse, as floats are. Each links to the next in place of its type.
struct spare_ints {
    PyObject *first;
    int count;
};
extern struct spare_ints mayfly_spare_ints;
enum { MAX_SPARE_INTS = 100 };

// The guest has one interpreter and one thread, so their addresses are known.
#define ONLY_THREAD (&_PyRuntime._main_interpreter._initial_thread.base)
#define SPARE_FLOATS (_PyRuntime._main_interpreter.object_state.freelists.floats)

SHORTCUT int is_compact_int(PyObject *object)
{
    return PyLong_CheckExact(object) && _PyLong_IsCompact((PyLongObject *)object);
}

SHORTCUT Py_ssize_t compact_value(PyObject *object)
{
    return _PyLong_CompactValue((PyLongObject *)object);
}

// reuse_int takes a value of one digit, when there is a spare integer.
SHORTCUT PyObject *reuse_int(sdigit value)
{
    PyLongObject *number = (PyLongObject *)mayfly_spare_ints.first;
    mayfly_spare_ints.first = (PyObject *)Py_TYPE(number);
    mayfly_spare_ints.count--;
    number->ob_base.ob_refcnt = 1;
    number->ob_base.ob_type = &PyLong_Type;
    _PyLong_SetSignAndDigitCount(number, value < 0 ? -1 : 1, 1);
    number->long_value.ob_digit[0] = value < 0 ? -value : value;
    return (PyObject *)number;
}

// new_int is PyLong_FromLongLong.
SHORTCUT PyObject *new_int(int64_t value)
{
    if (value >= -_PY_NSMALLNEGINTS && value < _PY_NSMALLPOSINTS) {
        return (PyObject *)&_PyLong_SMALL_INTS[_PY_NSMALLNEGINTS + value];
    }
    if (value < -(int64_t)PyLong_MASK || value > PyLong_MASK) {
        return PyLong_FromLongLong(value);
    }
    if (mayfly_spare_ints.first == NULL) {
        return PyLong_FromLong((long)value);
    }
    return reuse_int((sdigit)value);
}

// free_int takes an exact int that has no references left.
SHORTCUT void free_int(PyObject *number)
{
    if (mayfly_spare_ints.count == MAX_SPARE_INTS || !_PyLong_IsCompact((PyLongObject *)number)) {
        PyObject_Free(number);
        return;
    }
    number->ob_type = (PyTypeObject *)mayfly_spare_ints.first;
    mayfly_spare_ints.first = number;
    mayfly_spare_ints.count++;
}

// new_float is PyFloat_FromDouble.
SHORTCUT PyObject *new_float(double value)
{
    PyFloatObject *number = SPARE_FLOATS.items;
    if (number == NULL) {
        return PyFloat_FromDouble(value);
    }
    SPARE_FLOATS.items = (PyFloatObject *)Py_TYPE(number);
    SPARE_FLOATS.numfree--;
    number->ob_base.ob_refcnt = 1;
    number->ob_base.ob_type = &PyFloat_Type;
    number->ob_fval = value;
    return (PyObject *)number;
}

// free_float takes an exact float that has no references left. A count below zero turns the list off.
SHORTCUT void free_float(PyObject *number)
{
    if ((unsigned)SPARE_FLOATS.numfree >= PyFloat_MAXFREELIST) {
        PyObject_Free(number);
        return;
    }
    number->ob_type = (PyTypeObject *)SPARE_FLOATS.items;
    SPARE_FLOATS.items = (PyFloatObject *)number;
    SPARE_FLOATS.numfree++;
}

// free_object takes any object that has no references left.
SHORTCUT void free_object(PyObject *object)
{
    if (PyLong_CheckExact(object)) {
        free_int(object);
    } else if (PyFloat_CheckExact(object)) {
        free_float(object);
    } else {
        Py_TYPE(object)->tp_dealloc(object);
    }
}

// release is Py_DECREF. It is too long to be used everywhere.
SHORTCUT void release(PyObject *object)
{
    if (!_Py_IsImmortal(object) && --object->ob_refcnt == 0) {
        free_object(object);
    }
}

// as_double succeeds for a float, and for an integer of one digit, which a double holds exactly.
SHORTCUT int as_double(PyObject *object, double *value)
{
    if (PyFloat_CheckExact(object)) {
        *value = PyFloat_AS_DOUBLE(object);
        return 1;
    }
    if (is_compact_int(object)) {
        *value = (double)compact_value(object);
        return 1;
    }
    return 0;
}

// on_ints succeeds where C's operator gives the same integer as Python's.
SHORTCUT int on_ints(int operator, Py_ssize_t a, Py_ssize_t b, Py_ssize_t *result)
{
    if (a < 0 || b <= 0) {
        return 0;
    }
    if (operator == NB_REMAINDER) {
        *result = (size_t)a % (size_t)b;
    } else if (operator == NB_FLOOR_DIVIDE) {
        *result = (size_t)a / (size_t)b;
    } else if (operator == NB_AND) {
        *result = a & b;
    } else if (operator == NB_XOR) {
        *result = a ^ b;
    } else if (operator == NB_OR) {
        *result = a | b;
    } else if (operator == NB_RSHIFT && b <= PyLong_SHIFT) {
        *result = a >> b;
    } else {
        return 0;
    }
    return 1;
}

// on_doubles succeeds where C's operator gives the same float as Python's.
SHORTCUT int on_doubles(int operator, double a, double b, double *result)
{
    if (operator == NB_TRUE_DIVIDE && b != 0) {
        *result = a / b;
    } else if (operator == NB_MULTIPLY) {
        *result = a * b;
    } else if (operator == NB_ADD) {
        *result = a + b;
    } else if (operator == NB_SUBTRACT) {
        *result = a - b;
    } else {
        return 0;
    }
    return 1;
}

// apply_operator does the arithmetic for which the interpreter has no instructions of its own, such as
// a remainder, or a float with an integer. It leaves all else to the operator's general function.
SHORTCUT PyObject *apply_operator(int operator, binaryfunc general, PyObject *a, PyObject *b)
{
    // A number is never changed in place, so += is the same as +.
    if (operator >= NB_INPLACE_ADD) {
        operator -= NB_INPLACE_ADD;
    }
    if (is_compact_int(a) && is_compact_int(b) && operator != NB_TRUE_DIVIDE) {
        Py_ssize_t result;
        if (on_ints(operator, compact_value(a), compact_value(b), &result)) {
            return new_int(result);
        }
        return general(a, b);
    }
    double x, y, result;
    if (as_double(a, &x) && as_double(b, &y) && on_doubles(operator, x, y, &result)) {
        return new_float(result);
    }
    return general(a, b);
}

// INT_ARITHMETIC applies +, - or * to two exact ints.
#define INT_ARITHMETIC(a, operator, b, general)                                  \
    (_PyLong_BothAreCompact((PyLongObject *)(a), (PyLongObject *)(b))            \
         ? new_int((int64_t)compact_value(a) operator(int64_t) compact_value(b)) \
         : general((PyLongObject *)(a), (PyLongObject *)(b)))

// compare_numbers returns -1 unless both are numbers that as_double takes. The operator is one such as Py_LT.
SHORTCUT int compare_numbers(PyObject *a, PyObject *b, int operator)
{
    if (a == NULL || b == NULL) {
        return -1;
    }
    if (is_compact_int(a) && is_compact_int(b)) {
        return operator == Py_EQ ? compact_value(a) == compact_value(b) : mayfly_compare(a, b, operator);
    }
    double x, y;
    if (!as_double(a, &x) || !as_double(b, &y)) {
        return -1;
    }
    if (x < y) {
        return operator == Py_LT || operator == Py_LE || operator == Py_NE;
    }
    if (x > y) {
        return operator == Py_GT || operator == Py_GE || operator == Py_NE;
    }
    if (x == y) {
        return operator == Py_EQ || operator == Py_LE || operator == Py_GE;
    }
    return operator == Py_NE; // One of them is NaN.
}

// item_from_end is PyObject_GetItem, with a short cut for the likes of a_list[-1].
SHORTCUT PyObject *item_from_end(PyObject *container, PyObject *key)
{
    if (PyList_CheckExact(container) && is_compact_int(key)) {
        Py_ssize_t index = PyList_GET_SIZE(container) + compact_value(key);
        if ((size_t)index < (size_t)PyList_GET_SIZE(container)) {
            return Py_NewRef(PyList_GET_ITEM(container, index));
        }
    }
    return PyObject_GetItem(container, key);
}

// find_same_string looks for the very same object among a dict's keys, if those are all strings. It returns
// the entry's index or DKIX_EMPTY. It returns DKIX_KEY_CHANGED if the key might be equal to another object.
SHORTCUT Py_ssize_t find_same_string(PyDictKeysObject *keys, PyObject *key, Py_hash_t hash)
{
    // A table of up to 128 slots has a byte for each.
    enum { MAX_LOG2_SIZE = 7, PERTURBATION_SHIFT = 5 };
    if (keys->dk_kind != DICT_KEYS_UNICODE || keys->dk_log2_size > MAX_LOG2_SIZE || !PyUnicode_CheckExact(key)) {
        return DKIX_KEY_CHANGED;
    }
    size_t mask = ((size_t)1 << keys->dk_log2_size) - 1;
    size_t perturbation = hash;
    size_t slot = hash & mask;
    for (;;) {
        Py_ssize_t index = ((int8_t *)keys->dk_indices)[slot];
        if (index == DKIX_EMPTY) {
            return index;
        }
        if (index >= 0) {
            PyObject *other = DK_UNICODE_ENTRIES(keys)[index].me_key;
            if (other == key) {
                return index;
            }
            if (_PyASCIIObject_CAST(other)->hash == hash) {
                return DKIX_KEY_CHANGED;
            }
        }
        perturbation >>= PERTURBATION_SHIFT;
        slot = (5 * slot + perturbation + 1) & mask;
    }
}

// find_name returns the value of a variable at the top level of a script, or NULL if it must be looked for properly.
SHORTCUT PyObject *find_name(PyObject *variables, PyObject *name)
{
    if (!PyDict_CheckExact(variables)) {
        return NULL;
    }
    PyDictKeysObject *keys = ((PyDictObject *)variables)->ma_keys;
    Py_ssize_t index = find_same_string(keys, name, _PyASCIIObject_CAST(name)->hash);
    return index < 0 ? NULL : DK_UNICODE_ENTRIES(keys)[index].me_value;
}

#endif
