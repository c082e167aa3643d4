// std::nth_element, leaving the other elements in the order that it does on Linux.
//
// The standard leaves that order open, and our C++ library makes another choice than GCC's. A k-d tree
// is built with it, so the choice decides the order of a query's results, and which of two ties wins.
#ifndef MAYFLY_NTH_ELEMENT_H
#define MAYFLY_NTH_ELEMENT_H

#include <algorithm>
#include <cstddef>

namespace mayfly {

template <class T, class Less> T *median_of(T *a, T *b, T *c, Less less)
{
    if (less(*a, *b)) {
        if (less(*b, *c)) {
            return b;
        }
        return less(*a, *c) ? c : a;
    }
    if (less(*a, *c)) {
        return a;
    }
    return less(*b, *c) ? c : b;
}

// split is Hoare's partition round the median of three elements. It returns the start of the upper part.
template <class T, class Less> T *split(T *first, T *last, Less less)
{
    std::iter_swap(first, median_of(first + 1, first + (last - first) / 2, last - 1, less));
    T *low = first;
    T *high = last;
    while (true) {
        do {
            low++;
        } while (less(*low, *first));
        do {
            high--;
        } while (less(*first, *high));
        if (low >= high) {
            return low;
        }
        std::iter_swap(low, high);
    }
}

// sift puts a value into a heap in place of heap[top]. The gap sinks to a leaf, and the value rises from there.
template <class T, class Less> void sift(T *heap, std::ptrdiff_t size, std::ptrdiff_t top, T value, Less less)
{
    std::ptrdiff_t gap = top;
    while (2 * gap + 1 < size) {
        std::ptrdiff_t child = 2 * gap + 2;
        if (child == size || less(heap[child], heap[child - 1])) {
            child--;
        }
        heap[gap] = heap[child];
        gap = child;
    }
    while (gap > top && less(heap[(gap - 1) / 2], value)) {
        heap[gap] = heap[(gap - 1) / 2];
        gap = (gap - 1) / 2;
    }
    heap[gap] = value;
}

// select_with_heap takes over when splitting makes too little progress.
template <class T, class Less> void select_with_heap(T *first, T *nth, T *last, Less less)
{
    std::ptrdiff_t size = nth + 1 - first;
    for (std::ptrdiff_t parent = size / 2 - 1; parent >= 0; parent--) {
        sift(first, size, parent, first[parent], less);
    }
    for (T *other = nth + 1; other < last; other++) {
        if (less(*other, *first)) {
            T value = *other;
            *other = *first;
            sift(first, size, 0, value, less);
        }
    }
    std::iter_swap(first, nth);
}

template <class T, class Less> void nth_element(T *first, T *nth, T *last, Less less)
{
    if (nth == last) {
        return;
    }
    int splits_left = 0;
    for (std::ptrdiff_t size = last - first; size > 1; size /= 2) {
        splits_left += 2;
    }

    for (; last - first > 3; splits_left--) {
        if (splits_left == 0) {
            select_with_heap(first, nth, last, less);
            return;
        }
        T *upper = split(first, last, less);
        if (upper <= nth) {
            first = upper;
        } else {
            last = upper;
        }
    }
    std::stable_sort(first, last, less);
}

} // namespace mayfly

#endif
