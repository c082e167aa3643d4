// Compares, finds and sorts the rows of a column.

#include "columns.h"

int to_bound(const column *c, sqlite3_value *value, bound *b)
{
    int type = sqlite3_value_type(value);
    *b = (bound){.null = type == SQLITE_NULL};
    if (c->kind == TEXT && type == SQLITE_TEXT) {
        b->text = (const char *)sqlite3_value_text(value);
        b->length = sqlite3_value_bytes(value);
        return b->text != NULL;
    }
    if (c->kind != TEXT && type == SQLITE_TEXT && (value = sqlite3_value_dup(value)) != NULL) {
        type = sqlite3_value_numeric_type(value); // as the column's affinity will
        b->number = sqlite3_value_double(value);
        sqlite3_value_free(value);
    } else if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
        b->number = sqlite3_value_double(value);
    }
    return b->null || (c->kind != TEXT && (type == SQLITE_INTEGER || type == SQLITE_FLOAT));
}

static inline int compare_text(const column *c, uint32_t entry, const char *text, uint32_t length)
{
    uint32_t own = c->offsets[entry + 1] - c->offsets[entry];
    int order = memcmp(c->text + c->offsets[entry], text, own < length ? own : length);
    return order ? order : (own > length) - (own < length);
}

// Big integers that differ may compare equal, which only lets more rows through.
static inline int compare(const column *c, uint32_t row, const bound *b)
{
    if (c->kind == TEXT) {
        return compare_text(c, ((int32_t *)c->values)[row], b->text, b->length);
    }
    double number = c->kind == REAL ? ((double *)c->values)[row] : (double)((int64_t *)c->values)[row];
    return (number > b->number) - (number < b->number);
}

uint32_t keep_rows(const column *c, uint32_t *rows, uint32_t count, const bound *b, int below, int above)
{
    if (b->null) {
        return 0;
    }
    // With few entries, each is compared once: 0 is unknown, 1 no and 2 yes.
    char *verdicts = c->kind == TEXT && c->distinct < count / 2 ? calloc(c->distinct + 1, 1) : NULL;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        if (is_missing(c, row)) {
            continue;
        }
        char own = 0, *verdict = verdicts ? verdicts + ((int32_t *)c->values)[row] : &own;
        if (!*verdict) {
            int order = compare(c, row, b);
            *verdict = 1 + (order < 0 ? below : order > 0 ? above : 1);
        }
        rows[kept] = row;
        kept += *verdict - 1;
    }
    free(verdicts);
    return kept;
}

