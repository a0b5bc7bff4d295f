/* Replays many iterations of an innermost loop at once, with the result of doing so in order.
 *
 * Such a loop calls no hooks. It logs addresses: a row for each iteration, a column for each
 * step of its body, and 0 for a step that did not run. Only the order of the accesses to one
 * location matters, so columns fall into clusters that share no memory, and most clusters
 * have a quicker way than row by row.
 */
#ifndef LATHE_SWEEP_H
#define LATHE_SWEEP_H

#include "body.h"
#include "stride.h"

/* The stride of a column that has none, or in which some rows are empty. */
#define SCATTERED INTPTR_MIN

/* The memory that a column reaches is [low, end). Both are 0 if it reaches none. */
typedef struct {
    uintptr_t low, end;
    intptr_t stride;
    size_t ran;
} Column;

typedef struct {
    Body *body;
    Column *columns;
    const uintptr_t *slots;
    size_t width, rows;
    Time start;
} Sweep;

typedef struct {
    size_t count;
    uint8_t indices[MAX_STEPS];
} Choice;

HOT void replay(const Step *step, uintptr_t address)
{
    static void (*const scalar_hooks[][WORD_BYTES + 1])(Site *, const void *) = {
        {[1] = __lathe_read1, [2] = __lathe_read2, [4] = __lathe_read4, [8] = __lathe_read8},
        {[1] = __lathe_write1, [2] = __lathe_write2, [4] = __lathe_write4, [8] = __lathe_write8}};
    const void *pointer = (const void *)address; /* NOLINT(performance-no-int-to-ptr): it was one */
    if (LIKELY(step->kind <= WRITE_SCALAR))
        scalar_hooks[step->kind][step->size](step->site, pointer);
    else if (step->kind == BEGIN_LIFE)
        __lathe_local(step->site, pointer, step->size, step->grain);
    else
        (step->kind == READ_RANGE ? read_range : write_range)(step->site, address, step->size,
                                                              false);
}

/* Replays every nth row of some columns. */
COLD void replay_rows(const Sweep *sweep, const uint8_t *indices, size_t count, size_t nth)
{
    const Step *steps = sweep->body->steps;
    for (size_t row = 0; row < sweep->rows; row += nth) {
        const uintptr_t *slots = sweep->slots + (row * sweep->width);
        visit_iteration(sweep->start + (row * TICK));
        for (const uint8_t *index = indices; index < indices + count; index++)
            if (slots[*index])
                replay(&steps[*index], slots[*index]);
    }
}

COLD void measure_scattered(const Sweep *sweep, size_t index)
{
    uintptr_t below = UINTPTR_MAX, high = 0;
    size_t ran = 0;
    const uintptr_t *slot = sweep->slots + index;
    for (size_t left = sweep->rows; left > 0; left--, slot += sweep->width) {
        below = *slot - 1 < below ? *slot - 1 : below;
        high = *slot > high ? *slot : high;
        ran += *slot != 0;
    }
    sweep->columns[index] = (Column){below + 1, high, SCATTERED, ran};
}

HOT void measure_column(const Sweep *sweep, size_t index, uintptr_t last, intptr_t stride,
                        bool is_even)
{
    Column *column = &sweep->columns[index];
    Step *step = &sweep->body->steps[index];
    uintptr_t first = sweep->slots[index], low = stride < 0 ? last : first;
    if (LIKELY(is_even && low))
        *column = (Column){low, low ^ first ^ last, stride, sweep->rows};
    else if (is_even && !stride)
        column->ran = 0;
    else
        measure_scattered(sweep, index);
    if (column->ran == 0 || step->kind == MARK) {
        column->low = column->end = 0;
        return;
    }
    column->end += step->size;
    site_of(sweep->body, step);
}

