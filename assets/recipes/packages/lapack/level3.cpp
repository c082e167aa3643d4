// The BLAS routines that work on two matrices or three, in terms of add_product.
// Their arguments are those of the reference BLAS, which documents them.

#include "matrix.h"

// operand returns a matrix as a BLAS option says to take it: as it is, transposed or adjoint.
template <class T> static Matrix<T> operand(const char *operation, T *data, int leading_dimension)
{
    const Matrix<T> matrix = {data, 1, leading_dimension};
    if (is(operation, 'N')) {
        return matrix;
    }
    return is(operation, 'T') ? matrix.transposed() : matrix.adjoint();
}

static Part triangle(const char *uplo)
{
    return is(uplo, 'U') ? Part::upper : Part::lower;
}

template <class T>
static void gemm(const char *name, const char *transa, const char *transb, int m, int n, int k, T alpha, T *a, int lda,
                 T *b, int ldb, T beta, T *c, int ldc)
{
    const bool valid = accept(name, {{1, is_operation(transa)}, {2, is_operation(transb)}, {3, m >= 0}, {4, n >= 0},
                                     {5, k >= 0}, {8, holds(lda, is(transa, 'N') ? m : k)},
                                     {10, holds(ldb, is(transb, 'N') ? k : n)}, {13, holds(ldc, m)}});
    if (!valid) {
        return;
    }
    for (int column = 0; column < n; column++) {
        apply_beta(m, beta, c + column * ldc, 1);
    }
    if (alpha != 0) {
        add_product(m, n, k, alpha, operand(transa, a, lda), operand(transb, b, ldb), {c, 1, ldc});
    }
}

// rank_update is syrk or herk, or with a matrix b, syr2k or her2k.
template <class T, bool hermitian, bool has_b>
static void rank_update(const char *name, const char *uplo, const char *trans, int n, int k, T alpha, T *a, int lda,
                        T *b, int ldb, T beta, T *c, int ldc)
{
    const bool is_known = is_complex<T> ? is_either(trans, 'N', hermitian ? 'C' : 'T') : is_operation(trans);
    const int rows = is(trans, 'N') ? n : k;
    const bool valid = accept(name, {{1, is_either(uplo, 'U', 'L')}, {2, is_known}, {3, n >= 0}, {4, k >= 0},
                                     {7, holds(lda, rows)}, {9, holds(ldb, rows)}, {has_b ? 12 : 10, holds(ldc, n)}});
    const bool adds = alpha != 0 && k != 0;
    if (!valid || (!adds && beta == 1)) {
        return;
    }

    const Part part = triangle(uplo);
    const Matrix<T> result = {c, 1, ldc};
    auto make_diagonal_real = [&] {
        for (int i = 0; hermitian && i < n; i++) {
            result.at(i, i) = __real__ result.at(i, i);
        }
    };
    make_diagonal_real();
    for (int column = 0; column < n; column++) {
        const int first = part == Part::upper ? 0 : column;
        const int end = part == Part::upper ? column + 1 : n;
        apply_beta(end - first, beta, &result.at(first, column), 1);
    }

    auto add = [&](T factor, Matrix<T> left, Matrix<T> right) {
        add_product(n, n, k, factor, left, hermitian ? right.adjoint() : right.transposed(), result, part);
    };
    if (adds) {
        add(alpha, operand(trans, a, lda), operand(trans, b, ldb));
    }
    if (adds && has_b) {
        add(hermitian ? conjugate(alpha) : alpha, operand(trans, b, ldb), operand(trans, a, lda));
    }
    make_diagonal_real();
}

template <class T> struct Triangular {
    Matrix<T> matrix;
    Part part;
    bool has_unit_diagonal;
};

// A triangle of up to this size is done directly, on so many columns of b at a time.
constexpr int small_triangle = 16;
constexpr int strip_columns = 8;

template <class T> using Strip = T[small_triangle][strip_columns];

// apply_to_strip replaces the strip with a times it, or with the solution x of a times x = it.
template <class T, bool solves> [[gnu::noinline]] static void apply_to_strip(int m, Triangular<T> a, Strip<T> &strip)
{
    // A solution needs the other rows once they are done, and a product needs them before.
    const bool downwards = (a.part == Part::lower) == solves;
    for (int done = 0; done < m; done++) {
        const int row = downwards ? done : m - 1 - done;
        const T diagonal = a.has_unit_diagonal ? 1 : a.matrix.value(row, row);
        T sums[strip_columns];
#pragma unroll
        for (int j = 0; j < strip_columns; j++) {
            sums[j] = solves || a.has_unit_diagonal ? strip[row][j] : diagonal * strip[row][j];
        }

        const int first = a.part == Part::lower ? 0 : row + 1;
        const int end = a.part == Part::lower ? row : m;
        for (int other = first; other < end; other++) {
            const T factor = solves ? -a.matrix.value(row, other) : a.matrix.value(row, other);
#pragma unroll
            for (int j = 0; j < strip_columns; j++) {
                sums[j] += factor * strip[other][j];
            }
        }
#pragma unroll
        for (int j = 0; j < strip_columns; j++) {
            strip[row][j] = solves && !a.has_unit_diagonal ? sums[j] / diagonal : sums[j];
        }
    }
}

template <class T, bool solves> static void apply_small_triangle(int m, int n, Triangular<T> a, Matrix<T> b)
{
    for (int column = 0; column < n; column += strip_columns) {
        const int columns = min(strip_columns, n - column);
        Strip<T> strip;
        for (int row = 0; row < m; row++) {
#pragma unroll
            for (int j = 0; j < strip_columns; j++) {
                strip[row][j] = j < columns ? b.at(row, column + j) : 0;
            }
        }
        apply_to_strip<T, solves>(m, a, strip);
        for (int j = 0; j < columns; j++) {
            for (int row = 0; row < m; row++) {
                b.at(row, column + j) = strip[row][j];
            }
        }
    }
}

