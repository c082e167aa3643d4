// What wrapped.c, floats.c and the vector loops know of each other.
#ifndef MAYFLY_WRAPPED_H
#define MAYFLY_WRAPPED_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "hooks.h"

// These are numpy's type numbers, which are part of its binary interface.
enum { BOOL = 0, INT8 = 1, UINT8 = 2, INT32 = 5, INT64 = 9, FLOAT32 = 11, FLOAT64 = 12 };

enum {
    MAX_ARGS = 3,
    // A vector loop reads this much of each input on a turn, since a turn costs fuel and checks of bounds.
    TURN_BYTES = 128,
};

// A vector loop does whole turns, and returns how many. It stops before one that might raise a flag.
// An input's step is TURN_BYTES, or 0 if it is the same on each turn.
typedef int vector_map(const char *a, int a_step, const char *b, int b_step, char *out, int turns);

// A vector reduction folds the first of the items into the total, and returns how many.
typedef int vector_fold(char *total, const char *items, int count);

// A wrapped is one of a ufunc's loops, with what we add to it.
struct wrapped {
    const char *name;
    int inputs;
    mayfly_loop *loop; // numpy's own, which does all that a vector loop leaves
    void *data;

    int input_size;
    int output_size;
    vector_map *map;   // or NULL
    vector_fold *fold; // or NULL

    bool raises_flags;
    bool can_underflow;
};

static inline bool overlap(const char *a, int a_size, const char *b, int b_size)
{
    return a < b + b_size && b < a + a_size;
}

// In vector_loops.cpp. This sets the sizes, map and fold, if it has any for the types.
void mayfly_choose_vectors(struct wrapped *ufunc, int input_type, int output_type);

// In vector_math.cpp.
vector_map mayfly_vector_exp, mayfly_vector_log;

// In wrapped.c. This runs a loop that folds its second input into one number.
void mayfly_reduce(const struct wrapped *ufunc, char **args, long long count, const long long *strides);

// In floats.c. These are for a loop whose inputs and output are all float, or all double.
void mayfly_choose_flags(struct wrapped *ufunc);
void mayfly_run_with_flags(const struct wrapped *ufunc, char **args, long long count, const long long *strides);
void mayfly_reduce_with_flags(const struct wrapped *ufunc, char **args, long long count, const long long *strides);

#ifdef __cplusplus
}
#endif

#endif
