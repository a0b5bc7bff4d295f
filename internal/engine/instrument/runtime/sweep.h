/* Replays many iterations of an innermost loop at once, with the result of doing so in order.
 *
 * Such a loop calls no hooks, and logs addresses. Only the order of the accesses to one
 * location matters, so columns fall into clusters that share no memory, and most clusters
 * have a quicker way than row by row.
 */
#ifndef LATHE_SWEEP_H
#define LATHE_SWEEP_H

#include "reads.h"

/* From so many rows on, it pays to put overlapping reads in an order that suits vectors. Tests
 * lower this. */
#ifndef LATHE_MANY_ROWS
#define LATHE_MANY_ROWS 32
#endif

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
    if (is_settled(step->site))
        return;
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
    uintptr_t low = UINTPTR_MAX;
    for (size_t i = 0; i < cluster->count; i++)
        low = sweep->slots[cluster->indices[i]] < low ? sweep->slots[cluster->indices[i]] : low;
    int64_t ranks[MAX_STEPS];
    for (size_t i = 0; i < cluster->count; i++) {
        uint8_t index = cluster->indices[i];
        size_t offset = sweep->slots[index] - low, lane = offset < width ? 0 : offset / width;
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
    Stride stride = {sweep->slots[*index], sweep->strides[*index], sweep->rows, sweep->start};
    if (step->kind > WRITE_SCALAR || (stride.bytes & (intptr_t)(step->size - 1)))
        replay_rows(sweep, index, 1, 1);
    else
        (step->kind == READ_SCALAR ? read_strided : write_strided)(step->site, step->size, &stride);
}

HOT void sort_by_column(Choice *cluster)
{
    int64_t ranks[MAX_STEPS];
    for (size_t i = 0; i < cluster->count; i++)
        insert_by_rank(cluster->indices, ranks, i, cluster->indices[i]);
}

/* Takes the tail too. Returns false, having done nothing, unless the columns only read. */
HOT bool replay_as_reads(Sweep *sweep, Choice *cluster)
{
    const Step *steps = sweep->body->steps;
    for (size_t i = 0; i < cluster->count; i++)
        if (steps[cluster->indices[i]].kind != READ_SCALAR)
            return false;
    sort_by_column(cluster);
    visit_iteration(sweep->start);
    for (size_t i = 0; i < cluster->count; i++) {
        uint8_t index = cluster->indices[i];
        replay_reads(sweep, index, &steps[index]);
        sweep->extents[index].end = 0;
    }
    return true;
}

/* The stride is that of all its columns. */
HOT void replay_cluster(Sweep *sweep, Choice *cluster, intptr_t stride)
{
    bool moves = stride != 0 && stride != SCATTERED;
    bool prefers_lanes = moves && cluster->count > 1 && sweep->rows >= LATHE_MANY_ROWS;
    if (!prefers_lanes && replay_as_reads(sweep, cluster))
        return;
    if (moves && (cluster->count == 1 || order_by_lane(sweep, cluster, stride))) {
        for (size_t i = 0; i < cluster->count; i++)
            replay_strided(sweep, &cluster->indices[i]);
        return;
    }
    sort_by_column(cluster);
    /* Where every iteration does the same to the same memory, the last stands for all but the
     * first. */
    replay_rows(sweep, cluster->indices, cluster->count, stride == 0 ? sweep->rows - 1 : 1);
}

/* The order rarely changes between sweeps, so this mostly only checks it. */
HOT void sort_by_address(Step *steps, const struct Extent *extents, size_t count)
{
    uintptr_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t index = steps[i].by_address;
        if (LIKELY(extents[index].low >= highest)) {
            highest = extents[index].low;
            continue;
        }
        size_t at = i;
        for (; at > 0 && extents[steps[at - 1].by_address].low > extents[index].low; at--)
            steps[at].by_address = steps[at - 1].by_address;
        steps[at].by_address = index;
    }
}

