// The aggregates that SQLite lacks. Each keeps its values and makes two passes over
// them, which loses no digits to a large mean. They work as window functions too.

#include "columns.h"

enum measure { MEDIAN, QUANTILE, VARIANCE, DEVIATION, COVARIANCE, CORRELATION };

typedef struct {
    const char *name;
    enum measure measure;
    int arguments;
    int sample; // divide by n - 1
} function;

static const function functions[] = {
    {"median", MEDIAN, 1},          {"quantile", QUANTILE, 2},     {"percentile_cont", QUANTILE, 2},
    {"variance", VARIANCE, 1, 1},   {"var_samp", VARIANCE, 1, 1},  {"var_pop", VARIANCE, 1},
    {"stddev", DEVIATION, 1, 1},    {"stdev", DEVIATION, 1, 1},    {"stddev_samp", DEVIATION, 1, 1},
    {"stddev_pop", DEVIATION, 1},   {"corr", CORRELATION, 2},      {"covar_samp", COVARIANCE, 2, 1},
    {"covar_pop", COVARIANCE, 2},
};

typedef struct {
    double *values; // from first to end; x and y in turn, if there are two
    size_t first, end, capacity;
    double share;
} sample;

static int width(const function *f)
{
    return f->measure >= COVARIANCE ? 2 : 1;
}

static void complain(sqlite3_context *context, const char *problem)
{
    char message[200];
    snprintf(message, sizeof message, "%s() %s", ((function *)sqlite3_user_data(context))->name, problem);
    sqlite3_result_error(context, message, -1);
}

// counts reports whether a row is part of the sample.
static int counts(sqlite3_context *context, int count, sqlite3_value **values)
{
    for (int i = 0; i < count; i++) {
        int type = sqlite3_value_numeric_type(values[i]);
        if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
            complain(context, "takes numbers, and was given text: see the table's notes, or use CAST");
        }
        if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
            return 0;
        }
    }
    return 1;
}

static void add(sqlite3_context *context, int count, sqlite3_value **values)
{
    const function *f = sqlite3_user_data(context);
    sample *s = sqlite3_aggregate_context(context, sizeof *s);
    if (s == NULL || !counts(context, count, values)) {
        return;
    }
    s->share = f->measure == QUANTILE ? sqlite3_value_double(values[1]) : 0.5;
    if (s->share < 0 || s->share > 1) {
        complain(context, "takes a share from 0 to 1 as its second argument");
        return;
    }
    if (s->end == s->capacity) {
        double *grown = realloc(s->values, (2 * s->capacity + 16) * sizeof *grown);
        if (grown == NULL) {
            sqlite3_result_error_nomem(context);
            return;
        }
        s->values = grown, s->capacity = 2 * s->capacity + 16;
    }
    for (int i = 0; i < width(f); i++) {
        s->values[s->end++] = sqlite3_value_double(values[i]);
    }
}

// Rows leave a window in the order in which they came.
static void take_away(sqlite3_context *context, int count, sqlite3_value **values)
{
    sample *s = sqlite3_aggregate_context(context, sizeof *s);
    if (s != NULL && counts(context, count, values)) {
        s->first += width(sqlite3_user_data(context));
    }
}

// select_nth moves the values so that none before the nth is greater, and none after it less.
static void select_nth(double *values, long count, long n)
{
    for (long low = 0, high = count - 1; low < high;) {
        double pivot = values[low + (high - low) / 2];
        long i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot) i++;
            while (values[j] > pivot) j--;
            if (i <= j) {
                double moved = values[i];
                values[i++] = values[j], values[j--] = moved;
            }
        }
        low = n >= i ? i : low;
        high = n <= j ? j : n < i ? low : high;
    }
}

// It interpolates between neighbours, as pandas does.
static void give_quantile(sqlite3_context *context, const double *given, size_t count, double share)
{
    double *values = malloc(count * sizeof *values), place = share * (count - 1);
    if (values == NULL) {
        sqlite3_result_error_nomem(context);
        return;
    }
    size_t below = place;
    select_nth(memcpy(values, given, count * sizeof *values), count, below);
    double low = values[below], high = INFINITY;
    for (size_t i = below + 1; i < count; i++) {
        high = fmin(high, values[i]);
    }
    sqlite3_result_double(context, place == below || low == high ? low : low + (high - low) * (place - below));
    free(values);
}

// products sums (x - mean x) * (y - mean y). Measuring from the first values keeps it
// exactly 0 for a constant.
static double products(const double *x, const double *y, size_t count, int stride)
{
    double mean_x = 0, mean_y = 0, sum = 0;
    for (size_t i = 0; i < count * stride; i += stride) {
        mean_x += x[i] - x[0], mean_y += y[i] - y[0];
    }
    mean_x /= count, mean_y /= count;
    for (size_t i = 0; i < count * stride; i += stride) {
        sum += (x[i] - x[0] - mean_x) * (y[i] - y[0] - mean_y);
    }
    return sum;
}

static void give(sqlite3_context *context)
{
    const function *f = sqlite3_user_data(context);
    sample *s = sqlite3_aggregate_context(context, 0);
    int stride = width(f);
    size_t count = s == NULL ? 0 : (s->end - s->first) / stride;
    if (count <= (size_t)f->sample) {
        return;
    }
    const double *x = s->values + s->first, *y = x + stride - 1;
    if (f->measure <= QUANTILE) {
        give_quantile(context, x, count, s->share);
        return;
    }
    double result = products(x, y, count, stride);
    result /= f->measure == CORRELATION ? sqrt(products(x, x, count, 2) * products(y, y, count, 2)) : count - f->sample;
    sqlite3_result_double(context, f->measure == DEVIATION ? sqrt(result) : result); // NaN becomes NULL
}

static void finish(sqlite3_context *context)
{
    give(context);
    sample *s = sqlite3_aggregate_context(context, 0);
    free(s == NULL ? NULL : s->values);
}

int define_statistics(sqlite3 *db)
{
    int status = SQLITE_OK;
    for (size_t i = 0; i < sizeof functions / sizeof *functions && status == SQLITE_OK; i++) {
        status = sqlite3_create_window_function(db, functions[i].name, functions[i].arguments,
            SQLITE_UTF8 | SQLITE_DETERMINISTIC, (void *)&functions[i], add, finish, give, take_away, NULL);
    }
    return status;
}
