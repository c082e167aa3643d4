// Where numpy's patches hand its loops over to ours.
#ifndef MAYFLY_HOOKS_H
#define MAYFLY_HOOKS_H

typedef void mayfly_loop(char **args, const long long *count, const long long *strides, void *data);

// mayfly_wrap_loop may replace a loop and its data with one that gives the same results, but uses SIMD
// or raises floating-point flags. The ufunc has one or two inputs, and one output.
void mayfly_wrap_loop(const char *name, int inputs, const char *types, mayfly_loop **loop, void **data);

// mayfly_cast converts the first numbers of a contiguous array with SIMD, and returns how many.
int mayfly_cast(int from_type, int to_type, const char *from, char *to, int count);

#endif
