/* Finds the patterns in a log. It has a row for each iteration, with a slot for each column whose
 * stride the rewriter could not prove, and 0 for a step that did not run. */
#ifndef LATHE_COLUMNS_H
#define LATHE_COLUMNS_H

#include "body.h"

typedef struct {
    uintptr_t low, end;
} Extent;

typedef struct {
    uintptr_t first;
    /* SCATTERED if there is none, or if only some of the whole rows are filled. */
    intptr_t stride;
    /* How many rows ran. Of a scattered column that is known only once it has been measured. */
    size_t filled;
    Extent extent;
} Column;

/* Some whole rows and the one that is under way, which is the tail. */
typedef struct {
    Body *body;
    uintptr_t *slots;
    size_t width, rows;
    Time start;
    Column columns[MAX_STEPS];
} Sweep;

HOT uintptr_t address_at(const Sweep *sweep, size_t index, size_t row)
{
    const Column *column = &sweep->columns[index];
    if (column->stride == SCATTERED)
        return sweep->slots[(row * sweep->width) + sweep->body->steps[index].slot];
    return row < column->filled ? column->first + (row * column->stride) : 0;
}

enum { LANES = 4 };
typedef intptr_t Slots
    __attribute__((vector_size(LANES * sizeof(intptr_t)), aligned(8), may_alias));

/* What the slots of a row do from one to the next. */
typedef struct {
    intptr_t strides[MAX_STEPS];
    size_t filled[MAX_STEPS];
} Pattern;

/* Needs three whole rows. Lanes past the end of a row are the next one's, and mean nothing. */
HOT void find_pattern(const Sweep *sweep, Pattern *pattern)
{
    const size_t width = sweep->width, rows = sweep->rows;
    for (size_t index = 0; index < width; index += LANES) {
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
        *(Slots *)&pattern->strides[index] = (stride & is_even) | (SCATTERED & ~is_even);
        *(Slots *)&pattern->filled[index] = is_filled & ((intptr_t)rows - has_tail);
    }
}

/* head has the regular columns' last addresses. Those lie so many rows past the sweep's tail, and
 * in that row for the columns before `passed`, or else in the one before. */
HOT void describe_columns(Sweep *sweep, const uintptr_t *head, size_t later, size_t passed,
                          bool seeks_strides)
{
    Pattern pattern;
    if (seeks_strides)
        find_pattern(sweep, &pattern);
    const Step *step = sweep->body->steps;
    const size_t rows = sweep->rows, count = sweep->body->columns;
    Column *column = sweep->columns;
    for (size_t index = 0; index < count; index++, step++, column++) {
        if (step->stride != SCATTERED) {
            size_t filled = rows + (index < passed);
            column->first = head[index] - ((filled + later - 1) * step->stride);
            column->stride = step->stride;
            column->filled = later ? rows : filled;
        } else if (seeks_strides) {
            column->first = sweep->slots[step->slot];
            column->stride = pattern.strides[step->slot];
            column->filled = pattern.filled[step->slot];
        } else {
            column->stride = SCATTERED;
        }
    }
}

COLD void measure_scattered(Sweep *sweep, size_t index)
{
    uintptr_t below = UINTPTR_MAX, high = 0;
    size_t filled = 0;
    const uintptr_t *slot = sweep->slots + sweep->body->steps[index].slot;
    for (size_t left = sweep->rows + 1; left > 0; left--, slot += sweep->width) {
        below = *slot - 1 < below ? *slot - 1 : below;
        high = *slot > high ? *slot : high;
        filled += *slot != 0;
    }
    sweep->columns[index].extent = (Extent){below + 1, high};
    sweep->columns[index].filled = filled;
}

/* Finds a column's extent, which is all 0 if there is nothing to replay. */
HOT Extent measure_column(Sweep *sweep, size_t index)
{
    Column *column = &sweep->columns[index];
    Step *step = &sweep->body->steps[index];
    if (LIKELY(column->stride != SCATTERED)) {
        uintptr_t first = column->first, last = first + ((column->filled - 1) * column->stride);
        column->extent = column->stride < 0 ? (Extent){last, first} : (Extent){first, last};
    } else {
        measure_scattered(sweep, index);
    }
    if (column->filled == 0 || step->kind == MARK || is_settled(site_of(sweep->body, step)))
        column->extent = (Extent){0, 0};
    else
        column->extent.end += step->size;
    return column->extent;
}

#endif