/* Takes four columns at a time. Those past the end of a row are the next one's, and are ignored. */
HOT void measure_columns(const Sweep *sweep)
{
    enum { LANES = 4 };
    typedef uintptr_t Slots
        __attribute__((vector_size(LANES * sizeof(uintptr_t)), aligned(8), may_alias));
    const size_t columns = sweep->body->columns, width = sweep->width;
    for (size_t index = 0; index < columns; index += LANES) {
        const uintptr_t *slot = sweep->slots + index;
        Slots last = *(const Slots *)(slot + width), stride = last - *(const Slots *)slot;
        Slots uneven = {0};
        slot += 2 * width;
#pragma clang loop unroll_count(2)
        for (size_t left = sweep->rows - 2; left > 0; left--, slot += width)
            uneven |= *(const Slots *)slot ^ (last += stride);
#pragma clang loop unroll(full)
        for (size_t lane = 0; lane < LANES; lane++)
            if (index + lane < columns)
                measure_column(sweep, index + lane, last[lane], (intptr_t)stride[lane],
                               !uneven[lane]);
    }
}

/* The ranks rarely differ from one sweep to the next, or are few. */
HOT void insert_by_rank(uint8_t *indices, int64_t *ranks, size_t at, int64_t rank)
{
    uint8_t index = indices[at];
    for (; at > 0 && ranks[at - 1] > rank; at--) {
        ranks[at] = ranks[at - 1];
        indices[at] = indices[at - 1];
    }
    ranks[at] = rank;
    indices[at] = index;
}

/* Columns of one stride cut memory into lanes of that width. If no access crosses into the
 * next lane, the columns that are ahead reach every location first. */
HOT bool order_by_lane(const Sweep *sweep, Choice *cluster, intptr_t stride)
{
    size_t width = stride < 0 ? -(size_t)stride : (size_t)stride;
    uintptr_t low = sweep->columns[cluster->indices[0]].low;
    int64_t ranks[MAX_STEPS];
    for (size_t i = 0; i < cluster->count; i++) {
        uint8_t index = cluster->indices[i];
        size_t offset = sweep->columns[index].low - low, lane = offset < width ? 0 : offset / width;
        if (offset - (lane * width) + sweep->body->steps[index].size > width)
            return false;
        int64_t behind = stride > 0 ? -(int64_t)lane : (int64_t)lane;
        insert_by_rank(cluster->indices, ranks, i, (behind * MAX_STEPS) + index);
    }
    return true;
}

HOT void replay_strided(const Sweep *sweep, const uint8_t *index)
{
    const Step *step = &sweep->body->steps[*index];
    Stride stride = {sweep->slots[*index], sweep->columns[*index].stride, sweep->rows,
                     sweep->start};
    if (step->kind > WRITE_SCALAR || (stride.bytes & (intptr_t)(step->size - 1)))
        replay_rows(sweep, index, 1, 1);
    else
        (step->kind == READ_SCALAR ? read_strided : write_strided)(step->site, step->size, &stride);
}

/* Returns false, having done nothing, unless all the columns read one and the same cell. */
HOT bool replay_fixed_reads(const Sweep *sweep, const uint8_t *indices, size_t count)
{
    const Step *steps = sweep->body->steps;
    const Column *first = &sweep->columns[*indices];
    for (size_t i = 0; i < count; i++)
        if (steps[indices[i]].kind != READ_SCALAR || sweep->columns[indices[i]].low != first->low ||
            sweep->columns[indices[i]].end != first->end)
            return false;
    Cell *cell;
    if (!find_live_cell(first->low, steps[*indices].size, &cell))
        return false;
    for (size_t i = 0; i < count; i++)
        read_throughout(steps[indices[i]].site, cell, sweep->start, sweep->rows);
    return true;
}

HOT void replay_in_order(const Sweep *sweep, const uint8_t *indices, size_t count, intptr_t stride)
{
    /* Where every iteration does the same to the same memory, the last stands for all but the
     * first. */
    if (stride != 0)
        replay_rows(sweep, indices, count, 1);
    else if (!replay_fixed_reads(sweep, indices, count))
        replay_rows(sweep, indices, count, sweep->rows - 1);
}

