// What the vector loops have in common.
#ifndef MAYFLY_VECTORS_H
#define MAYFLY_VECTORS_H

#include <float.h>
#include <stdint.h>
#include <wasm_simd128.h>

#include "wrapped.h"

// A Vector is by default what one of WebAssembly's SIMD instructions works on. To compare two gives
// a mask, in which each lane is all ones or all zeros. WebAssembly lets one lie at any address.
template <class T, int count> struct VectorOf {
    typedef T Type __attribute__((vector_size(count * sizeof(T))));
};
template <class T> constexpr int lanes = 16 / sizeof(T);
template <class T, int count = lanes<T>> using Vector = typename VectorOf<T, count>::Type;

constexpr int vectors_per_turn = TURN_BYTES / 16;

// at hides from LLVM how an address came about. What follows it is then reached by constant offsets
// from one value, for which the meter has wazero check the bounds only once.
template <class T, int count = lanes<T>> inline Vector<T, count> *at(const void *address)
{
    asm("" : "+r"(address));
    return (Vector<T, count> *)address;
}

template <class Mask> inline bool any(Mask mask)
{
    return wasm_v128_any_true((v128_t)mask);
}

#endif
