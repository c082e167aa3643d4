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
    uint32_t position;
    uint32_t count;
    uint32_t capacity;
    uint32_t searches; // how many times this cursor has been searched
} cursor;

// A plan is a string of steps. Each has three letters: an action, and two digits that
// number a column. The steps that take a value come first, and the sorts after them.
enum { ASCENDING = 'a', DESCENDING = 'd', EQUAL = '=', AT_LEAST = '>', AT_MOST = '<', LIMIT = 'l' };
enum { STEP_SIZE = 3, DIGIT_BASE = 64 };

// These are the guesses from which a plan's cost is estimated.
enum {
    RANGE_KEEPS_ONE_IN = 3,
    COST_OF_STARTING = 4,
    SCANNED_ROWS_PER_COST = 16, // a row that SQLite is given costs 1
};

// Building an index pays only for a cursor that is searched again and again, as in a join.
enum { SEARCHES_WITHOUT_INDEX = 2 };

// put_step writes a step, and returns where the next one goes.
static char *put_step(char *step, char action, int column)
{
    step[0] = action;
    step[1] = '0' + column / DIGIT_BASE;
    step[2] = '0' + column % DIGIT_BASE;
    return step + STEP_SIZE;
}

static int column_of(const char *step)
{
    return (step[1] - '0') * DIGIT_BASE + (step[2] - '0');
}

// fetch has Python get a column from the host, when it is first used.
// It returns NULL if memory ran out.
static column *fetch(source *s, int number)
{
    column *c = &s->columns[number];
    if (c->owner != NULL) {
        return c;
    }
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *parts = PyObject_CallFunction(s->load, "i", number);
    PyObject *values, *missing, *offsets, *text;
    if (parts != NULL && PyArg_ParseTuple(parts, "YYYY", &values, &missing, &offsets, &text)) {
        c->owner = parts;
        c->values = PyByteArray_AS_STRING(values);
        c->missing = PyByteArray_GET_SIZE(missing) ? PyByteArray_AS_STRING(missing) : NULL;
        c->offsets = (uint32_t *)PyByteArray_AS_STRING(offsets);
        c->text = PyByteArray_AS_STRING(text);
    }
    PyErr_Clear(); // The only possible error is a lack of memory.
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
    if (t == NULL) {
        return SQLITE_NOMEM;
    }
    t->source = s;
    *out = &t->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *t)
{
    free(t);
    return SQLITE_OK;
}

// action_for returns 0 for an operator that is left to SQLite.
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

// can_apply reports whether a step can do the work of the numbered constraint.
static int can_apply(sqlite3_index_info *info, int number)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[number];
    if (!constraint->usable || constraint->iColumn < 0 || action_for(constraint->op) == 0) {
        return 0;
    }
    return sqlite3_stricmp(sqlite3_vtab_collation(info, number), "BINARY") == 0;
}

// can_sort reports whether the query is ordered only by columns, and not by the rowid.
static int can_sort(const sqlite3_index_info *info)
{
    for (int i = 0; i < info->nOrderBy; i++) {
        if (info->aOrderBy[i].iColumn < 0) {
            return 0;
        }
    }
    return 1;
}

// can_limit reports whether the query wants only the first rows of a sort. With no other
// constraint, not even an offset, every row that SQLite is given counts towards the limit.
static int can_limit(sqlite3_index_info *info)
{
    if (!info->orderByConsumed || info->nOrderBy == 0 || info->nConstraint != 1) {
        return 0;
    }
    const struct sqlite3_index_constraint *only = &info->aConstraint[0];
    return only->usable && only->op == SQLITE_INDEX_CONSTRAINT_LIMIT && sqlite3_vtab_distinct(info) == 0;
}

