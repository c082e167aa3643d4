// The single-precision BLAS routines that add up a whole vector, and that vectors.cpp does not have.
//
// The reference keeps each sum in a float, so the norm of a million numbers would have three right
// digits. These keep it in a double, in which no square or product of floats can overflow.

#include "matrix.h"

// cgemv works on this many rows at a time.
constexpr int piece_length = 256;

template <class T> static float norm(int n, const T *x, int step)
{
    double total = 0;
    for (int i = 0; i < n; i++) {
        const DoubleComplex value = x[i * step];
        total += __real__ value * __real__ value;
        if constexpr (is_complex<T>) {
            total += __imag__ value * __imag__ value;
        }
    }
    return __builtin_sqrt(total);
}

template <class T> static float absolute_sum(int n, const T *x, int step)
{
    double total = 0;
    for (int i = 0; i < n && step > 0; i++) {
        const DoubleComplex value = x[i * step];
        total += __builtin_fabs(__real__ value) + __builtin_fabs(__imag__ value);
    }
    return total;
}

static DoubleComplex dot(int n, const Complex *x, int x_step, const Complex *y, int y_step, bool conjugated)
{
    DoubleComplex total = 0;
    for (int i = 0; i < n; i++) {
        const DoubleComplex factor = conjugated ? conjugate(x[i * x_step]) : x[i * x_step];
        total += factor * y[i * y_step];
    }
    return total;
}

// add_plain adds alpha * a * x to y.
static void add_plain(int m, int n, Complex alpha, Matrix<Complex> a, const Complex *x, int x_step, Complex *y,
                      int y_step)
{
    for (int first = 0; first < m; first += piece_length) {
        const int rows = min(piece_length, m - first);
        DoubleComplex sums[piece_length];
        __builtin_memset(sums, 0, rows * sizeof(DoubleComplex));
        for (int j = 0; j < n; j++) {
            const DoubleComplex factor = x[j * x_step];
            const Complex *column = &a.at(first, j);
            for (int i = 0; i < rows; i++) {
                sums[i] += factor * column[i];
            }
        }
        for (int i = 0; i < rows; i++) {
            y[(first + i) * y_step] += alpha * sums[i];
        }
    }
}

extern "C" float snrm2_(int *n, float *x, int *incx)
{
    return norm(*n, first_of(x, *n, *incx), *incx);
}

extern "C" float scnrm2_(int *n, Complex *x, int *incx)
{
    return norm(*n, first_of(x, *n, *incx), *incx);
}

extern "C" float sasum_(int *n, float *x, int *incx)
{
    return absolute_sum(*n, x, *incx);
}

extern "C" float scasum_(int *n, Complex *x, int *incx)
{
    return absolute_sum(*n, x, *incx);
}

extern "C" void cdotu_(Complex *result, int *n, Complex *x, int *incx, Complex *y, int *incy)
{
    *result = dot(*n, first_of(x, *n, *incx), *incx, first_of(y, *n, *incy), *incy, false);
}

extern "C" void cdotc_(Complex *result, int *n, Complex *x, int *incx, Complex *y, int *incy)
{
    *result = dot(*n, first_of(x, *n, *incx), *incx, first_of(y, *n, *incy), *incy, true);
}

extern "C" void cgemv_(char *trans, int *m, int *n, Complex *alpha, Complex *a, int *lda, Complex *x, int *incx,
                       Complex *beta, Complex *y, int *incy)
{
    const bool valid = accept("CGEMV ", {{1, is_operation(trans)}, {2, *m >= 0}, {3, *n >= 0}, {6, holds(*lda, *m)},
                                         {8, *incx != 0}, {11, *incy != 0}});
    if (!valid || *m == 0 || *n == 0) {
        return;
    }
    const bool is_plain = is(trans, 'N');
    x = first_of(x, is_plain ? *n : *m, *incx);
    y = first_of(y, is_plain ? *m : *n, *incy);
    apply_beta(is_plain ? *m : *n, *beta, y, *incy);
    if (*alpha == 0) {
        return;
    }

    if (is_plain) {
        add_plain(*m, *n, *alpha, {a, 1, *lda}, x, *incx, y, *incy);
        return;
    }
    for (int j = 0; j < *n; j++) {
        y[j * *incy] += *alpha * dot(*m, a + j * *lda, 1, x, *incx, is(trans, 'C'));
    }
}
