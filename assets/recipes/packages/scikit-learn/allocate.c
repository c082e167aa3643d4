// What scikit-learn calls in place of malloc, calloc and realloc.
//
// Most of its code does not check their result. Natively a null pointer ends the process, but here
// address 0 can be written to, and the run would go on to a wrong answer. The host reports a guest
// that aborts after being refused memory as out of memory.
#include <stdlib.h>

static void *checked(void *block, size_t size)
{
    if (block == NULL && size > 0) {
        abort();
    }
    return block;
}

void *checked_malloc(size_t size)
{
    return checked(malloc(size), size);
}

void *checked_calloc(size_t count, size_t size)
{
    return checked(calloc(count, size), count);
}

void *checked_realloc(void *block, size_t size)
{
    return checked(realloc(block, size), size);
}