static int make_plan(sqlite3_vtab *t, sqlite3_index_info *info)
{
    source *s = ((table *)t)->source;
    info->idxStr = sqlite3_malloc(STEP_SIZE * (info->nConstraint + info->nOrderBy) + 1);
    if (info->idxStr == NULL) {
        return SQLITE_NOMEM;
    }
    info->needToFreeIdxStr = 1;

    char *end = info->idxStr;
    double rows = s->rows + 1;
    double scanned = rows;
    int value_count = 0;
    for (int i = 0; i < info->nConstraint; i++) {
        if (!can_apply(info, i)) {
            continue;
        }
        int number = info->aConstraint[i].iColumn;
        char action = action_for(info->aConstraint[i].op);
        end = put_step(end, action, number);
        value_count++;
        info->aConstraintUsage[i].argvIndex = value_count;
        if (action == EQUAL) {
            rows /= s->columns[number].distinct + 1;
            scanned = 0;
        } else {
            rows /= RANGE_KEEPS_ONE_IN;
        }
    }

    info->orderByConsumed = can_sort(info);
    if (can_limit(info)) {
        end = put_step(end, LIMIT, info->aOrderBy[0].iColumn);
        info->aConstraintUsage[0].argvIndex = 1;
    }
    if (info->orderByConsumed) {
        // Each sort is stable, so the most significant column is sorted last.
        for (int i = info->nOrderBy - 1; i >= 0; i--) {
            char direction = info->aOrderBy[i].desc ? DESCENDING : ASCENDING;
            end = put_step(end, direction, info->aOrderBy[i].iColumn);
        }
    }
    *end = '\0';

    info->estimatedRows = rows + 1;
    info->estimatedCost = COST_OF_STARTING + rows + scanned / SCANNED_ROWS_PER_COST;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *t, sqlite3_vtab_cursor **out)
{
    cursor *c = calloc(1, sizeof *c);
    if (c == NULL) {
        return SQLITE_NOMEM;
    }
    c->source = ((table *)t)->source;
    *out = &c->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *c)
{
    free(((cursor *)c)->rows);
    free(c);
    return SQLITE_OK;
}