// apply_triangle halves the triangle into two triangles and a rectangle, which has most of the work.
template <class T, bool solves> static void apply_triangle(int m, int n, Triangular<T> a, Matrix<T> b)
{
    if (m <= small_triangle) {
        apply_small_triangle<T, solves>(m, n, a, b);
        return;
    }

    struct Rows {
        int first, count;
    };
    const int half = (m / 2 + small_triangle - 1) / small_triangle * small_triangle;
    const Rows top = {0, half};
    const Rows bottom = {half, m - half};

    // The rectangle takes one half of b's rows, and adds to the other.
    const Rows source = a.part == Part::lower ? top : bottom;
    const Rows target = a.part == Part::lower ? bottom : top;
    auto apply_to = [&](Rows rows) {
        const Triangular<T> corner = {a.matrix.from(rows.first, rows.first), a.part, a.has_unit_diagonal};
        apply_triangle<T, solves>(rows.count, n, corner, b.from(rows.first, 0));
    };
    apply_to(solves ? source : target);
    add_product<T>(target.count, n, source.count, solves ? -1 : 1, a.matrix.from(target.first, source.first),
                   b.from(source.first, 0), b.from(target.first, 0));
    apply_to(solves ? target : source);
}

// triangular is trsm or trmm.
template <class T, bool solves>
static void triangular(const char *name, const char *side, const char *uplo, const char *trans, const char *diag, int m,
                       int n, T alpha, T *a, int lda, T *b, int ldb)
{
    const bool valid = accept(name, {{1, is_either(side, 'L', 'R')}, {2, is_either(uplo, 'U', 'L')},
                                     {3, is_operation(trans)}, {4, is_either(diag, 'U', 'N')}, {5, m >= 0}, {6, n >= 0},
                                     {9, holds(lda, is(side, 'L') ? m : n)}, {11, holds(ldb, m)}});
    if (!valid) {
        return;
    }
    for (int column = 0; column < n; column++) {
        apply_beta(m, alpha, b + column * ldb, 1);
    }
    if (alpha == 0) {
        return;
    }

    const Matrix<T> matrix = operand(trans, a, lda);
    const Part part = is(trans, 'N') ? triangle(uplo) : transposed(triangle(uplo));
    if (is(side, 'L')) {
        apply_triangle<T, solves>(m, n, {matrix, part, is(diag, 'U')}, {b, 1, ldb});
    } else {
        apply_triangle<T, solves>(n, m, {matrix.transposed(), transposed(part), is(diag, 'U')}, {b, ldb, 1});
    }
}

#define GEMM(symbol, name, T)                                                                                     \
    extern "C" void symbol(char *transa, char *transb, int *m, int *n, int *k, T *alpha, T *a, int *lda, T *b,    \
                           int *ldb, T *beta, T *c, int *ldc)                                                     \
    {                                                                                                             \
        gemm(name, transa, transb, *m, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc);                         \
    }

// Factor is real for a Hermitian matrix, and otherwise T.
#define RANK_K(symbol, name, T, Factor)                                                                           \
    extern "C" void symbol(char *uplo, char *trans, int *n, int *k, Factor *alpha, T *a, int *lda, Factor *beta,  \
                           T *c, int *ldc)                                                                        \
    {                                                                                                             \
        constexpr bool hermitian = sizeof(Factor) != sizeof(T);                                                   \
        rank_update<T, hermitian, false>(name, uplo, trans, *n, *k, *alpha, a, *lda, a, *lda, *beta, c, *ldc);    \
    }

#define RANK_2K(symbol, name, T, Factor)                                                                          \
    extern "C" void symbol(char *uplo, char *trans, int *n, int *k, T *alpha, T *a, int *lda, T *b, int *ldb,     \
                           Factor *beta, T *c, int *ldc)                                                          \
    {                                                                                                             \
        constexpr bool hermitian = sizeof(Factor) != sizeof(T);                                                   \
        rank_update<T, hermitian, true>(name, uplo, trans, *n, *k, *alpha, a, *lda, b, *ldb, *beta, c, *ldc);     \
    }

#define TRIANGULAR(symbol, name, T, solves)                                                                       \
    extern "C" void symbol(char *side, char *uplo, char *trans, char *diag, int *m, int *n, T *alpha, T *a,       \
                           int *lda, T *b, int *ldb)                                                              \
    {                                                                                                             \
        triangular<T, solves>(name, side, uplo, trans, diag, *m, *n, *alpha, a, *lda, b, *ldb);                   \
    }

#define ROUTINES(prefix, capital, T)                     \
    GEMM(prefix##gemm_, capital "GEMM ", T)              \
    RANK_K(prefix##syrk_, capital "SYRK ", T, T)         \
    RANK_2K(prefix##syr2k_, capital "SYR2K", T, T)       \
    TRIANGULAR(prefix##trmm_, capital "TRMM ", T, false) \
    TRIANGULAR(prefix##trsm_, capital "TRSM ", T, true)

ROUTINES(s, "S", float)
ROUTINES(d, "D", double)
ROUTINES(c, "C", Complex)
ROUTINES(z, "Z", DoubleComplex)
RANK_K(cherk_, "CHERK ", Complex, float)
RANK_K(zherk_, "ZHERK ", DoubleComplex, double)
RANK_2K(cher2k_, "CHER2K", Complex, float)
RANK_2K(zher2k_, "ZHER2K", DoubleComplex, double)
