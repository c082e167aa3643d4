// qsort, as the merge sort that it is on Linux.
//
// The standard leaves the order of ties open, and WASI's C library makes another choice. Qhull merges
// facets in that order, so points on a grid or a circle would get another Delaunay triangulation.

#include <stdlib.h>
#include <string.h>

typedef int Comparison(const void *, const void *);

// The C library has this, but does not declare it.
void qsort_r(void *items, size_t count, size_t size, int (*compare)(const void *, const void *, void *), void *context);

// merge_sort needs spare room for half of the items.
static void merge_sort(char *items, size_t count, size_t size, Comparison *compare, char *spare)
{
    if (count < 2) {
        return;
    }
    size_t half = count / 2;
    char *right = items + half * size;
    merge_sort(items, half, size, compare, spare);
    merge_sort(right, count - half, size, compare, spare);

    char *left = memcpy(spare, items, half * size);
    const char *left_end = left + half * size;
    const char *right_end = items + count * size;
    for (char *merged = items; left < left_end; merged += size) {
        if (right == right_end || compare(left, right) <= 0) {
            memcpy(merged, left, size);
            left += size;
        } else {
            memcpy(merged, right, size);
            right += size;
        }
    }
}

static int compare_with(const void *a, const void *b, void *compare)
{
    return ((Comparison *)compare)(a, b);
}

void qsort(void *items, size_t count, size_t size, Comparison *compare)
{
    char *spare = malloc(count / 2 * size);
    if (spare == NULL) {
        qsort_r(items, count, size, compare_with, compare); // The C library's own sort needs no memory.
        return;
    }
    merge_sort(items, count, size, compare, spare);
    free(spare);
}
