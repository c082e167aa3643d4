// The module _mayfly_sql: a SQLite virtual table over typed columns. The wasm runtime
// and the container's image both build it, so that a query has one answer.
//
// SQLite's bytecode is slow beside a loop over an array, so the table does what it can
// of a query itself: it leaves out rows that cannot match, sorts, and keeps an index
// for joins. SQLite checks every row that it is given all the same.

#include "columns.h"

typedef struct {
    sqlite3_vtab base;
    source *source;
} table;

typedef struct {
    sqlite3_vtab_cursor base;
    source *source;
    uint32_t *rows; // NULL for all of them, in order
    uint32_t at, count, capacity, searches;
} cursor;

// A plan is a series of steps, three letters each: what to do, and a column.
enum { ASCENDING = 'a', DESCENDING = 'd', EQUAL = '=', AT_LEAST = '>', AT_MOST = '<', LIMIT = 'l', STEP = 3 };

static char *put_step(char *plan, char action, int column)
{
    *plan++ = action, *plan++ = '0' + column / 64, *plan++ = '0' + column % 64;
    return plan;
}

static int column_of(const char *step)
{
    return (step[1] - '0') * 64 + step[2] - '0';
}

// fetch has Python get a column from the host, when it is first used.
static column *fetch(source *s, int number)
{
    column *c = &s->columns[number];
    if (c->owner != NULL) {
        return c;
    }
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *parts = PyObject_CallFunction(s->load, "i", number), *values, *missing, *offsets, *text;
    if (parts != NULL && PyArg_ParseTuple(parts, "YYYY", &values, &missing, &offsets, &text)) {
        c->owner = parts;
        c->values = PyByteArray_AS_STRING(values);
        c->missing = PyByteArray_GET_SIZE(missing) ? PyByteArray_AS_STRING(missing) : NULL;
        c->offsets = (uint32_t *)PyByteArray_AS_STRING(offsets);
        c->text = PyByteArray_AS_STRING(text);
    }
    PyErr_Clear(); // memory is all that it can lack
    PyGILState_Release(lock);
    return c->owner == NULL ? NULL : c;
}

static int connect_table(sqlite3 *db, void *data, int argc, const char *const *argv, sqlite3_vtab **out, char **error)
{
    source *s = data;
    int status = sqlite3_declare_vtab(db, s->declaration);
    if (status != SQLITE_OK) {
        *error = sqlite3_mprintf("%s", sqlite3_errmsg(db));
        return status;
    }
    table *t = calloc(1, sizeof *t);
    if (t != NULL) {
        t->source = s;
        *out = &t->base;
    }
    return t == NULL ? SQLITE_NOMEM : SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *t)
{
    free(t);
    return SQLITE_OK;
}

static char action_for(int operator)
{
    switch (operator) {
    case SQLITE_INDEX_CONSTRAINT_EQ: return EQUAL;
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE: return AT_LEAST;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE: return AT_MOST;
    }
    return 0;
}

