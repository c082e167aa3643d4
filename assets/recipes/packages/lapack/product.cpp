// The matrix product, on which all of our level 3 BLAS stands.
//
// As in other fast BLAS, the operands are copied into the order in which the inner loop reads
// them, and that loop keeps a tile of the result in registers. A complex product uses the same
// loop: (a)(x + iy) is a times x, plus ia times y, and x and y are real.

#include "matrix.h"

// A tile's sums, a column of a and an element of b must fit x86-64's 16 vector registers.
constexpr int tile_vectors = 2;
constexpr int tile_columns = 4;
template <class T> constexpr int tile_rows = tile_vectors * lanes<T>;

// With these, a panel of b fits the processor's first cache, and a block of a its second.
constexpr int max_steps = 256;
constexpr int tiles_per_block = 48;

// The inner loop takes this many steps on each turn, since a turn costs fuel and checks of bounds.
constexpr int steps_per_turn = 8;

// How many steps of the inner loop one element of the depth takes.
template <class T> constexpr int steps_per_element = is_complex<T> ? 2 : 1;

// The guest has one thread, so all calls can share these.
alignas(64) static char packed_block[tiles_per_block * tile_vectors * max_steps * 16];
alignas(64) static char packed_panel[tile_columns * max_steps * 16];

template <class V> using Tile = V[tile_columns][tile_vectors];

template <class V> [[gnu::always_inline]] static inline void take_step(const V *a, const V *b, Tile<V> &sums)
{
    V column_of_a[tile_vectors];
#pragma unroll
    for (int v = 0; v < tile_vectors; v++) {
        column_of_a[v] = a[v];
    }
#pragma unroll
    for (int column = 0; column < tile_columns; column++) {
        const V element_of_b = b[column];
#pragma unroll
        for (int v = 0; v < tile_vectors; v++) {
            sums[column][v] += column_of_a[v] * element_of_b;
        }
    }
}

// multiply_tile is the inner loop. It stays a function of its own so as to have every register.
template <class V> [[gnu::noinline]] static void multiply_tile(int steps, const V *a, const V *b, Tile<V> &result)
{
    Tile<V> sums = {};
    for (;; steps -= steps_per_turn) {
#pragma unroll
        for (int step = 0; step < steps_per_turn; step++) {
            take_step(a + step * tile_vectors, b + step * tile_columns, sums);

            // Without a branch between the steps LLVM mixes them, and wazero runs out of registers.
            if (steps == step + 1) {
                __builtin_memcpy(result, sums, sizeof sums);
                return;
            }
        }
        a = opaque(a + steps_per_turn * tile_vectors);
        b = opaque(b + steps_per_turn * tile_columns);
    }
}

// pack_rows copies the rows of a that one tile needs. Those past the matrix's edge are zero.
template <class T> static void pack_rows(int rows, int depth, Matrix<T> a, T *packed)
{
    constexpr int size = tile_rows<T>;
    if (!is_complex<T> && rows == size && a.row_step == 1) {
        for (int l = 0; l < depth; l++) {
            const Vector<T> *from = vectors_at(&a.at(0, l));
            Vector<T> *to = vectors_at(packed + l * size);
#pragma unroll
            for (int v = 0; v < tile_vectors; v++) {
                to[v] = from[v];
            }
        }
        return;
    }

    if (rows < size) {
        __builtin_memset(packed, 0, depth * steps_per_element<T> * size * sizeof(T));
    }
    for (int row = 0; row < rows; row++) {
        T *to = packed + row;
#pragma unroll 4
        for (int l = 0; l < depth; l++) {
            T value = a.value(row, l);
            to[0] = value;
            if constexpr (is_complex<T>) {
                to[size] = T{-__imag__ value, __real__ value};
            }
            to += steps_per_element<T> * size;
        }
    }
}