// boundary returns the first place in the index whose order is at least the given one.
static uint32_t boundary(const column *c, uint32_t low, uint32_t high, const bound *b, int order)
{
    while (low < high) {
        uint32_t middle = low + (high - low) / 2, row = c->index[middle];
        if (is_missing(c, row) || compare(c, row, b) < order) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const uint32_t *find_rows(column *c, uint32_t rows, const bound *b, uint32_t *found)
{
    if (c->index == NULL) {
        uint32_t *index = malloc((rows + 1) * sizeof *index);
        for (uint32_t i = 0; index != NULL && i < rows; i++) {
            index[i] = i;
        }
        if (index == NULL || !sort_rows(c, index, rows, 0)) {
            free(index);
            return NULL;
        }
        c->index = index;
    }
    uint32_t first = b->null ? rows : boundary(c, 0, rows, b, 0);
    *found = boundary(c, first, rows, b, 1) - first;
    return c->index + first;
}

// sort_entries is a merge sort: qsort can pass its comparison no column.
static void sort_entries(const column *c, uint32_t *entries, uint32_t *spare, uint32_t count)
{
    if (count < 2) {
        return;
    }
    uint32_t half = count / 2;
    sort_entries(c, entries, spare, half);
    sort_entries(c, entries + half, spare, count - half);
    memcpy(spare, entries, half * sizeof *spare);
    for (uint32_t left = 0, right = half, to = 0; left < half; to++) {
        const uint32_t *span = c->offsets + spare[left];
        int from_right = right < count && compare_text(c, entries[right], c->text + span[0], span[1] - span[0]) < 0;
        entries[to] = from_right ? entries[right++] : spare[left++];
    }
}

static int rank_entries(column *c)
{
    uint32_t *entries = malloc((c->distinct + 1) * sizeof *entries);
    if (entries == NULL || (c->ranks = malloc((c->distinct + 1) * sizeof *entries)) == NULL) {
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

// key_of has the order of the row's value, which must not be missing.
static inline uint64_t key_of(const column *c, uint32_t row)
{
    const uint64_t sign = 1ULL << 63;
    if (c->kind == TEXT) {
        return c->ranks[((int32_t *)c->values)[row]];
    }
    uint64_t bits = ((uint64_t *)c->values)[row];
    return c->kind == INTEGER ? bits ^ sign : bits > sign ? ~bits : bits | sign; // -0.0 is 0.0
}

enum { DIGIT = 11, DIGITS = 1 << DIGIT };

// radix_sort looks only at the digits in which the keys differ. Keys has room for twice the count.
static void radix_sort(const column *c, uint32_t *rows, uint32_t *spare, uint64_t *keys, uint32_t count, uint64_t flip)
{
    uint32_t *const home = rows;
    uint64_t least = UINT64_MAX, differing = 0, *spare_keys = keys + count;
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = key_of(c, rows[i]) ^ flip;
        least = keys[i] < least ? keys[i] : least;
    }
    for (uint32_t i = 0; i < count; i++) {
        differing |= keys[i] -= least;
    }
    while (differing) {
        int shift = __builtin_ctzll(differing);
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
        uint32_t starts[DIGITS + 1] = {0};
        for (uint32_t i = 0; i < count; i++) {
            starts[1 + (keys[i] >> shift & (DIGITS - 1))]++;
        }
        for (int digit = 0; digit < DIGITS; digit++) {
            starts[digit + 1] += starts[digit];
        }
        for (uint32_t i = 0; i < count; i++) {
            uint32_t to = starts[keys[i] >> shift & (DIGITS - 1)]++;
            spare[to] = rows[i];
            if (differing) {
                spare_keys[to] = keys[i];
            }
        }
        uint32_t *sorted = spare;
        uint64_t *sorted_keys = spare_keys;
        spare = rows, rows = sorted, spare_keys = keys, keys = sorted_keys;
    }
    memmove(home, rows, count * sizeof *rows);
}

static inline uint64_t place_of(const column *c, uint32_t row, int descending)
{
    uint64_t key = is_missing(c, row) ? 0 : key_of(c, row);
    return descending ? ~key : key;
}

uint32_t keep_first(column *c, uint32_t *rows, uint32_t count, uint32_t wanted, int descending)
{
    uint64_t heap[MAX_FIRST]; // the least places so far, the greatest of them on top
    if (c->kind == TEXT && c->ranks == NULL && !rank_entries(c)) {
        return count;
    }
    memset(heap, 0xff, sizeof heap);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t place = place_of(c, rows[i], descending);
        uint32_t at = 0;
        if (place >= heap[0]) {
            continue;
        }
        for (uint32_t child; (child = 2 * at + 1) < wanted; at = child) {
            child += child + 1 < wanted && heap[child + 1] > heap[child];
            if (heap[child] <= place) {
                break;
            }
            heap[at] = heap[child];
        }
        heap[at] = place;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += place_of(c, rows[i], descending) <= heap[0];
    }
    return kept;
}

int sort_rows(column *c, uint32_t *rows, uint32_t count, int descending)
{
    if (count < 2) {
        return 1;
    }
    uint32_t *spare = malloc(count * sizeof *spare), present = 0, absent = 0;
    uint64_t *keys = count < SIZE_MAX / 16 ? malloc((c->kind == TEXT && c->distinct <= DIGITS ? 1 : 2) * (size_t)count * sizeof *keys) : NULL;
    if (spare == NULL || keys == NULL || (c->kind == TEXT && c->ranks == NULL && !rank_entries(c))) {
        free(keys);
        free(spare);
        return 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        *(is_missing(c, rows[i]) ? spare + absent++ : rows + present++) = rows[i];
    }
    uint32_t *values = descending ? rows : rows + absent; // NULL is the least
    memmove(values, rows, present * sizeof *rows);
    memcpy(descending ? rows + present : rows, spare, absent * sizeof *rows);
    radix_sort(c, values, spare, keys, present, descending ? UINT64_MAX : 0);
    free(keys);
    free(spare);
    return 1;
}
