// Embeds CPython in a WebAssembly module. The host calls mayfly_boot once, takes
// its snapshot, and calls mayfly_enter once on each copy. All that can be Python
// is in the runner, which changes without a rebuild; it reaches the host and the
// parser through the module _mayfly.

#include "embed.h"

#include <fcntl.h>

#include "pycore_compile.h"
#include "pycore_parser.h"
#include "pycore_pyarena.h"
#include "pycore_pythonrun.h"

#define IMPORT(name) __attribute__((import_module("mayfly"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

// send delivers one frame. It returns the size of the host's reply, if the frame
// has one, and receive then copies the reply.
IMPORT("send") uint32_t host_send(uint32_t kind, const void *payload, uint32_t size);
IMPORT("receive") void host_receive(void *buffer, uint32_t size);

// send(kind, payload) -> reply
static PyObject *send_frame(PyObject *module, PyObject *args)
{
    int kind;
    Py_buffer payload;
    if (!PyArg_ParseTuple(args, "iy*", &kind, &payload)) {
        return NULL;
    }
    uint32_t size = host_send(kind, payload.buf, payload.len);
    PyBuffer_Release(&payload);
    PyObject *reply = PyBytes_FromStringAndSize(NULL, size);
    if (reply != NULL && size > 0) {
        host_receive(PyBytes_AS_STRING(reply), size);
    }
    return reply;
}

typedef PyObject *(*tree_reader)(mod_ty, PyObject *filename, PyObject *review, PyCompilerFlags *, PyArena *);

// parse reads (source, filename) as compile() would, but hands the reader the
// parser's own tree: building the ast module's objects costs more than parsing.
static PyObject *parse(PyObject *args, tree_reader read)
{
    PyObject *source;
    PyObject *filename;
    PyObject *review = Py_None;
    if (!PyArg_ParseTuple(args, "OU|O", &source, &filename, &review)) {
        return NULL;
    }
    PyCompilerFlags flags = _PyCompilerFlags_INIT;
    flags.cf_flags = PyCF_SOURCE_IS_UTF8 | PyCF_ALLOW_TOP_LEVEL_AWAIT;
    PyObject *copy; // owns the text, if the source had to be copied
    const char *text = _Py_SourceAsString(source, "parse", "string or bytes", &flags, &copy);
    if (text == NULL) {
        Py_XDECREF(copy);
        return NULL;
    }
    PyArena *arena = _PyArena_New();
    if (arena == NULL) {
        Py_XDECREF(copy);
        return NULL;
    }

    PyObject *result = NULL;
    mod_ty tree = _PyParser_ASTFromString(text, filename, Py_file_input, &flags, arena);
    if (tree != NULL) {
        result = read(tree, filename, review, &flags, arena);
    }
    _PyArena_Free(arena);
    Py_XDECREF(copy);
    return result;
}

// This level of optimisation stands for the one that the interpreter was started with.
enum { DEFAULT_OPTIMIZATION = -1 };

static PyObject *read_cell(mod_ty tree, PyObject *filename, PyObject *review, PyCompilerFlags *flags, PyArena *arena)
{
    if (!Py_IsNone(review)) {
        PyObject *verdict = PyObject_CallFunction(review, "N", outline(tree));
        if (verdict == NULL) {
            return NULL;
        }
        Py_DECREF(verdict);
    }

    asdl_stmt_seq *body = tree->v.Module.body;
    stmt_ty last = asdl_seq_LEN(body) > 0 ? asdl_seq_GET(body, body->size - 1) : NULL;
    if (last == NULL || last->kind != Expr_kind) {
        PyCodeObject *whole = _PyAST_Compile(tree, filename, flags, DEFAULT_OPTIMIZATION, arena);
        return Py_BuildValue("NO", whole, Py_None);
    }

    // The last expression is compiled apart from the rest, so that its value can be had.
    body->size--;
    mod_ty expression = _PyAST_Expression(last->v.Expr.value, arena);
    if (expression == NULL) {
        return NULL;
    }
    PyCodeObject *statements = _PyAST_Compile(tree, filename, flags, DEFAULT_OPTIMIZATION, arena);
    if (statements == NULL) {
        return NULL;
    }
    PyCodeObject *value = _PyAST_Compile(expression, filename, flags, DEFAULT_OPTIMIZATION, arena);
    return Py_BuildValue("NN", statements, value);
}

