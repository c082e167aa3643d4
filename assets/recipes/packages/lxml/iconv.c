// iconv for libxml2, by way of Python's codecs in iconv.py. The C library's own misreads some of
// GB18030, and writes "*" for a character that an encoding lacks, where libxml2 needs an error.

#include <Python.h>
#include <errno.h>
#include <string.h>

#include "iconv.h"

// A Caller is what must be put back for libxml2's caller, which may have let go of the GIL, and may
// have an exception pending.
typedef struct {
    PyGILState_STATE gil;
    PyObject *exception;
} Caller;

static Caller enter_python(void)
{
    Caller caller;
    caller.gil = PyGILState_Ensure();
    caller.exception = PyErr_GetRaisedException();
    return caller;
}

// leave_python drops any exception since enter_python. libxml2 raises its own for the failure.
static void leave_python(Caller caller)
{
    PyErr_SetRaisedException(caller.exception);
    PyGILState_Release(caller.gil);
}

iconv_t iconv_open(const char *to, const char *from)
{
    Caller caller = enter_python();
    PyObject *converter = NULL;
    PyObject *module = PyImport_ImportModule("lxml._iconv");
    if (module != NULL) {
        converter = PyObject_CallMethod(module, "Converter", "ss", from, to);
        Py_DECREF(module);
    }
    int error = PyErr_ExceptionMatches(PyExc_MemoryError) ? ENOMEM : EINVAL;
    leave_python(caller);

    if (converter == NULL) {
        errno = error;
        return (iconv_t)-1;
    }
    return converter;
}

size_t iconv(iconv_t converter, char **in, size_t *in_left, char **out, size_t *out_left)
{
    Caller caller = enter_python();
    Py_ssize_t read;
    const char *converted;
    Py_ssize_t written;
    int error = ENOMEM;

    PyObject *result = PyObject_CallMethod(converter, "convert", "y#n", *in, *in_left, *out_left);
    if (result != NULL && PyArg_ParseTuple(result, "ny#i", &read, &converted, &written, &error)) {
        memcpy(*out, converted, written);
        *in += read;
        *in_left -= read;
        *out += written;
        *out_left -= written;
    }
    Py_XDECREF(result);
    leave_python(caller);

    if (error != 0) {
        errno = error;
        return (size_t)-1;
    }
    return 0;
}

int iconv_close(iconv_t converter)
{
    Caller caller = enter_python();
    Py_DECREF((PyObject *)converter);
    leave_python(caller);
    return 0;
}
