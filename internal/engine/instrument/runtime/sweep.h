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
        visit_iteration(sweep->start + (row * TICK));
        for (const uint8_t *index = indices; index < indices + count; index++) {
            uintptr_t address = address_at(sweep, *index, row);
            if (address)
                replay(&steps[*index], address);
        }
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
    for (size_t i = 0; i < cluster->count; i++) {
        uintptr_t first = sweep->columns[cluster->indices[i]].first;
        low = first < low ? first : low;
    }
    int64_t ranks[MAX_STEPS];
    for (size_t i = 0; i < cluster->count; i++) {
        uint8_t index = cluster->indices[i];
        size_t offset = sweep->columns[index].first - low;
        size_t lane = offset < width ? 0 : offset / width;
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
    Stride stride = {sweep->columns[*index].first, sweep->columns[*index].stride, sweep->rows,
                     sweep->start};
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
        sweep->columns[index].extent.end = 0;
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
HOT void sort_by_address(Step *steps, const Column *columns, size_t count)
{
    uintptr_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t index = steps[i].by_address;
        if (LIKELY(columns[index].extent.low >= highest)) {
            highest = columns[index].extent.low;
            continue;
        }
        size_t at = i;
        for (; at > 0 && columns[steps[at - 1].by_address].extent.low > columns[index].extent.low;
             at--)
            steps[at].by_address = steps[at - 1].by_address;
        steps[at].by_address = index;
    }
}

/* A column whose tail is still to be replayed keeps its extent. */
HOT void replay_clusters(Sweep *sweep)
{
    Step *next = sweep->body->steps, *last = next + sweep->body->columns;
    const Column *columns = sweep->columns;
    sort_by_address(next, columns, sweep->body->columns);
    while (next < last) {
        Choice cluster;
        uint8_t leader = cluster.indices[0] = next++->by_address;
        uintptr_t end = columns[leader].extent.end;
        intptr_t stride = sweep->columns[leader].stride;
        if (end == 0)
            continue;
        for (cluster.count = 1; next < last && columns[next->by_address].extent.low < end; next++) {
            uint8_t index = cluster.indices[cluster.count++] = next->by_address;
            end = columns[index].extent.end > end ? columns[index].extent.end : end;
            stride = sweep->columns[index].stride == stride ? stride : SCATTERED;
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
    for (size_t index = 0; index < columns; index++) {
        uintptr_t tail =
            sweep->columns[index].extent.end ? address_at(sweep, index, sweep->rows) : 0;
        if (tail)
            replay(&steps[index], tail);
    }
}

COLD void sweep_by_columns(Sweep *sweep)
{
    const Step *step = sweep->body->steps;
    for (size_t index = 0, columns = sweep->body->columns; index < columns; index++, step++) {
        bool is_usual = LIKELY(step->site) && LIKELY(!is_settled(step->site)) &&
                        LIKELY(sweep->columns[index].first);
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

/* Of the first row, the columns before `replayed` are left out. */
COLD void sweep_row_by_row(Sweep *sweep, size_t replayed)
{
    Body *body = sweep->body;
    for (size_t row = 0; row <= sweep->rows; row++) {
        if (row > 0)
            visit_iteration(now + TICK);
        for (size_t index = row ? 0 : replayed; index < body->columns; index++) {
            Step *step = &body->steps[index];
            uintptr_t address = step->kind == MARK ? 0 : address_at(sweep, index, row);
            if (address) {
                site_of(body, step);
                replay(step, address);
            }
        }
    }
    for (Step *call = &body->steps[body->columns], *end = call + body->calls; call < end; call++)
        if (sweep->columns[call->witness].stride == SCATTERED)
            measure_scattered(sweep, call->witness);
    for (size_t index = 0; index < replayed; index++)
        sweep->columns[index].filled -= body->steps[index].stride != SCATTERED;
}

HOT void count_calls(Body *body, const Column *columns)
{
    Step *calls = &body->steps[body->columns];
    for (Step *step = calls, *end = calls + body->calls; step < end; step++) {
        size_t made = columns[step->witness].filled;
        if (made > 0) {
            Site *site = site_of(body, step);
            *(step->kind == ENTER ? &site->call.entered : &site->call.made) += made;
        }
    }
}

/* Afterwards the tail's iteration is the current one. describe_columns explains most parameters. */
HOT void sweep_rows(Sweep *sweep, const uintptr_t *head, size_t later, size_t passed,
                    size_t replayed)
{
    enum { FEWEST_FOR_COLUMNS = 4 };
    prepare_ticks(sweep->rows);
    top->trips += sweep->rows;
    /* Columns need every iteration to last one tick, which an interrupted one does not. */
    if (sweep->rows >= FEWEST_FOR_COLUMNS && LIKELY(now == top->from) && LIKELY(!replayed)) {
        sweep->start = now;
        describe_columns(sweep, head, later, passed, true);
        (sweep->rows < LATHE_MANY_ROWS && only_reads(sweep->body) ? sweep_by_columns
                                                                  : sweep_by_clusters)(sweep);
    } else {
        describe_columns(sweep, head, later, passed, false);
        sweep_row_by_row(sweep, replayed);
    }
    count_calls(sweep->body, sweep->columns);
}

#endif