static PyObject *read_outline(mod_ty tree, PyObject *filename, PyObject *review, PyCompilerFlags *flags, PyArena *arena)
{
    return outline(tree);
}

// compile_cell(source, filename, review=None) -> (statements, last expression or None)
// review is given the outline of the very tree that is then compiled.
static PyObject *compile_cell(PyObject *module, PyObject *args)
{
    return parse(args, read_cell);
}

// outline(source, filename) -> bytes
static PyObject *outline_source(PyObject *module, PyObject *args)
{
    return parse(args, read_outline);
}

static PyObject *init_module(void)
{
    static PyMethodDef methods[] = {
        {"send", send_frame, METH_VARARGS},
        {"compile_cell", compile_cell, METH_VARARGS},
        {"outline", outline_source, METH_VARARGS},
        {NULL},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_mayfly", .m_methods = methods};
    return PyModuleDef_Init(&definition);
}

static void check(PyStatus status)
{
    if (PyStatus_Exception(status)) {
        Py_ExitStatusException(status);
    }
}

static PyObject *enter; // mayfly._wasm.enter

// mayfly_boot starts the interpreter and imports the runner. It returns 0 on success.
EXPORT("mayfly_boot") int mayfly_boot(void)
{
    PyPreConfig preconfig;
    PyPreConfig_InitIsolatedConfig(&preconfig);
    preconfig.utf8_mode = 1;
    check(Py_PreInitialize(&preconfig));
    PyImport_AppendInittab("_mayfly", init_module);
    PyImport_AppendInittab("_mayfly_sql", PyInit__mayfly_sql);

    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.site_import = 0;
    config.write_bytecode = 0;
    config.buffered_stdio = 0;
    config.module_search_paths_set = 1;
    check(PyConfig_SetString(&config, &config.home, L"/usr"));
    check(PyConfig_SetString(&config, &config.stdlib_dir, L"/usr/lib/python3.13"));
    check(PyWideStringList_Append(&config.module_search_paths, L"/usr/lib/python3.13"));
    check(PyWideStringList_Append(&config.module_search_paths, L"/usr/lib/python3.13/site-packages"));
    check(PyWideStringList_Append(&config.module_search_paths, L"/opt/runner"));
    check(Py_InitializeFromConfig(&config));
    PyConfig_Clear(&config);

    PyObject *runner = PyImport_ImportModule("mayfly._wasm");
    if (runner != NULL) {
        enter = PyObject_GetAttrString(runner, "enter");
    }
    if (enter == NULL) {
        PyErr_Print();
        return 1;
    }
    return 0;
}

// The host knows these numbers too.
enum { JOB_ENDED = 0, RUNNER_RAISED = 1, RUNNER_OUT_OF_MEMORY = 2 };

// mayfly_enter runs the job, and returns whether the runner itself raised, and what.
EXPORT("mayfly_enter") int mayfly_enter(void)
{
    PyObject *result = PyObject_CallNoArgs(enter);
    if (result != NULL) {
        return JOB_ENDED;
    }
    if (PyErr_ExceptionMatches(PyExc_MemoryError)) {
        return RUNNER_OUT_OF_MEMORY;
    }
    return RUNNER_RAISED;
}

// bzip2 calls this when an invariant of its own breaks.
void bz_internal_error(int code)
{
    abort();
}

// SQLite keeps its own connections apart, and uses fcntl only to lock out other
// processes. There are none, so every lock is granted and none is found.
int lone_fcntl(int descriptor, int command, ...)
{
    enum { GET_LOCK = 12, UNLOCKED = 2 }; // as SQLite defines them for WASI
    if (command == GET_LOCK) {
        va_list arguments;
        va_start(arguments, command);
        struct flock *lock = va_arg(arguments, struct flock *);
        lock->l_type = UNLOCKED;
        va_end(arguments);
    }
    return 0;
}
