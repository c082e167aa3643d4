// What columns.c, columns_order.c and columns_statistics.c share.

#ifndef MAYFLY_COLUMNS_H
#define MAYFLY_COLUMNS_H

#include <Python.h>
#include <sqlite3.h>

enum { INTEGER = 'q', REAL = 'd', TEXT = 'i' }; // as the struct module names their values

typedef struct {
    int kind;
    unsigned distinct; // for TEXT, the entries of its dictionary; otherwise a guess

    PyObject *owner;   // of the next four; NULL until they are fetched
    void *values;      // for TEXT, positions in the dictionary, or -1
    char *missing;     // a flag for each row of numbers, or NULL
    uint32_t *offsets; // where each entry starts in text, and then where the last ends
    char *text;

    uint32_t *ranks; // of the entries, once they have been sorted
    uint32_t *index; // the rows in order of value, once a join has needed them
} column;

typedef struct {
    PyObject *arguments; // owns the next two
    PyObject *load;
    const char *declaration;
    uint32_t rows;
    int width;
    column columns[];
} source;

// A bound is a value to compare a column's with.
typedef struct {
    int null;
    double number;
    const char *text;
    uint32_t length;
} bound;

static inline int is_missing(const column *c, uint32_t row)
{
    return c->kind == TEXT ? ((int32_t *)c->values)[row] < 0 : c->missing && c->missing[row];
}

// to_bound returns 0 if only SQLite can say how the value compares with the column's.
int to_bound(const column *c, sqlite3_value *value, bound *b);
// keep_rows keeps those that may equal the bound, and those below or above it if asked.
uint32_t keep_rows(const column *c, uint32_t *rows, uint32_t count, const bound *b, int below, int above);
// find_rows returns those that may equal the bound, or NULL if memory ran out.
const uint32_t *find_rows(column *c, uint32_t rows, const bound *b, uint32_t *found);
// keep_first keeps the rows that may be among the first so many, in the column's order.
enum { MAX_FIRST = 1000 };
uint32_t keep_first(column *c, uint32_t *rows, uint32_t count, uint32_t wanted, int descending);
// sort_rows is stable, and orders as SQLite does. It returns 0 if memory ran out.
int sort_rows(column *c, uint32_t *rows, uint32_t count, int descending);

int define_statistics(sqlite3 *db);

#endif