// set_rows gives the cursor a copy of the rows or, if they are NULL, the table's first count.
// It returns 0 if memory ran out.
static int set_rows(cursor *c, const uint32_t *rows, uint32_t count)
{
    if (c->rows == NULL || count > c->capacity) {
        free(c->rows);
        c->rows = malloc((count + 1) * sizeof *rows);
        if (c->rows == NULL) {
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

// best_equality returns the column with the most different values among those that the plan
// tests for equality, and sets the value that is wanted. It returns NULL if there is none.
static column *best_equality(source *s, const char *plan, int value_count, sqlite3_value **values, bound *wanted)
{
    column *best = NULL;
    for (int i = 0; i < value_count; i++) {
        const char *step = plan + STEP_SIZE * i;
        column *candidate = &s->columns[column_of(step)];
        int is_better = *step == EQUAL && (best == NULL || candidate->distinct > best->distinct);
        bound b;
        if (is_better && to_bound(candidate, values[i], &b)) {
            best = candidate;
            *wanted = b;
        }
    }
    return best;
}

// set_first_rows gives the cursor the rows that the plan starts from: those that an index
// finds, or else all of them. It returns 0 if memory ran out.
static int set_first_rows(cursor *c, const char *plan, int value_count, sqlite3_value **values)
{
    column *indexed = NULL;
    bound wanted;
    if (c->searches > SEARCHES_WITHOUT_INDEX) {
        indexed = best_equality(c->source, plan, value_count, values, &wanted);
    }
    if (indexed == NULL) {
        return set_rows(c, NULL, c->source->rows);
    }
    uint32_t found;
    const uint32_t *rows = find_rows(indexed, c->source->rows, &wanted, &found);
    if (rows == NULL) {
        return 0;
    }
    return set_rows(c, rows, found);
}

// apply_limit drops the rows that are sure to come after the limit.
static void apply_limit(cursor *c, const char *step, sqlite3_value *limit)
{
    sqlite3_int64 wanted = sqlite3_value_int64(limit);
    if (wanted <= 0 || wanted > MAX_FIRST) {
        return;
    }
    // The plan ends with the sort by this step's column.
    const char *last_step = step + strlen(step) - STEP_SIZE;
    column *subject = &c->source->columns[column_of(step)];
    c->count = keep_first(subject, c->rows, c->count, wanted, *last_step == DESCENDING);
}

// apply_comparison drops the rows that are sure not to match.
static void apply_comparison(cursor *c, const char *step, sqlite3_value *value)
{
    column *subject = &c->source->columns[column_of(step)];
    bound b;
    if (to_bound(subject, value, &b)) {
        c->count = keep_rows(subject, c->rows, c->count, &b, *step == AT_MOST, *step == AT_LEAST);
    }
}

static int search(sqlite3_vtab_cursor *base, int unused, const char *plan, int value_count, sqlite3_value **values)
{
    cursor *c = (cursor *)base;
    c->position = 0;
    c->searches++;
    if (*plan == '\0') {
        free(c->rows);
        c->rows = NULL;
        c->count = c->source->rows;
        return SQLITE_OK;
    }
    for (const char *step = plan; *step != '\0'; step += STEP_SIZE) {
        if (fetch(c->source, column_of(step)) == NULL) {
            return SQLITE_NOMEM;
        }
    }
    if (!set_first_rows(c, plan, value_count, values)) {
        return SQLITE_NOMEM;
    }

    for (int i = 0; i < value_count; i++) {
        const char *step = plan + STEP_SIZE * i;
        if (*step == LIMIT) {
            apply_limit(c, step, values[i]);
        } else {
            apply_comparison(c, step, values[i]);
        }
    }
    const char *first_sort = plan + STEP_SIZE * value_count;
    for (const char *step = first_sort; *step != '\0'; step += STEP_SIZE) {
        column *subject = &c->source->columns[column_of(step)];
        if (!sort_rows(subject, c->rows, c->count, *step == DESCENDING)) {
            return SQLITE_NOMEM;
        }
    }
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *c)
{
    ((cursor *)c)->position++;
    return SQLITE_OK;
}

static int ended(sqlite3_vtab_cursor *c)
{
    return ((cursor *)c)->position >= ((cursor *)c)->count;
}

static inline uint32_t row_of(cursor *c)
{
    return c->rows ? c->rows[c->position] : c->position;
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
    .xConnect = connect_table,
    .xDisconnect = disconnect_table,
    .xBestIndex = make_plan,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = search,
    .xNext = advance,
    .xEof = ended,
    .xColumn = give_cell,
    .xRowid = give_rowid,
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
    struct connection_layout {
        PyObject_HEAD
        sqlite3 *db;
    };
    return ((struct connection_layout *)connection)->db;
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
    s->arguments = PyTuple_GetSlice(args, 1, 6); // all but the connection
    s->load = load;
    s->declaration = declaration;
    s->rows = rows;
    s->width = PyTuple_GET_SIZE(kinds);
    for (int i = 0; i < s->width && s->arguments != NULL && !PyErr_Occurred(); i++) {
        PyArg_ParseTuple(PyTuple_GET_ITEM(kinds, i), "CI", &s->columns[i].kind, &s->columns[i].distinct);
    }
    if (PyErr_Occurred()) {
        Py_XDECREF(s->arguments);
        free(s);
        return NULL;
    }
    int status = sqlite3_create_module_v2(handle(connection), name, &methods, s, release);
    if (status != SQLITE_OK) {
        return PyErr_NoMemory();
    }
    Py_RETURN_NONE;
}

// add_statistics(connection)
static PyObject *add_statistics(PyObject *module, PyObject *connection)
{
    int status = define_statistics(handle(connection));
    if (status != SQLITE_OK) {
        return PyErr_NoMemory();
    }
    Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit__mayfly_sql(void)
{
    static PyMethodDef functions[] = {
        {"attach", attach, METH_VARARGS},
        {"add_statistics", add_statistics, METH_O},
        {NULL},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_mayfly_sql", .m_methods = functions};
    return PyModuleDef_Init(&definition);
}
