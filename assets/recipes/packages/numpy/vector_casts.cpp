// SIMD loops for the common conversions. Each stops before a number that it might get wrong, or that
// should raise a flag, and numpy's own loop does the rest.

#include "vectors.h"

// A turn converts this many numbers.
constexpr int width = 16;
template <class T> using Turn = Vector<T, width>;

// WebAssembly has no SIMD conversion between int64 and double. But adding this to a whole number
// below the limit leaves that number in the low bits of the sum.
constexpr double magic = 0x1.8p52;
constexpr int64_t magic_bits = 0x4338000000000000;
constexpr int64_t magic_limit = 1ll << 51;

template <class Mask> static bool any_of_turn(const Mask &mask)
{
    const v128_t *parts = (const v128_t *)&mask;
    v128_t all = parts[0];
#pragma unroll
    for (unsigned i = 1; i < sizeof mask / sizeof all; i++) {
        all |= parts[i];
    }
    return any(all);
}

// Each of these converts one turn, unless it returns false.

template <class From, class To> static bool plainly(const Turn<From> &from, Turn<To> &to)
{
    to = __builtin_convertvector(from, Turn<To>);
    return true;
}

template <class To> static bool from_bools(const Turn<int8_t> &from, Turn<To> &to)
{
    const Turn<int32_t> ones = __builtin_convertvector((Turn<uint8_t>)(from != 0) & 1, Turn<int32_t>);
    return plainly<int32_t, To>(ones, to);
}

static bool int64_to_double(const Turn<int64_t> &from, Turn<double> &to)
{
    if (any_of_turn((Turn<uint64_t>)(from + magic_limit) & -(2 * magic_limit))) {
        return false;
    }
    to = (Turn<double>)(from + magic_bits) - magic;
    return true;
}

static bool double_to_int64(const Turn<double> &from, Turn<int64_t> &to)
{
    if (any_of_turn(~(__builtin_elementwise_abs(from) < double(magic_limit)))) {
        return false;
    }
    to = (Turn<int64_t>)(__builtin_elementwise_trunc(from) + magic) - magic_bits;
    return true;
}

static bool double_to_float(const Turn<double> &from, Turn<float> &to)
{
    if (any_of_turn(__builtin_elementwise_abs(from) > double(FLT_MAX))) {
        return false;
    }
    return plainly<double, float>(from, to);
}

template <class From, class To, auto convert> static int cast(const char *from, char *to, int count)
{
    if (overlap(from, count * sizeof(From), to, count * sizeof(To))) {
        return 0;
    }
    int done = 0;
    for (; done + width <= count; done += width) {
        if (!convert(*at<From, width>(from + done * sizeof(From)), *at<To, width>(to + done * sizeof(To)))) {
            break;
        }
    }
    return done;
}

static constexpr int pair(int from_type, int to_type)
{
    return from_type << 8 | to_type;
}

int mayfly_cast(int from_type, int to_type, const char *from, char *to, int count)
{
    switch (pair(from_type, to_type)) {
    case pair(BOOL, INT64):
        return cast<int8_t, int64_t, from_bools<int64_t>>(from, to, count);
    case pair(BOOL, FLOAT64):
        return cast<int8_t, double, from_bools<double>>(from, to, count);
    case pair(INT32, INT64):
        return cast<int32_t, int64_t, plainly<int32_t, int64_t>>(from, to, count);
    case pair(INT32, FLOAT64):
        return cast<int32_t, double, plainly<int32_t, double>>(from, to, count);
    case pair(INT64, INT32):
        return cast<int64_t, int32_t, plainly<int64_t, int32_t>>(from, to, count);
    case pair(INT64, FLOAT64):
        return cast<int64_t, double, int64_to_double>(from, to, count);
    case pair(FLOAT32, FLOAT64):
        return cast<float, double, plainly<float, double>>(from, to, count);
    case pair(FLOAT64, INT64):
        return cast<double, int64_t, double_to_int64>(from, to, count);
    case pair(FLOAT64, FLOAT32):
        return cast<double, float, double_to_float>(from, to, count);
    default:
        return 0;
    }
}
