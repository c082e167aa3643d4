// The BLAS routines of levels 1 and 2 in which real LAPACK and numpy spend their time.
// Their arguments are those of the reference BLAS, which documents them.

#include "matrix.h"

// A loop takes this many vectors on each turn, since a turn costs fuel and checks of bounds.
constexpr int vectors_per_turn = 4;

// Long sums are made of pieces of this length, so that single precision loses few digits.
constexpr int piece_length = 1024;

// How many columns of a matrix are read side by side.
constexpr int column_group = 4;

// dot_columns adds to each total the dot product of x with one column of a.
template <class T, int columns> static void dot_columns(int n, const T *a, int lda, const T *x, double *totals)
{
    constexpr int vectors = columns == 1 ? vectors_per_turn : vectors_per_turn / 2;
    constexpr int stride = vectors * lanes<T>;
    Vector<T> sums[columns][vectors] = {};
    int i = 0;
    for (; i + stride <= n; i += stride) {
        const Vector<T> *factors = vectors_at(x + i);
#pragma unroll
        for (int j = 0; j < columns; j++) {
            const Vector<T> *column = vectors_at(a + j * lda + i);
#pragma unroll
            for (int v = 0; v < vectors; v++) {
                sums[j][v] += column[v] * factors[v];
            }
        }
    }

#pragma unroll
    for (int j = 0; j < columns; j++) {
#pragma unroll
        for (int v = 1; v < vectors; v++) {
            sums[j][0] += sums[j][v];
        }
        double total = 0;
#pragma unroll
        for (int lane = 0; lane < lanes<T>; lane++) {
            total += sums[j][0][lane];
        }
        for (int rest = i; rest < n; rest++) {
            total += a[j * lda + rest] * x[rest];
        }
        totals[j] += total;
    }
}

// add_columns adds to y each column of a, times its factor.
template <class T, int columns> static void add_columns(int n, const T *a, int lda, const T (&factors)[columns], T *y)
{
    constexpr int stride = vectors_per_turn * lanes<T>;
    Vector<T> splats[columns];
#pragma unroll
    for (int j = 0; j < columns; j++) {
        splats[j] = splat(factors[j]);
    }

    int i = 0;
    for (; i + stride <= n; i += stride) {
        Vector<T> *sums = vectors_at(y + i);
        const Vector<T> *terms[columns];
#pragma unroll
        for (int j = 0; j < columns; j++) {
            terms[j] = vectors_at(a + j * lda + i);
        }
#pragma unroll
        for (int v = 0; v < vectors_per_turn; v++) {
            Vector<T> sum = sums[v];
#pragma unroll
            for (int j = 0; j < columns; j++) {
                sum += splats[j] * terms[j][v];
            }
            sums[v] = sum;
        }
    }
    for (; i < n; i++) {
#pragma unroll
        for (int j = 0; j < columns; j++) {
            y[i] += factors[j] * a[j * lda + i];
        }
    }
}

template <class T> static T dot(int n, const T *x, int x_step, const T *y, int y_step)
{
    double total = 0;
    if (x_step == 1 && y_step == 1) {
        for (int i = 0; i < n; i += piece_length) {
            dot_columns<T, 1>(min(piece_length, n - i), x + i, 0, y + i, &total);
        }
        return total;
    }
    for (int i = 0; i < n; i++) {
        total += x[i * x_step] * y[i * y_step];
    }
    return total;
}

template <class T> static void axpy(int n, T alpha, const T *x, int x_step, T *y, int y_step)
{
    if (x_step == 1 && y_step == 1) {
        add_columns<T, 1>(n, x, 0, {alpha}, y);
        return;
    }
    for (int i = 0; i < n; i++) {
        y[i * y_step] += alpha * x[i * x_step];
    }
}

// add_plain adds alpha * a * x to y, where a has no more rows than a piece.
template <class T> static void add_plain(int m, int n, T alpha, Matrix<T> a, const T *x, int x_step, T *y, int y_step)
{
    for (int first = 0; first < n; first += piece_length) {
        const int end = min(first + piece_length, n);
        T sums[piece_length];
        __builtin_memset(sums, 0, m * sizeof(T));
        int column = first;
        for (; column + column_group <= end; column += column_group) {
            T factors[column_group];
#pragma unroll
            for (int j = 0; j < column_group; j++) {
                factors[j] = x[(column + j) * x_step];
            }
            add_columns(m, &a.at(0, column), a.column_step, factors, sums);
        }
        for (; column < end; column++) {
            axpy(m, x[column * x_step], &a.at(0, column), 1, sums, 1);
        }
        axpy(m, alpha, sums, 1, y, y_step);
    }
}

// add_transposed is add_plain for the transpose of a.
template <class T>
static void add_transposed(int m, int n, T alpha, Matrix<T> a, const T *x, int x_step, T *y, int y_step)
{
    T gathered[piece_length];
    if (x_step != 1) {
        for (int i = 0; i < m; i++) {
            gathered[i] = x[i * x_step];
        }
        x = gathered;
    }

    int column = 0;
    for (; column + column_group <= n; column += column_group) {
        double totals[column_group] = {};
        dot_columns<T, column_group>(m, &a.at(0, column), a.column_step, x, totals);
#pragma unroll
        for (int j = 0; j < column_group; j++) {
            y[(column + j) * y_step] += alpha * totals[j];
        }
    }
    for (; column < n; column++) {
        y[column * y_step] += alpha * dot(m, &a.at(0, column), 1, x, 1);
    }
}