// pack_columns copies the columns of b that one tile needs, with each number in every lane.
template <class T> static void pack_columns(int columns, int depth, Matrix<T> b, Vector<T> *packed)
{
    if (columns < tile_columns) {
        __builtin_memset(packed, 0, depth * steps_per_element<T> * tile_columns * sizeof *packed);
    }
    for (int column = 0; column < columns; column++) {
        Vector<T> *to = packed + column;
#pragma unroll 4
        for (int l = 0; l < depth; l++) {
            T value = b.value(l, column);
            to[0] = splat(__real__ value);
            if constexpr (is_complex<T>) {
                to[tile_columns] = splat(__imag__ value);
            }
            to += steps_per_element<T> * tile_columns;
        }
    }
}

// A Place is a rectangle in the result.
struct Place {
    int row, column;
    int rows, columns;

    bool corner_is_in(Part part, bool top_right) const
    {
        if (top_right) {
            return contains(part, row, column + columns - 1);
        }
        return contains(part, row + rows - 1, column);
    }
    bool touches(Part part) const { return corner_is_in(part, true) || corner_is_in(part, false); }
    bool is_within(Part part) const { return corner_is_in(part, true) && corner_is_in(part, false); }
};

template <class T> static void add_tile(Tile<Vector<T>> &tile, T alpha, Matrix<T> c, Place place, Part part)
{
    if constexpr (!is_complex<T>) {
        if (place.rows == tile_rows<T> && place.is_within(part)) {
            for (int column = 0; column < place.columns; column++) {
                Vector<T> *to = vectors_at(&c.at(place.row, place.column + column));
#pragma unroll
                for (int v = 0; v < tile_vectors; v++) {
                    to[v] += alpha * tile[column][v];
                }
            }
            return;
        }
    }

    for (int column = 0; column < place.columns; column++) {
        const T *sums = (const T *)tile[column];
        for (int row = 0; row < place.rows; row++) {
            if (contains(part, place.row + row, place.column + column)) {
                // A complex 1 would turn an infinite sum into NaN.
                c.at(place.row + row, place.column + column) += alpha == 1 ? sums[row] : alpha * sums[row];
            }
        }
    }
}

// add_block does the rows of c from first to end, with so little depth that a fits packed_block.
template <class T>
static void add_block(int first, int end, int n, int depth, T alpha, Matrix<T> a, Matrix<T> b, Matrix<T> c, Part part)
{
    const int steps = depth * steps_per_element<T>;
    T *const block = (T *)packed_block;
    Vector<T> *const panel = (Vector<T> *)packed_panel;
    for (int row = first; row < end; row += tile_rows<T>) {
        pack_rows(min(tile_rows<T>, end - row), depth, a.from(row, 0), block + (row - first) * steps);
    }

    for (int column = 0; column < n; column += tile_columns) {
        const int columns = min(tile_columns, n - column);
        if (!Place{first, column, end - first, columns}.touches(part)) {
            continue;
        }
        pack_columns(columns, depth, b.from(0, column), panel);
        for (int row = first; row < end; row += tile_rows<T>) {
            const Place place = {row, column, min(tile_rows<T>, end - row), columns};
            if (place.touches(part)) {
                Tile<Vector<T>> tile;
                multiply_tile(steps, vectors_at(block + (row - first) * steps), panel, tile);
                add_tile(tile, alpha, c, place, part);
            }
        }
    }
}

template <class T> void add_product(int m, int n, int k, T alpha, Matrix<T> a, Matrix<T> b, Matrix<T> c, Part part)
{
    // A tile is stored by the column. One of c's two steps is always 1.
    if (c.row_step != 1) {
        add_product(n, m, k, alpha, b.transposed(), a.transposed(), c.transposed(), transposed(part));
        return;
    }

    constexpr int max_depth = max_steps / steps_per_element<T>;
    constexpr int max_rows = tiles_per_block * tile_rows<T>;
    for (int l = 0; l < k; l += max_depth) {
        const int depth = min(max_depth, k - l);
        for (int row = 0; row < m; row += max_rows) {
            add_block(row, min(row + max_rows, m), n, depth, alpha, a.from(0, l), b.from(l, 0), c, part);
        }
    }
}

#define INSTANTIATE(T) template void add_product(int, int, int, T, Matrix<T>, Matrix<T>, Matrix<T>, Part)
INSTANTIATE(float);
INSTANTIATE(double);
INSTANTIATE(Complex);
INSTANTIATE(DoubleComplex);
