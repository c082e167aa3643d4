// The few routines that f2c cannot give us as they are wanted.

#include <ctype.h>
#include <stdio.h>

// xerbla_ reports an invalid argument as OpenBLAS does. LAPACK's own would end the program,
// where its callers expect to go on and find the error in INFO.
void xerbla_(const char *name, const int *argument, int length)
{
    printf(" ** On entry to %-6.*s parameter number %2d had an illegal value\n", length, name, *argument);
    fflush(stdout);
}

void cblas_xerbla(int argument, const char *name, const char *details, ...)
{
    fprintf(stderr, "Parameter %d to routine %s was incorrect\n", argument, name);
}

// lsame_ compares two letters for other libraries. LAPACK itself uses the macro in f2c.h.
int lsame_(const char *a, const char *b)
{
    return *a == *b || toupper(*a) == toupper(*b);
}

// chla_transtype_ returns its letter as a C function would, which is how scipy declares it.
char chla_transtype_(const int *code)
{
    enum { NO_TRANSPOSE = 111, CONJUGATE_TRANSPOSE = 113 };
    if (*code < NO_TRANSPOSE || *code > CONJUGATE_TRANSPOSE) {
        return 'X';
    }
    return "NTC"[*code - NO_TRANSPOSE];
}
