// Debian's C++ library for WASI has no exceptions. numpy and pandas throw only when
// memory runs out or an invariant breaks, and then the guest traps.

#include <stdlib.h>

void *__cxa_allocate_exception(size_t size)
{
    abort();
}

void __cxa_throw(void *exception, void *type, void *(*destructor)(void *))
{
    abort();
}
