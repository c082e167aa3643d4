// Works out floating-point flags from operands and results, so that numpy warns of a
// division by zero, or raises under errstate, as it does on a processor with flags.

#include "floats.h"

#include <float.h>
#include <stdbool.h>
#include <string.h>

int mayfly_float_flags;

// listed reports whether the name is a word of the list, which has a space at each end.
static bool listed(const char *name, const char *list)
{
    size_t size = strlen(name);
    for (const char *at = list; size > 0 && (at = strstr(at, name)) != NULL; at++) {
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

static int implied(const char *name, bool underflows, double a, double b, double result, double least)
{
    if (isnan(result)) {
        return isnan(a) || isnan(b) ? 0 : FE_INVALID;
    } else if (!isfinite(a) || !isfinite(b)) {
        return 0;
    } else if (isinf(result)) {
        return a == 0 || b == 0 || listed(name, " log1p arctanh ") ? FE_DIVBYZERO : FE_OVERFLOW;
    }
    return underflows && fabs(result) < least && a != 0 && b != 0 ? FE_UNDERFLOW : 0;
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

// examine looks at results whose operands are still there.
static void examine(const char *name, int inputs, int size, char **args, int count, const int *strides)
{
    const double least = size == sizeof(double) ? DBL_MIN : FLT_MIN;
    const bool underflows = can_underflow(name);
    const double floor = underflows ? least : 0;
    const char *out = args[inputs];
    for (int i = 0; i < count; i++, out += strides[inputs]) {
        double result = load(out, size);
        if (!(fabs(result) >= floor && fabs(result) <= DBL_MAX)) {
            double a = load(args[0] + i * strides[0], size);
            double b = inputs == 2 ? load(args[1] + i * strides[1], size) : a;
            mayfly_float_flags |= implied(name, underflows, a, b, result, least);
        }
    }
}

// reduce runs a loop that folds its second input into one number. It must see all of
// the input at once, since the order of a pairwise sum depends on the count.
static void reduce(const char *name, int size, mayfly_loop *loop, char **args, long long count,
                   const long long *strides, void *data)
{
    const char *total = args[0], *items = args[1];
    double before = load(total, size), worst = 1;
    loop(args, &count, strides, data);
    double result = load(total, size);
    if (isfinite(result)) {
        return;
    }
    for (int i = 0; i < count && !isnan(worst); i++) {
        double item = load(items + i * (int)strides[1], size);
        if (!isfinite(item) || (item == 0 && isfinite(worst))) {
            worst = item;
        }
    }
    bool divides = listed(name, " divide floor_divide ");
    mayfly_float_flags |= implied(name, false, before == 0 ? 1 : before, worst == 0 && !divides ? 1 : worst, result, 0);
}

void mayfly_run_loop(const char *name, int inputs, int size, mayfly_loop *loop, char **args,
                     long long count, const long long *strides, void *data)
{
    enum { BLOCK = 1024 };
    if (only_chooses(name)) {
        loop(args, &count, strides, data);
        return;
    } else if (inputs == 2 && args[0] == args[2] && strides[0] == 0 && strides[2] == 0) {
        reduce(name, size, loop, args, count, strides, data);
        return;
    }
    // Block by block, so that an operand that the result replaces can be kept.
    for (int done = 0; done < count; done += BLOCK) {
        const long long block = count - done < BLOCK ? count - done : BLOCK;
        double kept[BLOCK];
        char *given[3], *seen[3];
        int steps[3];
        for (int k = 0; k <= inputs; k++) {
            steps[k] = (int)strides[k];
            seen[k] = given[k] = args[k] + done * steps[k];
        }
        for (int k = 0; k < inputs; k++) {
            if (args[k] == args[inputs] && strides[k] == strides[inputs]) {
                for (int i = 0; i < block; i++) {
                    const char *operand = given[k] + i * steps[k];
                    if (size == sizeof(double)) {
                        kept[i] = *(const double *)operand;
                    } else {
                        ((float *)kept)[i] = *(const float *)operand;
                    }
                }
                seen[k] = (char *)kept;
                steps[k] = size;
            }
        }
        loop(given, &block, strides, data);
        examine(name, inputs, size, seen, (int)block, steps);
    }
}
