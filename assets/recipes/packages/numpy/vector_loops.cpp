// SIMD loops for the ufuncs that analyses spend their time in. Each gives exactly the results of
// numpy's own loop, and stops where that would raise a floating-point flag.

#include <string.h>

#include "vectors.h"

template <class T> constexpr bool is_float = T(0.5) != 0;

// A Risk says which floating-point flags an operation can raise.
enum class Risk { none, overflow, underflow_too };

// An operation has apply for one vector of each input. A unary one ignores the second.
#define OPERATION(Name, its_risk, result)                               \
    struct Name {                                                       \
        static constexpr Risk risk = Risk::its_risk;                    \
        template <class V> static auto apply(V a, V b) { return result; } \
    }

// select is mask ? a : b.
template <class Mask, class V> static V select(Mask mask, V a, V b)
{
    return (V)wasm_v128_bitselect((v128_t)a, (v128_t)b, (v128_t)mask);
}

OPERATION(Add, overflow, a + b);
OPERATION(Subtract, overflow, a - b);
OPERATION(Multiply, underflow_too, a * b);
OPERATION(Divide, underflow_too, a / b);
OPERATION(Square, underflow_too, a * a);
OPERATION(Reciprocal, underflow_too, 1 / a);
OPERATION(SquareRoot, overflow, __builtin_elementwise_sqrt(a));
OPERATION(Negative, none, -a);
OPERATION(Absolute, none, __builtin_elementwise_abs(a));
OPERATION(Floor, none, __builtin_elementwise_floor(a));
OPERATION(Ceiling, none, __builtin_elementwise_ceil(a));
OPERATION(Round, none, __builtin_elementwise_rint(a));
OPERATION(BitwiseAnd, none, a & b);
OPERATION(BitwiseOr, none, a | b);
OPERATION(BitwiseXor, none, a ^ b);

// As on x86-64, a NaN wins, and of two zeros the second does.
OPERATION(Maximum, none, select((a > b) | (a != a), a, b));
OPERATION(Minimum, none, select((a < b) | (a != a), a, b));

// These are quicker, but lose NaNs.
OPERATION(Greatest, none, a < b ? b : a);
OPERATION(Least, none, b < a ? b : a);

// These give masks. Any byte but zero is a true bool.
OPERATION(Equal, none, a == b);
OPERATION(NotEqual, none, a != b);
OPERATION(Less, none, a < b);
OPERATION(LessOrEqual, none, a <= b);
OPERATION(Greater, none, a > b);
OPERATION(GreaterOrEqual, none, a >= b);
OPERATION(IsNan, none, a != a);
OPERATION(IsFinite, none, a - a == 0);
OPERATION(And, none, (a != 0) & (b != 0));
OPERATION(Or, none, (a | b) != 0);
OPERATION(Xor, none, (a == 0) ^ (b == 0));
OPERATION(Not, none, a == 0);

// combine folds so many vectors into one, in pairs, so that the operations need not wait for each other.
template <class Operation, int count = vectors_per_turn, class V> static V combine(const V *vectors)
{
    if constexpr (count == 1) {
        return vectors[0];
    } else {
        return Operation::apply(combine<Operation, count / 2>(vectors),
                                combine<Operation, count / 2>(vectors + count / 2));
    }
}

template <class T> constexpr T least_normal = sizeof(T) == 4 ? FLT_MIN : DBL_MIN;
template <class T> constexpr T infinity = __builtin_inf();

// looks_ordinary is a quick test that no result of a turn is NaN, infinite or, if that matters, tiny.
template <class T, Risk risk> static bool looks_ordinary(const Vector<T> *results)
{
    const Vector<T> sum = combine<Add>(results);
    auto unusual = sum - sum != 0;
    if constexpr (risk == Risk::underflow_too) {
        Vector<T> sizes[vectors_per_turn];
#pragma unroll
        for (int v = 0; v < vectors_per_turn; v++) {
            sizes[v] = __builtin_elementwise_abs(results[v]);
        }
        unusual |= combine<Least>(sizes) < least_normal<T>;
    }
    return !any(unusual);
}

// might_raise is a closer look at a result. It passes what a NaN or a zero among the operands explains,
// since real data is full of both.
template <class T, Risk risk> static auto might_raise(Vector<T> a, Vector<T> b, Vector<T> result)
{
    const Vector<T> size = __builtin_elementwise_abs(result);
    auto mask = ~(size < infinity<T>) & (a == a) & (b == b);
    if constexpr (risk == Risk::underflow_too) {
        mask |= (size < least_normal<T>) & (a != 0) & (b != 0);
    }
    return mask;
}

enum class Check { none, quick, close };

