// std::pop_heap, leaving equal elements in the order that it does on Linux.
#ifndef MAYFLY_LINUX_ORDER_H
#define MAYFLY_LINUX_ORDER_H

#include "nth_element.h"

namespace mayfly {

template <class Iterator, class Less> void pop_heap(Iterator first, Iterator last, Less less)
{
    std::ptrdiff_t size = last - first - 1;
    if (size < 1) {
        return;
    }
    auto value = first[size];
    first[size] = first[0];
    sift(&*first, size, 0, value, less);
}

} // namespace mayfly

#endif
