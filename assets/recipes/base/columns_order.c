// Compares, finds and sorts the rows of a column.

#include "columns.h"

static inline int is_number(int type)
{
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

// parse_number converts text as a numeric column's affinity will, and reports whether it
// was a number. It works on a copy, because the conversion changes the value.
static int parse_number(sqlite3_value *text, double *number)
{
    sqlite3_value *copy = sqlite3_value_dup(text);
    if (copy == NULL) {
        return 0;
    }
    int type = sqlite3_value_numeric_type(copy);
    *number = sqlite3_value_double(copy);
    sqlite3_value_free(copy);
    return is_number(type);
}

int to_bound(const column *c, sqlite3_value *value, bound *b)
{
    int type = sqlite3_value_type(value);
    *b = (bound){.null = type == SQLITE_NULL};
    if (b->null) {
        return 1;
    }
    if (c->kind == TEXT) {
        if (type != SQLITE_TEXT) {
            return 0;
        }
        b->text = (const char *)sqlite3_value_text(value);
        b->length = sqlite3_value_bytes(value);
        return b->text != NULL;
    }
    if (type == SQLITE_TEXT) {
        return parse_number(value, &b->number);
    }
    if (!is_number(type)) {
        return 0;
    }
    b->number = sqlite3_value_double(value);
    return 1;
}

static inline int compare_text(const column *c, uint32_t entry, const char *text, uint32_t length)
{
    uint32_t entry_length = c->offsets[entry + 1] - c->offsets[entry];
    uint32_t shorter = entry_length < length ? entry_length : length;
    int order = memcmp(c->text + c->offsets[entry], text, shorter);
    if (order != 0) {
        return order;
    }
    return (entry_length > length) - (entry_length < length);
}

// compare is negative, zero or positive as the row's value is below, at or above the bound.
// Big integers that differ may compare equal, which only lets more rows through.
static inline int compare(const column *c, uint32_t row, const bound *b)
{
    if (c->kind == TEXT) {
        return compare_text(c, ((int32_t *)c->values)[row], b->text, b->length);
    }
    double number = c->kind == REAL ? ((double *)c->values)[row] : (double)((int64_t *)c->values)[row];
    return (number > b->number) - (number < b->number);
}

// is_wanted says whether keep_rows keeps a value for which compare gave this order.
static inline int is_wanted(int order, int below, int above)
{
    if (order < 0) {
        return below;
    }
    if (order > 0) {
        return above;
    }
    return 1;
}

// A verdict is what keep_rows remembers of a value. KEEP is one more than DROP, so that
// rows can be counted without a branch.
enum { UNDECIDED, DROP, KEEP };

uint32_t keep_rows(const column *c, uint32_t *rows, uint32_t count, const bound *b, int below, int above)
{
    if (b->null) {
        return 0;
    }
    // With few entries, each is compared only once.
    char *verdicts = NULL;
    if (c->kind == TEXT && c->distinct < count / 2) {
        verdicts = calloc(c->distinct + 1, 1);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        if (is_missing(c, row)) {
            continue;
        }
        char row_verdict = UNDECIDED;
        char *verdict = verdicts ? verdicts + ((int32_t *)c->values)[row] : &row_verdict;
        if (*verdict == UNDECIDED) {
            int order = compare(c, row, b);
            *verdict = DROP + is_wanted(order, below, above);
        }
        rows[kept] = row;
        kept += *verdict - DROP;
    }
    free(verdicts);
    return kept;
}

// boundary returns the first place in the index whose order is at least the given one.
static uint32_t boundary(const column *c, uint32_t low, uint32_t high, const bound *b, int order)
{
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t row = c->index[middle];
        if (is_missing(c, row) || compare(c, row, b) < order) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// build_index returns 0 if memory ran out.
static int build_index(column *c, uint32_t rows)
{
    uint32_t *index = malloc((rows + 1) * sizeof *index);
    if (index == NULL) {
        return 0;
    }
    for (uint32_t i = 0; i < rows; i++) {
        index[i] = i;
    }
    if (!sort_rows(c, index, rows, 0)) {
        free(index);
        return 0;
    }
    c->index = index;
    return 1;
}

const uint32_t *find_rows(column *c, uint32_t rows, const bound *b, uint32_t *found)
{
    if (c->index == NULL && !build_index(c, rows)) {
        return NULL;
    }
    uint32_t first = b->null ? rows : boundary(c, 0, rows, b, 0);
    *found = boundary(c, first, rows, b, 1) - first;
    return c->index + first;
}

// sort_entries is a merge sort, because qsort cannot pass the column to its comparison.
static void sort_entries(const column *c, uint32_t *entries, uint32_t *spare, uint32_t count)
{
    if (count < 2) {
        return;
    }
    uint32_t half = count / 2;
    sort_entries(c, entries, spare, half);
    sort_entries(c, entries + half, spare, count - half);
    memcpy(spare, entries, half * sizeof *spare);
    uint32_t left = 0;
    uint32_t right = half;
    for (uint32_t to = 0; left < half; to++) {
        const uint32_t *span = c->offsets + spare[left];
        int from_right = right < count && compare_text(c, entries[right], c->text + span[0], span[1] - span[0]) < 0;
        if (from_right) {
            entries[to] = entries[right];
            right++;
        } else {
            entries[to] = spare[left];
            left++;
        }
    }
}

static inline int needs_ranks(const column *c)
{
    return c->kind == TEXT && c->ranks == NULL;
}

// rank_entries returns 0 if memory ran out.
static int rank_entries(column *c)
{
    uint32_t *entries = malloc((c->distinct + 1) * sizeof *entries);
    if (entries == NULL) {
        return 0;
    }
    c->ranks = malloc((c->distinct + 1) * sizeof *c->ranks);
    if (c->ranks == NULL) {
        free(entries);
        return 0;
    }
    for (uint32_t i = 0; i < c->distinct; i++) {
        entries[i] = i;
    }
    sort_entries(c, entries, c->ranks, c->distinct);
    for (uint32_t i = 0; i < c->distinct; i++) {
        c->ranks[entries[i]] = i;
    }
    free(entries);
    return 1;
}

// key_of returns a number that sorts as the row's value does. The value must not be missing.
static inline uint64_t key_of(const column *c, uint32_t row)
{
    const uint64_t sign = 1ULL << 63;
    if (c->kind == TEXT) {
        return c->ranks[((int32_t *)c->values)[row]];
    }
    uint64_t bits = ((uint64_t *)c->values)[row];
    if (c->kind == INTEGER) {
        return bits ^ sign;
    }
    int is_negative = bits > sign; // This leaves out -0.0, which so gets the key of 0.0.
    return is_negative ? ~bits : bits | sign;
}

enum { DIGIT_BITS = 11, RADIX = 1 << DIGIT_BITS };

static inline uint32_t digit_of(uint64_t key, int shift)
{
    return (key >> shift) & (RADIX - 1);
}

// radix_sort looks only at the digits in which the keys differ. Each key is XORed with flip.
// The keys need room for twice the count, unless one pass is sure to be enough.
static void radix_sort(const column *c, uint32_t *rows, uint32_t *spare, uint64_t *keys, uint32_t count, uint64_t flip)
{
    uint32_t *const result = rows;
    uint64_t *spare_keys = keys + count;

    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = key_of(c, rows[i]) ^ flip;
        least = keys[i] < least ? keys[i] : least;
    }
    uint64_t differing = 0; // the bits that are yet to be sorted by
    for (uint32_t i = 0; i < count; i++) {
        keys[i] -= least;
        differing |= keys[i];
    }

    while (differing) {
        int shift = __builtin_ctzll(differing);
        differing &= ~((uint64_t)(RADIX - 1) << shift);
        uint32_t starts[RADIX + 1] = {0};
        for (uint32_t i = 0; i < count; i++) {
            starts[1 + digit_of(keys[i], shift)]++;
        }
        for (int digit = 0; digit < RADIX; digit++) {
            starts[digit + 1] += starts[digit];
        }
        for (uint32_t i = 0; i < count; i++) {
            uint32_t digit = digit_of(keys[i], shift);
            uint32_t to = starts[digit];
            starts[digit]++;
            spare[to] = rows[i];
            if (differing) {
                spare_keys[to] = keys[i];
            }
        }

        // What this pass wrote is what the next one reads.
        uint32_t *sorted = spare;
        spare = rows;
        rows = sorted;
        uint64_t *sorted_keys = spare_keys;
        spare_keys = keys;
        keys = sorted_keys;
    }
    memmove(result, rows, count * sizeof *rows);
}

// place_of is key_of for any row and either direction. A missing value ties with the least key.
static inline uint64_t place_of(const column *c, uint32_t row, int descending)
{
    uint64_t key = is_missing(c, row) ? 0 : key_of(c, row);
    return descending ? ~key : key;
}

// replace_top puts a place in a heap instead of its greatest, which is on top.
static inline void replace_top(uint64_t *heap, uint32_t size, uint64_t place)
{
    uint32_t parent = 0;
    while (2 * parent + 1 < size) {
        uint32_t child = 2 * parent + 1;
        int right_is_greater = child + 1 < size && heap[child + 1] > heap[child];
        child += right_is_greater;
        if (heap[child] <= place) {
            break;
        }
        heap[parent] = heap[child];
        parent = child;
    }
    heap[parent] = place;
}

uint32_t keep_first(column *c, uint32_t *rows, uint32_t count, uint32_t wanted, int descending)
{
    if (needs_ranks(c) && !rank_entries(c)) {
        return count;
    }
    // The heap holds the least places so far. It starts full of the greatest possible.
    uint64_t heap[MAX_FIRST];
    memset(heap, 0xff, sizeof heap);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t place = place_of(c, rows[i], descending);
        if (place < heap[0]) {
            replace_top(heap, wanted, place);
        }
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += place_of(c, rows[i], descending) <= heap[0];
    }
    return kept;
}