template <class Operation, class T, Check check, bool unary>
[[gnu::noinline]] static int map_numbers(const char *a, int a_step, const char *b, int b_step, char *out, int turns)
{
    for (int turn = 0; turn < turns; turn++) {
        const Vector<T> *x = at<T>(a);
        const Vector<T> *y = unary ? x : at<T>(b);
        Vector<T> results[vectors_per_turn];
        decltype(*x == *y) doubts = {};
#pragma unroll
        for (int v = 0; v < vectors_per_turn; v++) {
            results[v] = Operation::apply(x[v], y[v]);
            if constexpr (check == Check::close) {
                doubts |= might_raise<T, Operation::risk>(x[v], y[v], results[v]);
            }
        }

        // Nothing is stored until it has passed, since the output may be an input too.
        if constexpr (check == Check::quick) {
            if (!looks_ordinary<T, Operation::risk>(results)) {
                return turn;
            }
        }
        if (check == Check::close && any(doubts)) {
            return turn;
        }
        Vector<T> *to = at<T>(out);
#pragma unroll
        for (int v = 0; v < vectors_per_turn; v++) {
            to[v] = results[v];
        }
        a += a_step;
        b += b_step;
        out += TURN_BYTES;
    }
    return turns;
}

// map_floats checks quickly for as long as that passes, and then closely for a while.
template <class Operation, class T, bool unary>
static int map_floats(const char *a, int a_step, const char *b, int b_step, char *out, int turns)
{
    constexpr int close_turns = 32;
    int done = 0;
    auto resume = [&](vector_map *map, int count) {
        const int taken = map(a + done * a_step, a_step, b + done * b_step, b_step, out + done * TURN_BYTES, count);
        done += taken;
        return taken == count;
    };
    while (!resume(map_numbers<Operation, T, Check::quick, unary>, turns - done)) {
        const int count = turns - done < close_turns ? turns - done : close_turns;
        if (!resume(map_numbers<Operation, T, Check::close, unary>, count)) {
            break;
        }
    }
    return done;
}

// narrow packs so many masks into one whose lanes are as many times narrower.
template <int count> static v128_t narrow(const v128_t *masks)
{
    if constexpr (count == 1) {
        return masks[0];
    } else {
        return wasm_i8x16_narrow_i16x8(narrow<count / 2>(masks), narrow<count / 2>(masks + count / 2));
    }
}

template <class Operation, class T>
static int map_to_bools(const char *a, int a_step, const char *b, int b_step, char *out, int turns)
{
    constexpr int size = sizeof(T);
    for (int turn = 0; turn < turns; turn++) {
        const Vector<T> *x = at<T>(a);
        const Vector<T> *y = at<T>(b);
        v128_t masks[vectors_per_turn];
#pragma unroll
        for (int v = 0; v < vectors_per_turn; v++) {
            masks[v] = (v128_t)Operation::apply(x[v], y[v]);
        }
        Vector<int8_t> *to = at<int8_t>(out);
#pragma unroll
        for (int v = 0; v < vectors_per_turn / size; v++) {
            to[v] = (Vector<int8_t>)narrow<size>(masks + v * size) & 1;
        }
        a += a_step;
        b += b_step;
        out += TURN_BYTES / size;
    }
    return turns;
}

// fold_numbers is for an operation whose order does not matter. It leaves a NaN to numpy's own loop.
template <class Operation, class T> static int fold_numbers(char *total, const char *items, int count)
{
    constexpr int per_turn = TURN_BYTES / sizeof(T);
    Vector<T> folded = {};
    int done = 0;
    for (; done + per_turn <= count; done += per_turn) {
        const Vector<T> *x = at<T>(items + done * sizeof(T));
        const Vector<T> sum = combine<Add>(x);
        if (is_float<T> && any(sum != sum)) {
            break;
        }
        folded = done == 0 ? combine<Operation>(x) : Operation::apply(folded, combine<Operation>(x));
    }

    // The total comes first, so that it stays if it is NaN.
    for (int lane = 0; lane < lanes<T> && done > 0; lane++) {
        *(T *)total = Operation::apply(*(T *)total, folded[lane]);
    }
    return done;
}

// skip_bools passes over those that cannot change the result of any or of all.
template <bool neutral> static int skip_bools(char *, const char *items, int count)
{
    int done = 0;
    for (; done + TURN_BYTES <= count; done += TURN_BYTES) {
        const Vector<uint8_t> *x = at<uint8_t>(items + done);
        if (neutral ? any(combine<Least>(x) == 0) : any(combine<BitwiseOr>(x))) {
            break;
        }
    }
    return done;
}

// pairwise_sum adds in the very order of numpy's own, which decides the last digits. count is at least 8.
template <class T> static T pairwise_sum(const T *items, int count)
{
    constexpr int width = 8;
    constexpr int block = 128;
    if (count > block) {
        const int half = count / 2 / width * width;
        return pairwise_sum(items, half) + pairwise_sum(items + half, count - half);
    }

    Vector<T, width> sums = *at<T, width>(items);
    int i = width;
    for (; i + width <= count; i += width) {
        sums += *at<T, width>(items + i);
    }
    T sum = ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
    for (; i < count; i++) {
        sum += items[i];
    }
    return sum;
}

template <class T> static int sum_floats(char *total, const char *items, int count)
{
    *(T *)total += pairwise_sum((const T *)items, count);
    return count;
}

