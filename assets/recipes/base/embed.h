#ifndef MAYFLY_EMBED_H
#define MAYFLY_EMBED_H

#include <Python.h>

#include "pycore_ast.h"

// outline returns the bytes that outline.c describes, or NULL with an exception set.
PyObject *outline(mod_ty module);

PyMODINIT_FUNC PyInit__mayfly_sql(void);

#endif