// allocate_keys returns the keys that radix_sort needs, or NULL if memory ran out.
static uint64_t *allocate_keys(const column *c, uint32_t count)
{
    if (count >= SIZE_MAX / (2 * sizeof(uint64_t))) {
        return NULL;
    }
    int takes_one_pass = c->kind == TEXT && c->distinct <= RADIX;
    size_t copies = takes_one_pass ? 1 : 2;
    return malloc(copies * count * sizeof(uint64_t));
}

int sort_rows(column *c, uint32_t *rows, uint32_t count, int descending)
{
    if (count < 2) {
        return 1;
    }
    uint32_t *spare = malloc(count * sizeof *spare);
    uint64_t *keys = allocate_keys(c, count);
    if (spare == NULL || keys == NULL || (needs_ranks(c) && !rank_entries(c))) {
        free(keys);
        free(spare);
        return 0;
    }

    // The rows with no value are set aside. NULL is the least, so they go first or last.
    uint32_t present = 0;
    uint32_t absent = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (is_missing(c, rows[i])) {
            spare[absent] = rows[i];
            absent++;
        } else {
            rows[present] = rows[i];
            present++;
        }
    }
    uint32_t *values = descending ? rows : rows + absent;
    uint32_t *nulls = descending ? rows + present : rows;
    memmove(values, rows, present * sizeof *rows);
    memcpy(nulls, spare, absent * sizeof *rows);

    radix_sort(c, values, spare, keys, present, descending ? UINT64_MAX : 0);
    free(keys);
    free(spare);
    return 1;
}