/* A column whose tail is still to be replayed keeps its extent. */
HOT void replay_clusters(Sweep *sweep)
{
    Step *next = sweep->body->steps, *last = next + sweep->body->columns;
    const struct Extent *extents = sweep->extents;
    sort_by_address(next, extents, sweep->body->columns);
    while (next < last) {
        Choice cluster;
        uint8_t leader = cluster.indices[0] = next++->by_address;
        uintptr_t end = extents[leader].end;
        intptr_t stride = sweep->strides[leader];
        if (end == 0)
            continue;
        for (cluster.count = 1; next < last && extents[next->by_address].low < end; next++) {
            uint8_t index = cluster.indices[cluster.count++] = next->by_address;
            end = extents[index].end > end ? extents[index].end : end;
            stride = sweep->strides[index] == stride ? stride : SCATTERED;
        }
        replay_cluster(sweep, &cluster, stride);
    }
}

COLD void sweep_by_clusters(Sweep *sweep)
{
    const Step *steps = sweep->body->steps;
    const size_t columns = sweep->body->columns;
    for (size_t index = 0; index < columns; index++)
        measure_column(sweep, index);
    replay_clusters(sweep);
    visit_iteration(sweep->start + (sweep->rows * TICK));
    const uintptr_t *tail = sweep->slots + (sweep->rows * sweep->width);
    for (size_t index = 0; index < columns; index++)
        if (tail[index] && sweep->extents[index].end)
            replay(&steps[index], tail[index]);
}

COLD void sweep_by_columns(Sweep *sweep)
{
    const Step *step = sweep->body->steps;
    for (size_t index = 0, columns = sweep->body->columns; index < columns; index++, step++) {
        bool is_usual =
            LIKELY(step->site) && LIKELY(!is_settled(step->site)) && LIKELY(sweep->slots[index]);
        if (is_usual || measure_column(sweep, index).end)
            replay_reads(sweep, index, step);
    }
    visit_iteration(sweep->start + (sweep->rows * TICK));
}

/* The writes and births of settled sites do not count. */
HOT bool only_reads(Body *body)
{
    for (; body->leading_reads < body->columns; body->leading_reads++) {
        const Step *step = &body->steps[body->leading_reads];
        if (step->kind != READ_SCALAR && step->kind != MARK &&
            !(step->site && is_settled(step->site)))
            return false;
    }
    return true;
}

COLD void sweep_row_by_row(Sweep *sweep)
{
    Body *body = sweep->body;
    for (size_t index = 0; index < body->columns; index += LANES)
        *(volatile Slots *)&sweep->filled[index] = (Slots){0};
    const uintptr_t *slots = sweep->slots;
    for (size_t row = 0; row <= sweep->rows; row++, slots += sweep->width) {
        if (row > 0)
            visit_iteration(now + TICK);
        for (size_t index = 0; index < body->columns; index++) {
            Step *step = &body->steps[index];
            if (!slots[index])
                continue;
            sweep->filled[index]++;
            if (step->kind != MARK) {
                site_of(body, step);
                replay(step, slots[index]);
            }
        }
    }
}

HOT void count_calls(Body *body, const size_t *filled)
{
    Step *calls = &body->steps[body->columns];
    for (Step *step = calls, *end = calls + body->calls; step < end; step++) {
        if (filled[step->witness] > 0) {
            Site *site = site_of(body, step);
            *(step->kind == ENTER ? &site->call.entered : &site->call.made) +=
                filled[step->witness];
        }
    }
}

/* Afterwards the tail's iteration is the current one. */
HOT void sweep_rows(Sweep *sweep)
{
    enum { FEWEST_FOR_COLUMNS = 4 };
    prepare_ticks(sweep->rows);
    top->trips += sweep->rows;
    /* Columns need every iteration to last one tick, which an interrupted one does not. */
    if (sweep->rows >= FEWEST_FOR_COLUMNS && LIKELY(now == top->from)) {
        sweep->start = now;
        find_strides(sweep);
        (sweep->rows < LATHE_MANY_ROWS && only_reads(sweep->body) ? sweep_by_columns
                                                                  : sweep_by_clusters)(sweep);
    } else {
        sweep_row_by_row(sweep);
    }
    count_calls(sweep->body, sweep->filled);
}

#endif
