// memcmp, eight bytes at a time. That of WASI's C library takes one at a time, and under wazero each
// costs two bounds checks and the meter's count.

#include <stdint.h>
#include <string.h>

typedef uint64_t __attribute__((aligned(1), may_alias)) Word;

int memcmp(const void *left, const void *right, size_t size)
{
    const unsigned char *a = left;
    const unsigned char *b = right;
    while (size >= sizeof(Word) && *(const Word *)a == *(const Word *)b) {
        a += sizeof(Word);
        b += sizeof(Word);
        size -= sizeof(Word);
    }
    for (size_t i = 0; i < size; i++) {
        if (a[i] != b[i]) {
            return a[i] - b[i];
        }
    }
    return 0;
}
