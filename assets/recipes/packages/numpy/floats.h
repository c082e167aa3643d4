// What x86-64 does with floating-point numbers, and WebAssembly does not. numpy's
// patches call these.
#ifndef MAYFLY_FLOATS_H
#define MAYFLY_FLOATS_H

#include <fenv.h>
#include <math.h>
#include <stdint.h>

// A float that does not fit converts to the least integer, where WebAssembly would
// give 0 or the nearest one.
static inline int64_t mayfly_to_int64(double x)
{
    if (x >= -0x1p63 && x < 0x1p63) {
        return (int64_t)x;
    }
    mayfly_float_flags |= FE_INVALID;
    return INT64_MIN;
}

static inline int32_t mayfly_to_int32(double x)
{
    if (x > -0x1p31 - 1 && x < 0x1p31) {
        return (int32_t)x;
    }
    mayfly_float_flags |= FE_INVALID;
    return INT32_MIN;
}

static inline uint64_t mayfly_to_uint64(double x)
{
    const uint64_t top_bit = 1ull << 63;
    if (x >= 0x1p63) {
        return (uint64_t)mayfly_to_int64(x - 0x1p63) ^ top_bit;
    }
    return (uint64_t)mayfly_to_int64(x);
}

static inline float mayfly_to_float(double x)
{
    if (isinf((float)x) && !isinf(x)) {
        mayfly_float_flags |= FE_OVERFLOW;
    }
    return (float)x;
}

// MAYFLY_CONVERT is (type)x for a float or double x.
#define MAYFLY_CONVERT(type, x) ((type)_Generic((type)0, \
    long long: mayfly_to_int64(x),                       \
    unsigned long long: mayfly_to_uint64(x),             \
    unsigned: mayfly_to_int64(x),                        \
    unsigned long: mayfly_to_int64(x),                   \
    float: mayfly_to_float(x),                           \
    double: (x),                                         \
    long double: (x),                                    \
    default: mayfly_to_int32(x)))

// mayfly_infer raises the flags that a processor would have for name(a, b) = result.
// least is the least normal number of the result's type.
void mayfly_infer(const char *name, double a, double b, double result, double least);

#endif