/* The stride is that of all its columns. */
COLD void replay_cluster(const Sweep *sweep, Choice *cluster, intptr_t stride)
{
    if (stride != 0 && stride != SCATTERED && order_by_lane(sweep, cluster, stride)) {
        for (size_t i = 0; i < cluster->count; i++)
            replay_strided(sweep, &cluster->indices[i]);
        return;
    }
    int64_t ranks[MAX_STEPS];
    for (size_t i = 0; i < cluster->count; i++)
        insert_by_rank(cluster->indices, ranks, i, cluster->indices[i]);
    replay_in_order(sweep, cluster->indices, cluster->count, stride);
}

HOT void replay_alone(const Sweep *sweep, const uint8_t *index)
{
    intptr_t stride = sweep->columns[*index].stride;
    if (stride == 0 || stride == SCATTERED)
        replay_in_order(sweep, index, 1, stride);
    else
        replay_strided(sweep, index);
}

/* The order rarely changes between sweeps, so this mostly only checks it. */
HOT void sort_by_address(Step *steps, const Column *columns, size_t count)
{
    uintptr_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t index = steps[i].by_address;
        if (LIKELY(columns[index].low >= highest)) {
            highest = columns[index].low;
            continue;
        }
        size_t at = i;
        for (; at > 0 && columns[steps[at - 1].by_address].low > columns[index].low; at--)
            steps[at].by_address = steps[at - 1].by_address;
        steps[at].by_address = index;
    }
}

HOT void replay_clusters(const Sweep *sweep)
{
    Step *next = sweep->body->steps, *last = next + sweep->body->columns;
    const Column *columns = sweep->columns;
    sort_by_address(next, columns, sweep->body->columns);
    while (next < last) {
        const uint8_t *leader = &next++->by_address;
        uintptr_t end = columns[*leader].end;
        if (end == 0)
            continue;
        if (next == last || columns[next->by_address].low >= end) {
            replay_alone(sweep, leader);
            continue;
        }
        Choice cluster;
        cluster.indices[0] = *leader;
        intptr_t stride = columns[*leader].stride;
        for (cluster.count = 1; next < last && columns[next->by_address].low < end; next++) {
            const Column *column = &columns[cluster.indices[cluster.count++] = next->by_address];
            end = column->end > end ? column->end : end;
            stride = column->stride == stride ? stride : SCATTERED;
        }
        replay_cluster(sweep, &cluster, stride);
    }
}

HOT void replay_row(Body *body, Column *columns, const uintptr_t *slots)
{
    for (size_t i = 0; i < body->columns; i++) {
        Step *step = &body->steps[i];
        if (!slots[i])
            continue;
        columns[i].ran++;
        if (step->kind != MARK) {
            site_of(body, step);
            replay(step, slots[i]);
        }
    }
}

HOT void count_calls(Body *body, const Column *columns)
{
    Step *calls = &body->steps[body->columns];
    for (Step *step = calls; step < calls + body->calls; step++) {
        size_t ran = columns[step->witness].ran;
        if (ran > 0) {
            Site *site = site_of(body, step);
            *(step->kind == ENTER ? &site->call.entered : &site->call.made) += ran;
        }
    }
}

/* Replays whole rows and then the one that is under way, whose iteration is current afterwards. */
HOT void sweep_rows(Body *body, Column *columns, const uintptr_t *slots, size_t rows)
{
    enum { FEWEST_FOR_CLUSTERS = 4 };
    if (UNLIKELY(now + (rows * TICK) >= (Time)LATHE_LAST_TICK * TICK))
        renumber_times();
    top->trips += rows;
    /* Clusters need every iteration to last one tick, which an interrupted one may not have. */
    if (rows >= FEWEST_FOR_CLUSTERS && LIKELY(now == top->from)) {
        Sweep sweep = {body, columns, slots, body->width, rows, now};
        measure_columns(&sweep);
        replay_clusters(&sweep);
        visit_iteration(sweep.start + (rows * TICK));
        slots += rows * body->width;
    } else {
        for (size_t i = 0; i < body->columns; i++)
            columns[i].ran = 0;
        for (; rows > 0; rows--, slots += body->width) {
            replay_row(body, columns, slots);
            visit_iteration(now + TICK);
        }
    }
    replay_row(body, columns, slots);
    count_calls(body, columns);
}

#endif
