// WebAssembly has no floating-point status register, and wasi-libc no flags. numpy
// also raises them itself, which is how LinAlgError and integer division by zero
// come about, so here they are kept in a variable.
#ifndef MAYFLY_FENV_H
#define MAYFLY_FENV_H

#include_next <fenv.h>

#undef FE_ALL_EXCEPT
#define FE_INVALID 1
#define FE_DIVBYZERO 4
#define FE_OVERFLOW 8
#define FE_UNDERFLOW 16
#define FE_INEXACT 32
#define FE_ALL_EXCEPT 61

extern int mayfly_float_flags;

static inline int mayfly_raise_flags(int flags)
{
    mayfly_float_flags |= flags;
    return 0;
}

static inline int mayfly_clear_flags(int flags)
{
    mayfly_float_flags &= ~flags;
    return 0;
}

#define feraiseexcept(flags) mayfly_raise_flags(flags)
#define feclearexcept(flags) mayfly_clear_flags(flags)
#define fetestexcept(flags) (mayfly_float_flags & (flags))

#endif
