// What the C that f2c writes expects to find. It stands in for f2c's own library, whose
// functions could not be inlined, and end the program on a complex division by zero.
#ifndef MAYFLY_F2C_H
#define MAYFLY_F2C_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef int integer;
typedef int logical;
typedef int ftnlen;
typedef char *address;
typedef float real;
typedef double doublereal;
typedef struct { real r, i; } complex;
typedef struct { doublereal r, i; } doublecomplex;
typedef logical (*L_fp)();

#define TRUE_ 1
#define FALSE_ 0

#define abs(x) _Generic((x), int: abs, float: fabsf, double: fabs)(x)
#define sqrt(x) _Generic((x), float: sqrtf, default: sqrt)(x)
#define min(a, b) ((a) <= (b) ? (a) : (b))
#define max(a, b) ((a) >= (b) ? (a) : (b))
#define dabs abs
#define dmin min
#define dmax max

#define d_sign(a, b) copysign(*(a), *(b))
#define r_sign(a, b) copysignf(*(a), *(b))
#define d_lg10(x) log10(*(x))
#define r_lg10(x) log10f(*(x))
#define i_dnnt(x) ((integer)round(*(x)))
#define i_nint i_dnnt
#define pow_dd(x, y) pow(*(x), *(y))
#define d_imag(z) ((z)->i)
#define r_imag d_imag
#define i_len(text, length) (length)

// The next three are from Fortran 90. See fortran77.py.
#define ceiling_(x) ((integer)ceil(*(x)))
#define maxloc_(x, n) _Generic(*(x), float: r_maxloc, double: d_maxloc)(x, *(n))

static inline integer exponent_(const double *x)
{
    int exponent;
    frexp(*x, &exponent);
    return exponent;
}

// DEFINE_POWER defines a function that raises a number to an integer power, by squaring.
#define DEFINE_POWER(name, type)                                        \
    static inline type name(const type *base, const integer *exponent)  \
    {                                                                   \
        type factor = *exponent < 0 ? 1 / *base : *base;                \
        type power = 1;                                                 \
        for (unsigned left = abs(*exponent); left != 0; left /= 2) {    \
            if (left % 2 == 1) {                                        \
                power *= factor;                                        \
            }                                                           \
            factor *= factor;                                           \
        }                                                               \
        return power;                                                   \
    }

DEFINE_POWER(pow_ii, integer)
DEFINE_POWER(pow_ri, float)
DEFINE_POWER(pow_di, double)
DEFINE_POWER(complex_power, double _Complex)

// DEFINE_MAXLOC defines a function that gives the place of the first greatest number, from 1.
#define DEFINE_MAXLOC(name, type)                                       \
    static inline integer name(const type *x, integer n)                \
    {                                                                   \
        integer best = 0;                                               \
        for (integer i = 1; i < n; i++) {                               \
            if (x[i] > x[best] || (isnan(x[best]) && !isnan(x[i]))) {   \
                best = i;                                               \
            }                                                           \
        }                                                               \
        return best + 1;                                                \
    }

DEFINE_MAXLOC(r_maxloc, float)
DEFINE_MAXLOC(d_maxloc, double)

// Complex functions are C's own. Single precision goes through double, where nothing overflows.
#define LOAD(z) __builtin_complex((double)(z)->r, (double)(z)->i)
#define STORE(z, value)                 \
    ({                                  \
        double _Complex stored = value; \
        (z)->r = __real__ stored;       \
        (z)->i = __imag__ stored;       \
    })

#define z_abs(z) hypot((z)->r, (z)->i)
#define c_abs(z) hypotf((z)->r, (z)->i)
#define d_cnjg(result, z) ((result)->r = (z)->r, (result)->i = -(z)->i)
#define z_div(result, a, b) STORE(result, LOAD(a) / LOAD(b))
#define z_sqrt(result, z) STORE(result, __builtin_csqrt(LOAD(z)))
#define z_exp(result, z) STORE(result, __builtin_cexp(LOAD(z)))
#define pow_zi(result, z, n) STORE(result, complex_power(&(double _Complex){LOAD(z)}, n))
#define r_cnjg d_cnjg
#define c_div z_div
#define c_sqrt z_sqrt
#define c_exp z_exp
#define pow_ci pow_zi

// A Fortran string has a fixed length, and is filled up with spaces.
static inline void s_copy(char *to, const char *from, ftnlen room, ftnlen length)
{
    length = min(room, length);
    memmove(to, from, length);
    memset(to + length, ' ', room - length);
}

static inline void s_cat(char *to, char **parts, const integer *lengths, const integer *count, ftnlen room)
{
    for (integer i = 0; i < *count && room > 0; i++) {
        s_copy(to, parts[i], room, lengths[i]);
        to += lengths[i];
        room -= lengths[i];
    }
}

static inline integer s_cmp(const char *a, const char *b, ftnlen a_length, ftnlen b_length)
{
    for (integer i = 0; i < max(a_length, b_length); i++) {
        integer difference = (i < a_length ? a[i] : ' ') - (i < b_length ? b[i] : ' ');
        if (difference != 0) {
            return difference;
        }
    }
    return 0;
}

void xerbla_(const char *name, const integer *argument, ftnlen length);

// build.sh gathers every routine's prototype here.
#include "routines.h"

// Every routine compares its options by calling this, which costs more than the work on a small matrix.
#undef lsame_
#define lsame_(a, b, ...) ((*(a) | 0x20) == (*(b) | 0x20))

#endif