static int make_plan(sqlite3_vtab *t, sqlite3_index_info *info)
{
    source *s = ((table *)t)->source;
    char *end = info->idxStr = sqlite3_malloc(STEP * (info->nConstraint + info->nOrderBy) + 1);
    if (end == NULL) {
        return SQLITE_NOMEM;
    }
    info->needToFreeIdxStr = 1;
    double rows = s->rows + 1, scanned = rows;
    for (int i = 0, used = 0; i < info->nConstraint; i++) {
        int number = info->aConstraint[i].iColumn;
        char action = action_for(info->aConstraint[i].op);
        if (info->aConstraint[i].usable && number >= 0 && action && !sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY")) {
            end = put_step(end, action, number);
            info->aConstraintUsage[i].argvIndex = ++used;
            rows /= action == EQUAL ? s->columns[number].distinct + 1 : 3;
            scanned = action == EQUAL ? 0 : scanned;
        }
    }
    info->orderByConsumed = 1;
    for (int i = 0; i < info->nOrderBy; i++) {
        info->orderByConsumed &= info->aOrderBy[i].iColumn >= 0;
    }
    // With no other constraint, not even an offset, every row that is given counts.
    if (info->orderByConsumed && info->nOrderBy > 0 && info->nConstraint == 1 && info->aConstraint[0].usable &&
        info->aConstraint[0].op == SQLITE_INDEX_CONSTRAINT_LIMIT && sqlite3_vtab_distinct(info) == 0) {
        end = put_step(end, LIMIT, info->aOrderBy[0].iColumn);
        info->aConstraintUsage[0].argvIndex = 1;
    }
    for (int i = info->nOrderBy - 1; i >= 0 && info->orderByConsumed; i--) { // each sort is stable
        end = put_step(end, info->aOrderBy[i].desc ? DESCENDING : ASCENDING, info->aOrderBy[i].iColumn);
    }
    *end = 0;
    info->estimatedRows = rows + 1;
    info->estimatedCost = 4 + rows + scanned / 16;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *t, sqlite3_vtab_cursor **out)
{
    cursor *c = calloc(1, sizeof *c);
    if (c != NULL) {
        c->source = ((table *)t)->source;
        *out = &c->base;
    }
    return c == NULL ? SQLITE_NOMEM : SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *c)
{
    free(((cursor *)c)->rows);
    free(c);
    return SQLITE_OK;
}

// choose makes the cursor's rows a copy of some, or else the first so many.
static int choose(cursor *c, const uint32_t *rows, uint32_t count)
{
    if (c->rows == NULL || count > c->capacity) {
        free(c->rows);
        if ((c->rows = malloc((count + 1) * sizeof *rows)) == NULL) {
            return 0;
        }
        c->capacity = count;
    }
    for (uint32_t i = 0; i < count; i++) {
        c->rows[i] = rows ? rows[i] : i;
    }
    c->count = count;
    return 1;
}

// look_up uses an index for the most telling equality, once a cursor is searched again
// and again. It returns 1 if it chose the rows, and -1 if memory ran out.
static int look_up(cursor *c, const char *plan, int count, sqlite3_value **values)
{
    column *best = NULL;
    bound wanted;
    for (int i = 0; i < count && c->searches > 2; i++) {
        column *candidate = &c->source->columns[column_of(plan + STEP * i)];
        bound b;
        if (plan[STEP * i] == EQUAL && (best == NULL || candidate->distinct > best->distinct) && to_bound(candidate, values[i], &b)) {
            best = candidate, wanted = b;
        }
    }
    if (best == NULL) {
        return 0;
    }
    uint32_t found;
    const uint32_t *rows = find_rows(best, c->source->rows, &wanted, &found);
    return rows != NULL && choose(c, rows, found) ? 1 : -1;
}

static int search(sqlite3_vtab_cursor *base, int unused, const char *plan, int count, sqlite3_value **values)
{
    cursor *c = (cursor *)base;
    c->at = 0, c->searches++;
    if (!*plan) {
        free(c->rows);
        c->rows = NULL, c->count = c->source->rows;
        return SQLITE_OK;
    }
    for (const char *step = plan; *step; step += STEP) {
        if (fetch(c->source, column_of(step)) == NULL) {
            return SQLITE_NOMEM;
        }
    }
    int found = look_up(c, plan, count, values);
    if (found < 0 || (!found && !choose(c, NULL, c->source->rows))) {
        return SQLITE_NOMEM;
    }
    for (int i = 0; *plan; i++, plan += STEP) {
        column *subject = &c->source->columns[column_of(plan)];
        bound b;
        if (*plan == LIMIT) {
            sqlite3_int64 wanted = sqlite3_value_int64(values[i]);
            if (wanted > 0 && wanted <= MAX_FIRST) {
                c->count = keep_first(subject, c->rows, c->count, wanted, plan[strlen(plan) - STEP] == DESCENDING);
            }
        } else if (i >= count && !sort_rows(subject, c->rows, c->count, *plan == DESCENDING)) {
            return SQLITE_NOMEM;
        } else if (i < count && to_bound(subject, values[i], &b)) {
            c->count = keep_rows(subject, c->rows, c->count, &b, *plan == AT_MOST, *plan == AT_LEAST);
        }
    }
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *c)
{
    ((cursor *)c)->at++;
    return SQLITE_OK;
}

