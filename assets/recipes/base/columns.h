// What columns.c, columns_order.c and columns_statistics.c share.

#ifndef MAYFLY_COLUMNS_H
#define MAYFLY_COLUMNS_H

#include <Python.h>
#include <sqlite3.h>

// The kinds of column, as Python's struct module names their values.
enum { INTEGER = 'q', REAL = 'd', TEXT = 'i' };

// A TEXT column keeps each different string once, as an entry of its dictionary.
typedef struct {
    int kind;
    unsigned distinct; // for TEXT, the number of entries; otherwise a guess

    // The owner holds the memory of the next four. It is NULL until they are fetched.
    PyObject *owner;
    void *values;      // for TEXT, positions in the dictionary, or -1
    char *missing;     // a flag for each row of numbers, or NULL
    uint32_t *offsets; // where each entry starts in text, and then where the last ends
    char *text;

    uint32_t *ranks; // each entry's position in sorted order, once a sort has needed them
    uint32_t *index; // the rows in order of value, once a join has needed them
} column;

// A source is the data of one table.
typedef struct {
    PyObject *arguments; // keeps the next two alive
    PyObject *load;
    const char *declaration;
    uint32_t rows;
    int width;
    column columns[];
} source;

// A bound is a value that a column's values are compared with.
typedef struct {
    int null;
    double number;
    const char *text;
    uint32_t length;
} bound;

static inline int is_missing(const column *c, uint32_t row)
{
    if (c->kind == TEXT) {
        return ((int32_t *)c->values)[row] < 0;
    }
    return c->missing != NULL && c->missing[row];
}

// to_bound fills in b. It returns 0 if only SQLite can say how the value compares with the column's.
int to_bound(const column *c, sqlite3_value *value, bound *b);

// keep_rows keeps the rows that may equal the bound, and those below or above it if asked.
// It returns how many it kept.
uint32_t keep_rows(const column *c, uint32_t *rows, uint32_t count, const bound *b, int below, int above);

// find_rows returns the rows that may equal the bound, or NULL if memory ran out.
const uint32_t *find_rows(column *c, uint32_t rows, const bound *b, uint32_t *found);

// MAX_FIRST is the most rows that keep_first may be asked for.
enum { MAX_FIRST = 1000 };

// keep_first keeps the rows that may be among the first wanted, in the column's order.
// It returns how many it kept.
uint32_t keep_first(column *c, uint32_t *rows, uint32_t count, uint32_t wanted, int descending);

// sort_rows is stable, and orders as SQLite does. It returns 0 if memory ran out.
int sort_rows(column *c, uint32_t *rows, uint32_t count, int descending);

// define_statistics adds the aggregates to a connection, and returns a status of SQLite.
int define_statistics(sqlite3 *db);

#endif
