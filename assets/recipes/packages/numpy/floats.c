// Works out floating-point flags from operands and results, so that numpy warns of a
// division by zero, or raises under errstate, as it does on a processor with flags.

#include "floats.h"
#include "wrapped.h"

#include <float.h>
#include <stdbool.h>
#include <string.h>

int mayfly_float_flags;

// listed reports whether the name is a word of the list, which has a space at each end.
static bool listed(const char *name, const char *list)
{
    size_t size = strlen(name);
    if (size == 0) {
        return false;
    }
    for (const char *at = strstr(list, name); at != NULL; at = strstr(at + 1, name)) {
        if (at[-1] == ' ' && at[size] == ' ') {
            return true;
        }
    }
    return false;
}

// only_chooses is true of the ufuncs that compute nothing, and so raise nothing.
static bool only_chooses(const char *name)
{
    return listed(name, " maximum minimum fmax fmin absolute fabs negative positive sign copysign"
                        " floor ceil trunc rint conjugate heaviside spacing _ones_like ");
}

static bool can_underflow(const char *name)
{
    return listed(name, " multiply divide square reciprocal power float_power exp exp2 ");
}

void mayfly_choose_flags(struct wrapped *ufunc)
{
    ufunc->raises_flags = !only_chooses(ufunc->name);
    ufunc->can_underflow = can_underflow(ufunc->name);
}

// implied returns the flag that name(a, b) = result would have raised, or 0.
static int implied(const char *name, bool underflows, double a, double b, double result, double least)
{
    if (isnan(result)) {
        bool was_given_nan = isnan(a) || isnan(b);
        return was_given_nan ? 0 : FE_INVALID;
    }
    if (!isfinite(a) || !isfinite(b)) {
        return 0;
    }
    if (isinf(result)) {
        bool is_pole = a == 0 || b == 0 || listed(name, " log1p arctanh ");
        return is_pole ? FE_DIVBYZERO : FE_OVERFLOW;
    }
    if (underflows && fabs(result) < least && a != 0 && b != 0) {
        return FE_UNDERFLOW;
    }
    return 0;
}

void mayfly_infer(const char *name, double a, double b, double result, double least)
{
    if (!isfinite(result) || fabs(result) < least) {
        mayfly_float_flags |= implied(name, can_underflow(name), a, b, result, least);
    }
}

static inline double load(const char *address, int size)
{
    return size == sizeof(double) ? *(const double *)address : *(const float *)address;
}

// examine raises the flags that a block of results implies. Their operands must be intact.
static void examine(const struct wrapped *ufunc, char **args, int count, const int *strides)
{
    const int inputs = ufunc->inputs;
    const int size = ufunc->input_size;
    const double least = size == sizeof(double) ? DBL_MIN : FLT_MIN;
    const bool underflows = ufunc->can_underflow;
    const double least_ordinary = underflows ? least : 0;
    const char *out = args[inputs];
    for (int i = 0; i < count; i++) {
        double result = load(out, size);
        bool is_ordinary = fabs(result) >= least_ordinary && fabs(result) <= DBL_MAX;
        if (!is_ordinary) {
            double a = load(args[0] + i * strides[0], size);
            double b = inputs == 2 ? load(args[1] + i * strides[1], size) : a;
            mayfly_float_flags |= implied(ufunc->name, underflows, a, b, result, least);
        }
        out += strides[inputs];
    }
}

// The loop must see all of the input at once, since the order of a pairwise sum depends on the count.
void mayfly_reduce_with_flags(const struct wrapped *ufunc, char **args, long long count, const long long *strides)
{
    const char *name = ufunc->name;
    const int size = ufunc->input_size;
    const char *total = args[0];
    const char *items = args[1];
    double before = load(total, size);
    mayfly_reduce(ufunc, args, count, strides);
    double result = load(total, size);
    if (isfinite(result)) {
        return;
    }

    // One item stands for them all: a NaN, or else an infinity, or else a zero.
    double worst = 1;
    for (int i = 0; i < count && !isnan(worst); i++) {
        double item = load(items + i * (int)strides[1], size);
        if (!isfinite(item) || (item == 0 && isfinite(worst))) {
            worst = item;
        }
    }

    // A zero explains an infinite result only as a divisor. Any other counts as an ordinary number.
    bool divides = listed(name, " divide floor_divide ");
    double a = before == 0 ? 1 : before;
    double b = worst == 0 && !divides ? 1 : worst;
    mayfly_float_flags |= implied(name, false, a, b, result, 0);
}

// copy_operands packs floats of the given size into a buffer.
static inline void copy_operands(double *buffer, const char *operands, int stride, int size, long long count)
{
    for (int i = 0; i < count; i++) {
        const char *operand = operands + i * stride;
        if (size == sizeof(double)) {
            buffer[i] = *(const double *)operand;
        } else {
            ((float *)buffer)[i] = *(const float *)operand;
        }
    }
}

void mayfly_run_with_flags(const struct wrapped *ufunc, char **args, long long count, const long long *strides)
{
    enum { BLOCK = 1024 };
    const int inputs = ufunc->inputs;
    const int size = ufunc->input_size;

    // The loop runs block by block, so that an operand that the result replaces can be kept.
    for (int done = 0; done < count; done += BLOCK) {
        const long long block = count - done < BLOCK ? count - done : BLOCK;
        double kept[BLOCK];
        char *given[MAX_ARGS]; // what the loop works on
        char *seen[MAX_ARGS];  // what examine reads afterwards
        int steps[MAX_ARGS];   // the strides of seen
        for (int k = 0; k <= inputs; k++) {
            steps[k] = (int)strides[k];
            given[k] = args[k] + done * steps[k];
            seen[k] = given[k];
        }
        for (int k = 0; k < inputs; k++) {
            bool is_overwritten = args[k] == args[inputs] && strides[k] == strides[inputs];
            if (is_overwritten) {
                copy_operands(kept, given[k], steps[k], size, block);
                seen[k] = (char *)kept;
                steps[k] = size;
            }
        }
        ufunc->loop(given, &block, strides, ufunc->data);
        examine(ufunc, seen, (int)block, steps);
    }
}
