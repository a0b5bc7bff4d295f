/* Finds the patterns in a log, which has a row for each iteration, a column for each step of the
 * loop's body, and 0 for a step that did not run. */
#ifndef LATHE_COLUMNS_H
#define LATHE_COLUMNS_H

#include "body.h"

/* The stride of a column that has none, or in which only some rows are empty. */
#define SCATTERED INTPTR_MIN

/* Some whole rows and the one that is under way, which is the tail. */
typedef struct {
    Body *body;
    uintptr_t *slots;
    size_t width, rows;
    Time start;
    /* For each column: the stride of its whole rows, which a filled tail continues, and how many
     * rows are filled. That is not yet known for a scattered one. */
    intptr_t strides[MAX_STEPS];
    size_t filled[MAX_STEPS];
    /* The memory that a column reaches. */
    struct Extent {
        uintptr_t low, end;
    } extents[MAX_STEPS];
} Sweep;

enum { LANES = 4 };
typedef intptr_t Slots
    __attribute__((vector_size(LANES * sizeof(intptr_t)), aligned(8), may_alias));

/* Needs three whole rows. Lanes past the end of a row are the next one's, and mean nothing. */
HOT void find_strides(Sweep *sweep)
{
    const size_t width = sweep->width, rows = sweep->rows, columns = sweep->body->columns;
    for (size_t index = 0; index < columns; index += LANES) {
        const uintptr_t *slot = sweep->slots + index;
        Slots first = *(const Slots *)slot, last = *(const Slots *)(slot + width);
        Slots stride = last - first, uneven = {0};
        slot += 2 * width;
#pragma clang loop unroll_count(2)
        for (size_t left = rows - 2; left > 0; left--, slot += width)
            uneven |= *(const Slots *)slot ^ (last += stride);
        /* A comparison gives -1 where it holds. */
        Slots tail = *(const Slots *)slot, is_filled = first != 0, has_tail = tail != 0;
        Slots is_even =
            (uneven == 0) & (is_filled == (last != 0)) & (~has_tail | (tail == last + stride));
        *(Slots *)&sweep->strides[index] = (stride & is_even) | (SCATTERED & ~is_even);
        *(Slots *)&sweep->filled[index] = is_filled & ((intptr_t)rows - has_tail);
    }
}

COLD void measure_scattered(Sweep *sweep, size_t index)
{
    uintptr_t below = UINTPTR_MAX, high = 0;
    size_t filled = 0;
    const uintptr_t *slot = sweep->slots + index;
    for (size_t left = sweep->rows + 1; left > 0; left--, slot += sweep->width) {
        below = *slot - 1 < below ? *slot - 1 : below;
        high = *slot > high ? *slot : high;
        filled += *slot != 0;
    }
    sweep->extents[index] = (struct Extent){below + 1, high};
    sweep->filled[index] = filled;
}

/* Counts a column's rows and finds its extent, which is all 0 if there is nothing to replay. */
HOT struct Extent measure_column(Sweep *sweep, size_t index)
{
    struct Extent *extent = &sweep->extents[index];
    Step *step = &sweep->body->steps[index];
    intptr_t stride = sweep->strides[index];
    if (LIKELY(stride != SCATTERED)) {
        uintptr_t first = sweep->slots[index], last = first + ((sweep->filled[index] - 1) * stride);
        *extent = (struct Extent){stride < 0 ? last : first, stride < 0 ? first : last};
    } else {
        measure_scattered(sweep, index);
    }
    if (sweep->filled[index] == 0 || step->kind == MARK || is_settled(site_of(sweep->body, step)))
        *extent = (struct Extent){0, 0};
    else
        extent->end += step->size;
    return *extent;
}

#endif
