// What our own BLAS routines share. T is float, double, or either's complex type.
#ifndef MAYFLY_MATRIX_H
#define MAYFLY_MATRIX_H

using Complex = _Complex float;
using DoubleComplex = _Complex double;

template <class T> using Real = __typeof__(__real__ T() + 0);
template <class T> constexpr bool is_complex = sizeof(T) != sizeof(Real<T>);

// A Vector is what one of WebAssembly's SIMD instructions works on.
template <class T> struct VectorOf {
    typedef Real<T> Type __attribute__((vector_size(16), aligned(4)));
};
template <class T> using Vector = typename VectorOf<T>::Type;
template <class T> constexpr int lanes = 16 / sizeof(T);

// opaque hides from LLVM how a pointer came about. What is near it is then reached by constant
// offsets from one value, for which the meter has wazero check the bounds only once.
template <class T> inline T *opaque(T *pointer)
{
    asm("" : "+r"(pointer));
    return pointer;
}

template <class T> inline Vector<T> *vectors_at(const T *address)
{
    return (Vector<T> *)opaque(address);
}

template <class T> inline Vector<T> splat(T value)
{
    return value - Vector<T>{};
}

template <class T> inline T conjugate(T value)
{
    if constexpr (is_complex<T>) {
        __imag__ value = -__imag__ value;
    }
    return value;
}

inline int min(int a, int b)
{
    return a < b ? a : b;
}

// first_of returns the first element of a vector. With a negative step, that is the last in memory.
template <class T> inline T *first_of(T *x, int n, int step)
{
    return step < 0 ? x - (n - 1) * step : x;
}

// A Matrix is a view of the caller's numbers. With it, one loop serves every BLAS option.
template <class T> struct Matrix {
    T *data;
    int row_step;
    int column_step;
    bool conjugated = false;

    T &at(int row, int column) const { return data[row * row_step + column * column_step]; }
    T value(int row, int column) const { return conjugated ? conjugate(at(row, column)) : at(row, column); }
    Matrix from(int row, int column) const { return {&at(row, column), row_step, column_step, conjugated}; }
    Matrix transposed() const { return {data, column_step, row_step, conjugated}; }
    Matrix adjoint() const { return {data, column_step, row_step, !conjugated}; }
};

// A Part says which elements of a matrix count. A triangle includes the diagonal.
enum class Part { all, upper, lower };

inline bool contains(Part part, int row, int column)
{
    return part == Part::all || (part == Part::upper ? row <= column : row >= column);
}

inline Part transposed(Part part)
{
    if (part == Part::all) {
        return part;
    }
    return part == Part::upper ? Part::lower : Part::upper;
}

// add_product adds alpha * a * b to a part of c, which is m by n. a has k columns.
template <class T>
void add_product(int m, int n, int k, T alpha, Matrix<T> a, Matrix<T> b, Matrix<T> c, Part part = Part::all);

// scale multiplies numbers that are step apart.
template <class T> void scale(int n, T factor, T *x, int step)
{
    int i = 0;
    if constexpr (!is_complex<T>) {
        for (; step == 1 && i + lanes<T> <= n; i += lanes<T>) {
            *vectors_at(x + i) *= factor;
        }
    }
    for (; i < n; i++) {
        x[i * step] *= factor;
    }
}

// apply_beta is scale for a result. If beta is zero, that may hold anything, even NaN.
template <class T> void apply_beta(int n, T beta, T *x, int step)
{
    constexpr int worth_a_call = 32;
    if (beta == 0 && step == 1 && n >= worth_a_call) {
        __builtin_memset(x, 0, n * sizeof(T));
    } else if (beta == 0) {
        for (int i = 0; i < n; i++) {
            x[i * step] = 0;
        }
    } else if (beta != 1) {
        scale(n, beta, x, step);
    }
}

// is reports whether an option is the given capital letter, in either case.
inline bool is(const char *option, char letter)
{
    return (*option & ~0x20) == letter;
}

inline bool is_either(const char *option, char first, char second)
{
    return is(option, first) || is(option, second);
}

inline bool is_operation(const char *option)
{
    return is(option, 'N') || is_either(option, 'T', 'C');
}

inline bool holds(int leading_dimension, int rows)
{
    return leading_dimension >= 1 && leading_dimension >= rows;
}

extern "C" void xerbla_(const char *name, const int *argument, int length);

struct Check {
    int argument; // its place among the routine's, from 1
    bool passes;
};

// report_failure tells xerbla of the first check that fails, and returns its argument. If none does, it returns 0.
template <int count> inline int report_failure(const char *routine, const Check (&checks)[count])
{
#pragma unroll
    for (Check check : checks) {
        if (!check.passes) {
            xerbla_(routine, &check.argument, __builtin_strlen(routine));
            return check.argument;
        }
    }
    return 0;
}

template <int count> inline bool accept(const char *routine, const Check (&checks)[count])
{
    return report_failure(routine, checks) == 0;
}

#endif
