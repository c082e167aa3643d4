// getrf, which is behind solve, inv and det. LAPACK's own looks up a block size by its name and then
// recurses down to single columns. For a stack of small matrices that takes longer than the work.

#include "matrix.h"

constexpr int small_matrix = 16;

template <class T> using Factorisation = void(int *m, int *n, T *a, int *lda, int *pivots, int *info);

template <class T, Factorisation<T> by_columns, Factorisation<T> by_halves>
static void getrf(const char *name, int *m, int *n, T *a, int *lda, int *pivots, int *info)
{
    const Check checks[] = {{1, *m >= 0}, {2, *n >= 0}, {4, holds(*lda, *m)}};
    *info = -report_failure(name, checks);
    if (*info != 0) {
        return;
    }
    // The complex getf2 divides by a pivot with rscl, which loses digits or gives NaN if one part of
    // the pivot is tiny beside the other. Derivatives by complex steps make such pivots.
    if (!is_complex<T> && min(*m, *n) <= small_matrix) {
        by_columns(m, n, a, lda, pivots, info);
        return;
    }
    by_halves(m, n, a, lda, pivots, info);
}

#define GETRF(prefix, capital, T)                                                                    \
    extern "C" Factorisation<T> prefix##getf2_, prefix##getrf2_;                                     \
    extern "C" void prefix##getrf_(int *m, int *n, T *a, int *lda, int *pivots, int *info)           \
    {                                                                                                \
        getrf<T, prefix##getf2_, prefix##getrf2_>(capital "GETRF", m, n, a, lda, pivots, info);      \
    }

GETRF(s, "S", float)
GETRF(d, "D", double)
GETRF(c, "C", Complex)
GETRF(z, "Z", DoubleComplex)
