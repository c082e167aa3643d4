// exp and log of two doubles at a time. They take the C library's steps with its own tables, so that
// a number has the same result, to the bit, wherever in an array it is.

#include <math.h>

#include "vectors.h"

using Doubles = Vector<double>;
using Bits = Vector<uint64_t>;

constexpr int table_bits = 7;
constexpr int table_size = 1 << table_bits;
constexpr int fraction_bits = 52;

// These are musl's, from its exp_data.h and log_data.h.
extern "C" const struct ExpData {
    double steps_per_unit, shift, minus_step_high, minus_step_low;
    double polynomial[4];
    double for_exp2[6];
    uint64_t table[table_size][2];
} __exp_data;

extern "C" const struct LogData {
    double ln2_high, ln2_low;
    double polynomial[5];
    double near_one[11];
    double inverse_and_log[table_size][2];
    double centre[table_size][2];
} __log_data;

// A Row has a table's two columns, for the index in each lane.
struct Row {
    Bits first, second;
};

static Row look_up(const void *table, Bits index)
{
    const auto offset = (Vector<uint32_t>)index % table_size * sizeof(Bits);
    const Bits a = *(const Bits *)((const char *)table + offset[0]);
    const Bits b = *(const Bits *)((const char *)table + offset[2]);
    return {{a[0], b[0]}, {a[1], b[1]}};
}

struct Exp {
    static auto is_unusual(Doubles x) { return __builtin_elementwise_abs(x) >= 512; }

    static Doubles apply(Doubles x, const ExpData &data)
    {
        const Doubles shifted = x * data.steps_per_unit + data.shift;
        const Doubles steps = shifted - data.shift;
        const Doubles r = x + steps * data.minus_step_high + steps * data.minus_step_low;
        const Row row = look_up(data.table, (Bits)shifted);
        const Doubles scale = (Doubles)(row.second + ((Bits)shifted << (fraction_bits - table_bits)));

        const double *c = data.polynomial;
        const Doubles r2 = r * r;
        const Doubles excess = (Doubles)row.first + r + r2 * (c[0] + r * c[1]) + r2 * r2 * (c[2] + r * c[3]);
        return scale + scale * excess;
    }
};

struct Log {
    static auto is_unusual(Doubles x) { return (x < DBL_MIN) | (x > DBL_MAX); }

    static Doubles apply(Doubles x, const LogData &data)
    {
        // Near 1 the C library takes other steps, which raise no flag. Nor does a NaN.
        if (any(~((x < 1 - 0x1p-4) | (x >= 1 + 0x1.09p-4)))) {
            return Doubles{log(x[0]), log(x[1])};
        }

        const Bits reduced = (Bits)x - 0x3fe6000000000000;
        const Bits index = reduced >> (fraction_bits - table_bits);
        const Doubles z = (Doubles)((Bits)x - (reduced >> fraction_bits << fraction_bits));
        const Vector<int32_t> exponents = (Vector<int32_t>)reduced >> (fraction_bits - 32);
        const Doubles k = __builtin_convertvector(__builtin_shufflevector(exponents, exponents, 1, 3), Doubles);

        const Row row = look_up(data.inverse_and_log, index);
        const Row centre = look_up(data.centre, index);
        const Doubles r = (z - (Doubles)centre.first - (Doubles)centre.second) * (Doubles)row.first;
        const Doubles w = k * data.ln2_high + (Doubles)row.second;
        const Doubles high = w + r;
        const Doubles low = w - high + r + k * data.ln2_low;

        const double *a = data.polynomial;
        const Doubles r2 = r * r;
        return low + r2 * a[0] + r * r2 * (a[1] + r * a[2] + r2 * (a[3] + r * a[4])) + high;
    }
};

template <class Function, class Data> static int map(const Data &data, const char *in, int step, char *out, int turns)
{
    for (int turn = 0; turn < turns; turn++) {
        const Doubles *x = at<double>(in + turn * step);
        decltype(*x == *x) unusual = {};
#pragma unroll
        for (int v = 0; v < vectors_per_turn; v++) {
            unusual |= Function::is_unusual(x[v]);
        }
        if (any(unusual)) {
            return turn;
        }

        // A store between the vectors would have the constants loaded again for each.
        Doubles results[vectors_per_turn];
#pragma unroll
        for (int v = 0; v < vectors_per_turn; v++) {
            results[v] = Function::apply(x[v], data);
        }
        Doubles *to = at<double>(out + turn * TURN_BYTES);
#pragma unroll
        for (int v = 0; v < vectors_per_turn; v++) {
            to[v] = results[v];
        }
    }
    return turns;
}

int mayfly_vector_exp(const char *a, int a_step, const char *, int, char *out, int turns)
{
    return map<Exp>(__exp_data, a, a_step, out, turns);
}

int mayfly_vector_log(const char *a, int a_step, const char *, int, char *out, int turns)
{
    return map<Log>(__log_data, a, a_step, out, turns);
}
