// Stands in for the loops of numpy's ufuncs. A vector loop takes as much of a contiguous array as it
// can, and numpy's own loop takes the rest, so that remains the judge of every unusual case.

#include "wrapped.h"

#include <stdlib.h>

// Where a vector loop has stopped, numpy's own does this many elements before it is tried again.
enum { SCALAR_STRETCH = 256 };

static void run_scalar(const struct wrapped *ufunc, char **args, long long count, const long long *strides)
{
    if (ufunc->raises_flags) {
        mayfly_run_with_flags(ufunc, args, count, strides);
        return;
    }
    ufunc->loop(args, &count, strides, ufunc->data);
}

// suits_vectors is true if the output is contiguous, and each input is contiguous or a single number.
// No input may depend on an earlier result, as it does in ufunc.accumulate.
static bool suits_vectors(const struct wrapped *ufunc, char **args, int count, const long long *strides)
{
    const char *out = args[ufunc->inputs];
    if (strides[ufunc->inputs] != ufunc->output_size) {
        return false;
    }
    for (int k = 0; k < ufunc->inputs; k++) {
        if (strides[k] != ufunc->input_size && strides[k] != 0) {
            return false;
        }
        const int extent = strides[k] == 0 ? ufunc->input_size : count * ufunc->input_size;
        const bool is_in_place = args[k] == out && strides[k] == ufunc->output_size;
        if (!is_in_place && overlap(args[k], extent, out, count * ufunc->output_size)) {
            return false;
        }
    }
    return true;
}

// repeat fills a turn with copies of one number.
static void repeat(unsigned long long *turn, const char *number, int size)
{
    unsigned long long pattern = *(const unsigned char *)number * 0x0101010101010101u;
    if (size == 4) {
        pattern = *(const unsigned *)number * 0x0000000100000001ull;
    } else if (size == 8) {
        pattern = *(const unsigned long long *)number;
    }
    for (int i = 0; i < TURN_BYTES / sizeof pattern; i++) {
        turn[i] = pattern;
    }
}

static void run_vectors(const struct wrapped *ufunc, char **args, int count, const long long *strides)
{
    const int per_turn = TURN_BYTES / ufunc->input_size;
    const int last = ufunc->inputs - 1; // With one input, that is both a and b.
    unsigned long long repeated[2][TURN_BYTES / sizeof(long long)];
    int steps[2];
    for (int k = 0; k <= last; k++) {
        steps[k] = (int)strides[k] * per_turn;
        if (steps[k] == 0) {
            repeat(repeated[k], args[k], ufunc->input_size);
        }
    }

    for (int done = 0; done < count;) {
        const char *a = steps[0] == 0 ? (char *)repeated[0] : args[0] + done * ufunc->input_size;
        const char *b = steps[last] == 0 ? (char *)repeated[last] : args[last] + done * ufunc->input_size;
        char *out = args[ufunc->inputs] + done * ufunc->output_size;
        done += per_turn * ufunc->map(a, steps[0], b, steps[last], out, (count - done) / per_turn);

        const int stretch = count - done < SCALAR_STRETCH ? count - done : SCALAR_STRETCH;
        if (stretch == 0) {
            return;
        }
        char *rest[MAX_ARGS];
        for (int k = 0; k <= ufunc->inputs; k++) {
            rest[k] = args[k] + done * (int)strides[k];
        }
        run_scalar(ufunc, rest, stretch, strides);
        done += stretch;
    }
}

// fills_a_turn is true if a vector loop has something to do. A count that large is of an array with
// a stride of zero, which can be longer than memory.
static bool fills_a_turn(const struct wrapped *ufunc, long long count)
{
    return count * ufunc->input_size >= TURN_BYTES && count * ufunc->input_size <= __INT_MAX__;
}

void mayfly_reduce(const struct wrapped *ufunc, char **args, long long count, const long long *strides)
{
    char *rest[MAX_ARGS] = {args[0], args[1], args[2]};
    if (ufunc->fold != NULL && strides[1] == ufunc->input_size && fills_a_turn(ufunc, count)) {
        const int done = ufunc->fold(args[0], args[1], (int)count);
        rest[1] += done * ufunc->input_size;
        count -= done;
    }
    if (count > 0) {
        ufunc->loop(rest, &count, strides, ufunc->data);
    }
}

static void run(char **args, const long long *count, const long long *strides, void *data)
{
    const struct wrapped *ufunc = data;
    const bool is_reduction = ufunc->inputs == 2 && args[0] == args[2] && strides[0] == 0 && strides[2] == 0;
    if (is_reduction && ufunc->raises_flags) {
        mayfly_reduce_with_flags(ufunc, args, *count, strides);
    } else if (is_reduction) {
        mayfly_reduce(ufunc, args, *count, strides);
    } else if (ufunc->map != NULL && fills_a_turn(ufunc, *count) && suits_vectors(ufunc, args, (int)*count, strides)) {
        run_vectors(ufunc, args, (int)*count, strides);
    } else {
        run_scalar(ufunc, args, *count, strides);
    }
}

void mayfly_wrap_loop(const char *name, int inputs, const char *types, mayfly_loop **loop, void **data)
{
    const int type = types[0];
    if (*loop == NULL || *loop == run || types[inputs - 1] != type) {
        return;
    }

    struct wrapped ufunc = {.name = name, .inputs = inputs, .loop = *loop, .data = *data};
    mayfly_choose_vectors(&ufunc, type, types[inputs]);
    if ((type == FLOAT32 || type == FLOAT64) && types[inputs] == type) {
        mayfly_choose_flags(&ufunc);
    }
    if (ufunc.map == NULL && !ufunc.raises_flags) {
        return;
    }

    // This happens once, as numpy starts. It must not go on without its flags.
    struct wrapped *kept = malloc(sizeof *kept);
    if (kept == NULL) {
        abort();
    }
    *kept = ufunc;
    *loop = run;
    *data = kept;
}