static int ended(sqlite3_vtab_cursor *c)
{
    return ((cursor *)c)->at >= ((cursor *)c)->count;
}

static inline uint32_t row_of(cursor *c)
{
    return c->rows ? c->rows[c->at] : c->at;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *result, int number)
{
    cursor *c = (cursor *)base;
    column *from = &c->source->columns[number];
    if (from->owner == NULL && fetch(c->source, number) == NULL) {
        return SQLITE_NOMEM;
    }
    uint32_t row = row_of(c);
    if (is_missing(from, row)) {
        return SQLITE_OK;
    }
    if (from->kind == TEXT) {
        const uint32_t *span = from->offsets + ((int32_t *)from->values)[row];
        sqlite3_result_text(result, from->text + span[0], span[1] - span[0], SQLITE_STATIC);
    } else if (from->kind == INTEGER) {
        sqlite3_result_int64(result, ((int64_t *)from->values)[row]);
    } else {
        sqlite3_result_double(result, ((double *)from->values)[row]);
    }
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *c, sqlite3_int64 *rowid)
{
    *rowid = row_of((cursor *)c) + 1;
    return SQLITE_OK;
}

// With no xCreate, a table is there under the name of its module.
static const sqlite3_module methods = {
    .xConnect = connect_table, .xDisconnect = disconnect_table, .xBestIndex = make_plan,
    .xOpen = open_cursor, .xClose = close_cursor, .xFilter = search, .xNext = advance, .xEof = ended,
    .xColumn = give_cell, .xRowid = give_rowid,
};

static void release(void *data)
{
    source *s = data;
    PyGILState_STATE lock = PyGILState_Ensure();
    for (int i = 0; i < s->width; i++) {
        Py_XDECREF(s->columns[i].owner);
        free(s->columns[i].index);
        free(s->columns[i].ranks);
    }
    Py_DECREF(s->arguments);
    PyGILState_Release(lock);
    free(s);
}

// The handle is the first field of a sqlite3.Connection, whose declaration is private.
static sqlite3 *handle(PyObject *connection)
{
    return ((struct { PyObject_HEAD sqlite3 *db; } *)connection)->db;
}

// attach(connection, name, declaration, rows, ((kind, distinct), ...), load), where
// load(number) returns a column's four parts as mayfly._tables.columns has them.
static PyObject *attach(PyObject *module, PyObject *args)
{
    PyObject *connection, *kinds, *load;
    const char *name, *declaration;
    unsigned rows;
    if (!PyArg_ParseTuple(args, "OssIO!O", &connection, &name, &declaration, &rows, &PyTuple_Type, &kinds, &load)) {
        return NULL;
    }
    source *s = calloc(1, sizeof *s + PyTuple_GET_SIZE(kinds) * sizeof(column));
    if (s == NULL) {
        return PyErr_NoMemory();
    }
    *s = (source){PyTuple_GetSlice(args, 1, 6), load, declaration, rows, PyTuple_GET_SIZE(kinds)};
    for (int i = 0; i < s->width && s->arguments != NULL && !PyErr_Occurred(); i++) {
        PyArg_ParseTuple(PyTuple_GET_ITEM(kinds, i), "CI", &s->columns[i].kind, &s->columns[i].distinct);
    }
    if (PyErr_Occurred()) {
        Py_XDECREF(s->arguments);
        free(s);
        return NULL;
    }
    return sqlite3_create_module_v2(handle(connection), name, &methods, s, release) ? PyErr_NoMemory() : Py_None;
}

// add_statistics(connection)
static PyObject *add_statistics(PyObject *module, PyObject *connection)
{
    return define_statistics(handle(connection)) ? PyErr_NoMemory() : Py_None;
}

PyMODINIT_FUNC PyInit__mayfly_sql(void)
{
    static PyMethodDef functions[] = {{"attach", attach, METH_VARARGS}, {"add_statistics", add_statistics, METH_O}, {NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_mayfly_sql", .m_methods = functions};
    return PyModuleDef_Init(&definition);
}