template <class T>
static void gemv(const char *name, const char *trans, int m, int n, T alpha, T *a, int lda, T *x, int x_step, T beta,
                 T *y, int y_step)
{
    const bool valid = accept(name, {{1, is_operation(trans)}, {2, m >= 0}, {3, n >= 0}, {6, holds(lda, m)},
                                     {8, x_step != 0}, {11, y_step != 0}});
    if (!valid || m == 0 || n == 0) {
        return;
    }
    const bool is_plain = is(trans, 'N');
    x = first_of(x, is_plain ? n : m, x_step);
    y = first_of(y, is_plain ? m : n, y_step);
    apply_beta(is_plain ? m : n, beta, y, y_step);

    for (int row = 0; row < m && alpha != 0; row += piece_length) {
        const int rows = min(piece_length, m - row);
        const Matrix<T> piece = {a + row, 1, lda};
        if (is_plain) {
            add_plain(rows, n, alpha, piece, x, x_step, y + row * y_step, y_step);
        } else {
            add_transposed(rows, n, alpha, piece, x + row * x_step, x_step, y, y_step);
        }
    }
}

template <class T>
static void symv(const char *name, const char *uplo, int n, T alpha, T *a, int lda, T *x, int x_step, T beta, T *y,
                 int y_step)
{
    const bool valid = accept(name, {{1, is_either(uplo, 'U', 'L')}, {2, n >= 0}, {5, holds(lda, n)}, {7, x_step != 0},
                                     {10, y_step != 0}});
    if (!valid || n == 0) {
        return;
    }
    x = first_of(x, n, x_step);
    y = first_of(y, n, y_step);
    apply_beta(n, beta, y, y_step);

    // What a column has off the diagonal serves as that column, and as that row.
    for (int j = 0; j < n && alpha != 0; j++) {
        const T *column = a + j * lda;
        const int first = is(uplo, 'U') ? 0 : j + 1;
        const int count = is(uplo, 'U') ? j : n - j - 1;
        axpy(count, alpha * x[j * x_step], column + first, 1, y + first * y_step, y_step);
        const T row_sum = dot(count, column + first, 1, x + first * x_step, x_step);
        y[j * y_step] += alpha * (column[j] * x[j * x_step] + row_sum);
    }
}

template <class T>
static void ger(const char *name, int m, int n, T alpha, T *x, int x_step, T *y, int y_step, T *a, int lda)
{
    const bool valid = accept(name, {{1, m >= 0}, {2, n >= 0}, {5, x_step != 0}, {7, y_step != 0}, {9, holds(lda, m)}});
    if (!valid || alpha == 0) {
        return;
    }
    x = first_of(x, m, x_step);
    y = first_of(y, n, y_step);
    for (int j = 0; j < n; j++) {
        axpy(m, alpha * y[j * y_step], x, x_step, a + j * lda, 1);
    }
}

#define ROUTINES(prefix, capital, T)                                                                              \
    extern "C" T prefix##dot_(int *n, T *x, int *incx, T *y, int *incy)                                           \
    {                                                                                                             \
        return dot(*n, first_of(x, *n, *incx), *incx, first_of(y, *n, *incy), *incy);                             \
    }                                                                                                             \
    extern "C" void prefix##axpy_(int *n, T *alpha, T *x, int *incx, T *y, int *incy)                             \
    {                                                                                                             \
        if (*alpha != 0) {                                                                                        \
            axpy(*n, *alpha, first_of(x, *n, *incx), *incx, first_of(y, *n, *incy), *incy);                       \
        }                                                                                                         \
    }                                                                                                             \
    extern "C" void prefix##scal_(int *n, T *alpha, T *x, int *incx)                                              \
    {                                                                                                             \
        if (*incx > 0) {                                                                                          \
            scale(*n, *alpha, x, *incx);                                                                          \
        }                                                                                                         \
    }                                                                                                             \
    extern "C" void prefix##gemv_(char *trans, int *m, int *n, T *alpha, T *a, int *lda, T *x, int *incx,         \
                                  T *beta, T *y, int *incy)                                                       \
    {                                                                                                             \
        gemv(capital "GEMV ", trans, *m, *n, *alpha, a, *lda, x, *incx, *beta, y, *incy);                         \
    }                                                                                                             \
    extern "C" void prefix##symv_(char *uplo, int *n, T *alpha, T *a, int *lda, T *x, int *incx, T *beta, T *y,   \
                                  int *incy)                                                                      \
    {                                                                                                             \
        symv(capital "SYMV ", uplo, *n, *alpha, a, *lda, x, *incx, *beta, y, *incy);                              \
    }                                                                                                             \
    extern "C" void prefix##ger_(int *m, int *n, T *alpha, T *x, int *incx, T *y, int *incy, T *a, int *lda)      \
    {                                                                                                             \
        ger(capital "GER  ", *m, *n, *alpha, x, *incx, y, *incy, a, *lda);                                        \
    }

ROUTINES(s, "S", float)
ROUTINES(d, "D", double)