template <class Operation, class T, bool unary = false> static constexpr vector_map *numbers()
{
    if constexpr (is_float<T> && Operation::risk != Risk::none) {
        return map_floats<Operation, T, unary>;
    } else {
        return map_numbers<Operation, T, Check::none, unary>;
    }
}

static void offer(wrapped *ufunc, const char *name, vector_map *map, vector_fold *fold = nullptr)
{
    if (strcmp(ufunc->name, name) == 0) {
        ufunc->map = map;
        ufunc->fold = fold;
    }
}

static void choose_logic(wrapped *ufunc)
{
    offer(ufunc, "logical_and", map_to_bools<And, int8_t>, skip_bools<true>);
    offer(ufunc, "bitwise_and", map_to_bools<And, int8_t>, skip_bools<true>);
    offer(ufunc, "logical_or", map_to_bools<Or, int8_t>, skip_bools<false>);
    offer(ufunc, "bitwise_or", map_to_bools<Or, int8_t>, skip_bools<false>);
    offer(ufunc, "logical_xor", map_to_bools<Xor, int8_t>);
    offer(ufunc, "bitwise_xor", map_to_bools<Xor, int8_t>);
    offer(ufunc, "logical_not", map_to_bools<Not, int8_t>);
    offer(ufunc, "invert", map_to_bools<Not, int8_t>);
}

template <class T> static void choose_test(wrapped *ufunc)
{
    offer(ufunc, "equal", map_to_bools<Equal, T>);
    offer(ufunc, "not_equal", map_to_bools<NotEqual, T>);
    offer(ufunc, "less", map_to_bools<Less, T>);
    offer(ufunc, "less_equal", map_to_bools<LessOrEqual, T>);
    offer(ufunc, "greater", map_to_bools<Greater, T>);
    offer(ufunc, "greater_equal", map_to_bools<GreaterOrEqual, T>);
    if constexpr (is_float<T>) {
        offer(ufunc, "isnan", map_to_bools<IsNan, T>);
        offer(ufunc, "isfinite", map_to_bools<IsFinite, T>);
    }
}

template <class T> static void choose_arithmetic(wrapped *ufunc)
{
    constexpr bool unary = true;
    offer(ufunc, "add", numbers<Add, T>(), is_float<T> ? sum_floats<T> : fold_numbers<Add, T>);
    offer(ufunc, "subtract", numbers<Subtract, T>());
    offer(ufunc, "maximum", numbers<Maximum, T>(), fold_numbers<Greatest, T>);
    offer(ufunc, "minimum", numbers<Minimum, T>(), fold_numbers<Least, T>);

    // WebAssembly cannot multiply vectors of bytes.
    if constexpr (sizeof(T) > 1) {
        offer(ufunc, "multiply", numbers<Multiply, T>());
        offer(ufunc, "square", numbers<Square, T, unary>());
        offer(ufunc, "negative", numbers<Negative, T, unary>());
        offer(ufunc, "absolute", numbers<Absolute, T, unary>());
    }
    if constexpr (is_float<T>) {
        offer(ufunc, "divide", numbers<Divide, T>());
        offer(ufunc, "reciprocal", numbers<Reciprocal, T, unary>());
        offer(ufunc, "sqrt", numbers<SquareRoot, T, unary>());
        offer(ufunc, "floor", numbers<Floor, T, unary>());
        offer(ufunc, "ceil", numbers<Ceiling, T, unary>());
        offer(ufunc, "rint", numbers<Round, T, unary>());
    } else {
        offer(ufunc, "bitwise_and", numbers<BitwiseAnd, T>());
        offer(ufunc, "bitwise_or", numbers<BitwiseOr, T>());
        offer(ufunc, "bitwise_xor", numbers<BitwiseXor, T>());
    }
    if constexpr (is_float<T> && sizeof(T) == sizeof(double)) {
        offer(ufunc, "exp", mayfly_vector_exp);
        offer(ufunc, "log", mayfly_vector_log);
    }
}

template <class T> static void choose(wrapped *ufunc, bool gives_bools)
{
    ufunc->input_size = sizeof(T);
    ufunc->output_size = gives_bools ? 1 : sizeof(T);
    if (gives_bools) {
        choose_test<T>(ufunc);
    } else {
        choose_arithmetic<T>(ufunc);
    }
}

void mayfly_choose_vectors(wrapped *ufunc, int input_type, int output_type)
{
    const bool gives_bools = output_type == BOOL;
    if (!gives_bools && output_type != input_type) {
        return;
    }
    switch (input_type) {
    case BOOL:
        ufunc->input_size = 1;
        ufunc->output_size = 1;
        return choose_logic(ufunc);
    case INT8:
        return choose<int8_t>(ufunc, gives_bools);
    case UINT8:
        return choose<uint8_t>(ufunc, gives_bools);
    case INT32:
        return choose<int32_t>(ufunc, gives_bools);
    case INT64:
        return choose<int64_t>(ufunc, gives_bools);
    case FLOAT32:
        return choose<float>(ufunc, gives_bools);
    case FLOAT64:
        return choose<double>(ufunc, gives_bools);
    }
}
