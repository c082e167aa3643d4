// The aggregates that SQLite lacks. Each keeps its values and makes two passes over
// them, which loses no digits to a large mean. They work as window functions too.

#include "columns.h"

enum measure { MEDIAN, QUANTILE, VARIANCE, DEVIATION, COVARIANCE, CORRELATION };

typedef struct {
    const char *name;
    enum measure measure;
    int arguments;
    int correction; // the divisor is n less this: 1 for a sample, 0 for a population
} function;

static const function functions[] = {
    {.name = "median", .measure = MEDIAN, .arguments = 1},
    {.name = "quantile", .measure = QUANTILE, .arguments = 2},
    {.name = "percentile_cont", .measure = QUANTILE, .arguments = 2},
    {.name = "variance", .measure = VARIANCE, .arguments = 1, .correction = 1},
    {.name = "var_samp", .measure = VARIANCE, .arguments = 1, .correction = 1},
    {.name = "var_pop", .measure = VARIANCE, .arguments = 1},
    {.name = "stddev", .measure = DEVIATION, .arguments = 1, .correction = 1},
    {.name = "stdev", .measure = DEVIATION, .arguments = 1, .correction = 1},
    {.name = "stddev_samp", .measure = DEVIATION, .arguments = 1, .correction = 1},
    {.name = "stddev_pop", .measure = DEVIATION, .arguments = 1},
    {.name = "corr", .measure = CORRELATION, .arguments = 2},
    {.name = "covar_samp", .measure = COVARIANCE, .arguments = 2, .correction = 1},
    {.name = "covar_pop", .measure = COVARIANCE, .arguments = 2},
};

typedef struct {
    double *values; // from first to end; x and y in turn, if there are two
    size_t first;
    size_t end;
    size_t capacity;
    double share; // which quantile is wanted, from 0 to 1
} sample;

// A sample's capacity doubles when it is full, and grows by this much more.
enum { MIN_GROWTH = 16 };

static int values_per_row(const function *f)
{
    return f->measure >= COVARIANCE ? 2 : 1;
}

static void complain(sqlite3_context *context, const char *problem)
{
    const function *f = sqlite3_user_data(context);
    char message[200];
    snprintf(message, sizeof message, "%s() %s", f->name, problem);
    sqlite3_result_error(context, message, -1);
}

// in_sample reports whether a row is part of the sample, which takes only numbers.
static int in_sample(sqlite3_context *context, int count, sqlite3_value **values)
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
    if (s == NULL || !in_sample(context, count, values)) {
        return;
    }
    s->share = f->measure == QUANTILE ? sqlite3_value_double(values[1]) : 0.5;
    if (s->share < 0 || s->share > 1) {
        complain(context, "takes a share from 0 to 1 as its second argument");
        return;
    }
    if (s->end == s->capacity) {
        size_t capacity = 2 * s->capacity + MIN_GROWTH;
        double *grown = realloc(s->values, capacity * sizeof *grown);
        if (grown == NULL) {
            sqlite3_result_error_nomem(context);
            return;
        }
        s->values = grown;
        s->capacity = capacity;
    }
    for (int i = 0; i < values_per_row(f); i++) {
        s->values[s->end] = sqlite3_value_double(values[i]);
        s->end++;
    }
}

// Rows leave a window in the order in which they came.
static void take_away(sqlite3_context *context, int count, sqlite3_value **values)
{
    sample *s = sqlite3_aggregate_context(context, sizeof *s);
    if (s != NULL && in_sample(context, count, values)) {
        s->first += values_per_row(sqlite3_user_data(context));
    }
}

// select_nth moves the values so that none before the nth is greater, and none after it less.
static void select_nth(double *values, long count, long n)
{
    long low = 0;
    long high = count - 1;
    while (low < high) {
        double pivot = values[low + (high - low) / 2];
        long i = low;
        long j = high;
        while (i <= j) {
            while (values[i] < pivot) {
                i++;
            }
            while (values[j] > pivot) {
                j--;
            }
            if (i <= j) {
                double moved = values[i];
                values[i] = values[j];
                values[j] = moved;
                i++;
                j--;
            }
        }
        if (n <= j) {
            high = j;
        } else if (n >= i) {
            low = i;
        } else {
            return; // The nth lies between the two parts, so it is in place.
        }
    }
}

// give_quantile interpolates between neighbours, as pandas does.
static void give_quantile(sqlite3_context *context, const double *given, size_t count, double share)
{
    double *values = malloc(count * sizeof *values);
    if (values == NULL) {
        sqlite3_result_error_nomem(context);
        return;
    }
    memcpy(values, given, count * sizeof *values);

    double place = share * (count - 1);
    size_t below = place;
    select_nth(values, count, below);
    double low = values[below];
    double high = INFINITY;
    for (size_t i = below + 1; i < count; i++) {
        high = fmin(high, values[i]);
    }
    double result = low;
    if (place != below && low != high) {
        result = low + (high - low) * (place - below);
    }
    sqlite3_result_double(context, result);
    free(values);
}

// products sums (x - mean x) * (y - mean y). Measuring from the first values keeps it
// exactly 0 for a constant.
static double products(const double *x, const double *y, size_t count, int stride)
{
    double mean_x = 0;
    double mean_y = 0;
    for (size_t i = 0; i < count * stride; i += stride) {
        mean_x += x[i] - x[0];
        mean_y += y[i] - y[0];
    }
    mean_x /= count;
    mean_y /= count;

    double sum = 0;
    for (size_t i = 0; i < count * stride; i += stride) {
        sum += (x[i] - x[0] - mean_x) * (y[i] - y[0] - mean_y);
    }
    return sum;
}

// give sets the result, which stays NULL if there are too few rows.
static void give(sqlite3_context *context)
{
    const function *f = sqlite3_user_data(context);
    sample *s = sqlite3_aggregate_context(context, 0);
    if (s == NULL) {
        return;
    }
    int stride = values_per_row(f);
    size_t count = (s->end - s->first) / stride;
    if (count <= (size_t)f->correction) {
        return;
    }
    const double *x = s->values + s->first;
    const double *y = x + stride - 1; // With one value to a row, y is x.
    if (f->measure <= QUANTILE) {
        give_quantile(context, x, count, s->share);
        return;
    }
    double result = products(x, y, count, stride);
    if (f->measure == CORRELATION) {
        result /= sqrt(products(x, x, count, stride) * products(y, y, count, stride));
    } else {
        result /= count - f->correction;
    }
    if (f->measure == DEVIATION) {
        result = sqrt(result);
    }
    sqlite3_result_double(context, result); // SQLite turns NaN into NULL.
}

static void finish(sqlite3_context *context)
{
    give(context);
    sample *s = sqlite3_aggregate_context(context, 0);
    if (s != NULL) {
        free(s->values);
    }
}

int define_statistics(sqlite3 *db)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        const function *f = &functions[i];
        int status = sqlite3_create_window_function(
            db, f->name, f->arguments, flags, (void *)f, add, finish, give, take_away, NULL);
        if (status != SQLITE_OK) {
            return status;
        }
    }
    return SQLITE_OK;
}
