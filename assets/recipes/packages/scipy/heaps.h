// std::priority_queue and std::partial_sort, breaking ties as they do on Linux.
//
// HiGHS picks its cuts with them. Other cuts would lead it to another of a program's best solutions.
#ifndef MAYFLY_HEAPS_H
#define MAYFLY_HEAPS_H

#include <queue>
#include <vector>

#include "nth_element.h"

namespace mayfly {

// move_top swaps the top of a heap with an element outside it, and mends the heap.
template <class T, class Less> void move_top(T *heap, std::ptrdiff_t size, T *outside, Less less)
{
    T value = *outside;
    *outside = *heap;
    sift(heap, size, 0, value, less);
}

template <class T, class Container, class Less> struct priority_queue : std::priority_queue<T, Container, Less> {
    using std::priority_queue<T, Container, Less>::priority_queue;

    void pop()
    {
        move_top(this->c.data(), this->c.size() - 1, &this->c.back(), this->comp);
        this->c.pop_back();
    }
};

template <class Iterator, class Less> void partial_sort(Iterator first, Iterator middle, Iterator last, Less less)
{
    const std::ptrdiff_t size = middle - first;
    if (size == 0) {
        return;
    }
    auto *heap = &*first;
    for (std::ptrdiff_t parent = size / 2 - 1; parent >= 0; parent--) {
        sift(heap, size, parent, heap[parent], less);
    }
    for (Iterator other = middle; other != last; other++) {
        if (less(*other, *heap)) {
            move_top(heap, size, &*other, less);
        }
    }
    for (std::ptrdiff_t left = size - 1; left > 0; left--) {
        move_top(heap, left, heap + left, less);
    }
}

} // namespace mayfly

#endif
