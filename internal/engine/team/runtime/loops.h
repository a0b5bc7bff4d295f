/* Worksharing loops, sections, single, ordered, taskloop and simd. */
#ifndef LATHE_LOOPS_H
#define LATHE_LOOPS_H

#include "regions.h"

/* libomp's numbers. */
enum {
    STATIC_CHUNKED = 33,
    STATIC = 34,
    STATIC_BALANCED_CHUNKED = 45,
    ORDERED_OFFSET = 32,
    FIRST_ORDERED = 65,
    LAST_ORDERED = 71,
    DISTRIBUTE_CHUNKED = 91,
    SCHEDULE_MASK = 0xffff,
};

static Loop *begin_loop(Thread *t, Site *directive, uint64_t count)
{
    Loop *loop = checked(malloc(sizeof *loop));
    memset(loop, 0, offsetof(Loop, handed));
    loop->outer = t->loop, loop->region = t->region, loop->count = count;
    loop->is_checked = t->region->is_checked;
    loop->outer_directive = t->stamp.directive;
    if (loop->is_checked) {
        LOG("loop", key_of(t->region->directive), key_of(directive), count > 1);
        loop->start = loop->iteration_start = tick(t);
        loop->private_since = t->region->start;
        t->stamp.directive = number_of(directive);
        copy_clock(&loop->handed, &t->handed);
    }
    return t->loop = loop;
}

static Loop *begin_shared_loop(Thread *t, uint64_t count)
{
    Loop *loop = begin_loop(t, __lathe_check_caller, count);
    loop->serial = ++t->region->loops_begun;
    return loop;
}

static void end_loop(Thread *t)
{
    Loop *loop = t->loop;
    if (loop->is_checked) {
        Time end = tick(t);
        if (!loop->is_taskloop)
            APPEND(t->past_loops, (PastLoop){loop->start, end, loop->shape});
        t->stamp.directive = loop->outer_directive;
        t->stamp.after_ordered = false;
    }
    t->loop = loop->outer;
    free(loop);
}

void __lathe_check_iteration(void)
{
    Thread *t = self;
    Loop *loop = t ? t->loop : NULL;
    if (!loop || !loop->is_checked)
        return;
    loop->iteration_start = tick(t);
    t->stamp.after_ordered = false;
    if (t->has_handed) {
        copy_clock(&t->handed, &loop->handed);
        t->has_handed = false;
    }
}

/* The first of count things that goes to a thread, when each gets one block. */
static uint64_t block_start(uint64_t count, const Region *region, int number)
{
    uint64_t size = (uint64_t)region->size, before = (uint64_t)number;
    return before * (count / size) + MIN(before, count % size);
}

/* clang counts every loop upwards in steps of one. */
typedef struct {
    uint64_t lower, upper, stride;
} Range;

static Range share_statically(int32_t schedule, int32_t *is_last, Range all, int64_t given_chunk)
{
    Thread *t = me();
    const Region *region = t->region;
    uint64_t count = all.upper - all.lower + 1, chunk = (uint64_t)MAX(given_chunk, 1);
    uint64_t size = (uint64_t)region->size, number = (uint64_t)region->number;
    schedule &= SCHEDULE_MASK;
    bool is_chunked = schedule == STATIC_CHUNKED || schedule == STATIC_BALANCED_CHUNKED ||
                      schedule == DISTRIBUTE_CHUNKED;
    begin_shared_loop(t, count)->shape = mix(count, is_chunked ? chunk : 0) | 1;
    if (is_chunked) {
        uint64_t lower = all.lower + number * chunk;
        *is_last = count && (count - 1) / chunk % size == number;
        return (Range){lower, lower + chunk - 1, size * chunk};
    }
    uint64_t first = block_start(count, region, region->number),
             end = block_start(count, region, region->number + 1);
    *is_last = first < end && end == count;
    return (Range){all.lower + first, all.lower + end - 1, count};
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define STATIC_INIT(name, Counter, Step)                                                           \
    void name(void *at, int32_t id, int32_t schedule, int32_t *is_last, Counter *lower,            \
              Counter *upper, Step *stride, Step step, Step chunk)                                 \
    {                                                                                              \
        Range all = {(uint64_t)*lower, *upper < *lower ? (uint64_t)*lower - 1 : (uint64_t)*upper,  \
                     1};                                                                           \
        Range own = share_statically(schedule, is_last, all, chunk);                               \
        if (*upper >= *lower)                                                                      \
            *lower = (Counter)own.lower, *upper = (Counter)own.upper, *stride = (Step)own.stride;  \
    }

STATIC_INIT(STAND_IN(__kmpc_for_static_init_4), int32_t, int32_t)
STATIC_INIT(STAND_IN(__kmpc_for_static_init_4u), uint32_t, int32_t)
STATIC_INIT(STAND_IN(__kmpc_for_static_init_8), int64_t, int64_t)
STATIC_INIT(STAND_IN(__kmpc_for_static_init_8u), uint64_t, int64_t)

void STAND_IN(__kmpc_for_static_fini)(void) { end_loop(self); }

static void begin_dispatch(int32_t schedule, uint64_t first, uint64_t count, int64_t chunk)
{
    Loop *loop = begin_shared_loop(me(), count);
    schedule &= SCHEDULE_MASK;
    loop->is_ordered = schedule >= FIRST_ORDERED && schedule <= LAST_ORDERED;
    if (loop->is_ordered)
        schedule -= ORDERED_OFFSET;
    loop->first = first;
    loop->chunk = (uint64_t)MAX(chunk, 1);
    if (schedule == STATIC || schedule == STATIC_CHUNKED) {
        loop->is_static = schedule == STATIC_CHUNKED;
        loop->shape = mix(count, loop->is_static ? loop->chunk : 0) | 1;
    }
}

/* A dynamic loop deals out its first chunks in turn, so that neighbours meet on different threads.
 * The rest go in blocks, since each change of thread in an ordered loop costs microseconds. */
static bool is_own_chunk(const Loop *loop, uint64_t index, uint64_t chunks_in_all)
{
    enum { DEALT_CHUNKS = 96 };
    const Region *region = loop->region;
    uint64_t dealt = loop->is_static ? chunks_in_all : loop->shape ? 0 : DEALT_CHUNKS;
    if (index < dealt)
        return index % (uint64_t)region->size == (uint64_t)region->number;
    return index - dealt >= block_start(chunks_in_all - dealt, region, region->number) &&
           index - dealt < block_start(chunks_in_all - dealt, region, region->number + 1);
}

static bool next_chunk(int32_t *is_last, Range *range)
{
    Loop *loop = self->loop;
    uint64_t chunks_in_all = (loop->count + loop->chunk - 1) / loop->chunk;
    while (loop->next_chunk < chunks_in_all && !is_own_chunk(loop, loop->next_chunk, chunks_in_all))
        loop->next_chunk++;
    if (loop->next_chunk == chunks_in_all) {
        end_loop(self);
        return false;
    }
    loop->iteration = loop->next_chunk++ * loop->chunk;
    uint64_t end = MIN(loop->iteration + loop->chunk, loop->count);
    *range = (Range){loop->first + loop->iteration, loop->first + end - 1, 1};
    *is_last = end == loop->count;
    return true;
}

/* How many iterations of each ordered loop have had their turn. */
static uint64_t *ordered_progress(const Loop *loop)
{
    return find_or_add(&signals, mix(loop->serial, 1), sizeof(uint64_t));
}

static void await_ordered_turn(Thread *t)
{
    const uint64_t *progress = ordered_progress(t->loop);
    WAIT_UNTIL(t, *progress >= t->loop->iteration);
}

static Time *ordered_signal(const Loop *loop)
{
    return signal_for(mix(loop->serial, loop->region->is_team ? 2 : loop->start + 2));
}

static bool is_in_ordered_loop(const Thread *t)
{
    return t->loop && t->loop->is_checked && t->loop->is_ordered;
}

void STAND_IN(__kmpc_ordered)(void)
{
    Thread *t = me();
    if (!is_in_ordered_loop(t))
        return;
    if (t->region->is_team)
        await_ordered_turn(t);
    receive_signal(t, ordered_signal(t->loop));
    t->is_in_ordered = true;
}

void STAND_IN(__kmpc_end_ordered)(void)
{
    Thread *t = self;
    if (!is_in_ordered_loop(t))
        return;
    send_signal(t, ordered_signal(t->loop));
    t->stamp.after_ordered = true;
    t->is_in_ordered = false;
    if (t->region->is_team)
        *ordered_progress(t->loop) = t->loop->iteration + 1;
}

static void end_ordered_iteration(Thread *t)
{
    if (t->region->is_team) {
        await_ordered_turn(t);
        uint64_t *progress = ordered_progress(t->loop);
        *progress = MAX(*progress, t->loop->iteration + 1);
    }
    t->loop->iteration++;
}

#define DISPATCH(init, next, finish, Counter, Step)                                                \
    void init(void *at, int32_t id, int32_t schedule, Counter lower, Counter upper, Step step,     \
              Step chunk)                                                                          \
    {                                                                                              \
        uint64_t count = upper < lower ? 0 : (uint64_t)upper - (uint64_t)lower + 1;                \
        begin_dispatch(schedule, (uint64_t)lower, count, chunk);                                   \
    }                                                                                              \
    int32_t next(void *at, int32_t id, int32_t *is_last, Counter *lower, Counter *upper,           \
                 Step *stride)                                                                     \
    {                                                                                              \
        Range range;                                                                               \
        if (!next_chunk(is_last, &range))                                                          \
            return 0;                                                                              \
        *lower = (Counter)range.lower, *upper = (Counter)range.upper, *stride = 1;                 \
        return 1;                                                                                  \
    }                                                                                              \
    void finish(void) { end_ordered_iteration(self); }

DISPATCH(STAND_IN(__kmpc_dispatch_init_4), STAND_IN(__kmpc_dispatch_next_4),
         STAND_IN(__kmpc_dispatch_fini_4), int32_t, int32_t)
DISPATCH(STAND_IN(__kmpc_dispatch_init_4u), STAND_IN(__kmpc_dispatch_next_4u),
         STAND_IN(__kmpc_dispatch_fini_4u), uint32_t, int32_t)
DISPATCH(STAND_IN(__kmpc_dispatch_init_8), STAND_IN(__kmpc_dispatch_next_8),
         STAND_IN(__kmpc_dispatch_fini_8), int64_t, int64_t)
DISPATCH(STAND_IN(__kmpc_dispatch_init_8u), STAND_IN(__kmpc_dispatch_next_8u),
         STAND_IN(__kmpc_dispatch_fini_8u), uint64_t, int64_t)

/* NOLINTEND(bugprone-macro-parentheses) */

void STAND_IN(__kmpc_dispatch_deinit)(void) {}

/* The last thread runs a single, which then differs from the master. */
int32_t STAND_IN(__kmpc_single)(void)
{
    Thread *t = me();
    if (t->region->number != t->region->size - 1)
        return 0;
    begin_loop(t, __lathe_check_caller, 2);
    return 1;
}

void STAND_IN(__kmpc_end_single)(void) { end_loop(self); }

/* Loops with ordered(n), whose iterations wait for others by their counters. */
typedef struct {
    int64_t lower, count, step;
} Dimension;

enum { MAX_DIMENSIONS = 16 };
static PER_THREAD Dimension dimensions[MAX_DIMENSIONS];
static PER_THREAD int dimension_count;

void STAND_IN(__kmpc_doacross_init)(void *at, int32_t id, int32_t count, const Dimension *given)
{
    dimension_count = MIN(count, MAX_DIMENSIONS);
    memcpy(dimensions, given, (size_t)dimension_count * sizeof *given);
}

/* Returns 0 for an iteration that the loop does not have. */
static uint64_t iteration_key(const Loop *loop, const int64_t *counters)
{
    uint64_t key = mix(loop->serial, loop->region->is_team ? 3 : loop->start + 3);
    for (int i = 0; i < dimension_count; i++) {
        if (counters[i] < 0 || counters[i] >= dimensions[i].count)
            return 0;
        key = mix(key, (uint64_t)counters[i]);
    }
    return key;
}

void STAND_IN(__kmpc_doacross_wait)(void *at, int32_t id, const int64_t *counters)
{
    Thread *t = self;
    uint64_t key = t->loop->is_checked ? iteration_key(t->loop, counters) : 0;
    if (!key)
        return;
    if (t->region->is_team)
        WAIT_UNTIL(t, find(&signals, key));
    receive_signal(t, find(&signals, key));
}

void STAND_IN(__kmpc_doacross_post)(void *at, int32_t id, const int64_t *counters)
{
    if (self->loop->is_checked)
        send_signal(self, signal_for(iteration_key(self->loop, counters)));
}

void STAND_IN(__kmpc_doacross_fini)(void) {}

/* One task runs the whole loop, whose iterations are compared however the tasks would divide them.
 */
void STAND_IN(__kmpc_taskloop)(void *at, int32_t id, Block *block, int32_t is_parallel)
{
    Thread *t = me();
    Task *task = begin_task(t, block, is_parallel && defers_tasks(t));
    Loop *loop = begin_loop(t, header_of(block)->directive, block->upper - block->lower + 1);
    loop->is_taskloop = true;
    loop->private_since = header_of(block)->allocated;
    if (!task->is_deferred)
        loop->private_since = 0;
    block->is_last = 1;
    run_entry(task);
    end_loop(t);
    end_task(t);
}

void STAND_IN(__kmpc_taskloop_5)(void *at, int32_t id, Block *block, int32_t is_parallel)
{
    STAND_IN(__kmpc_taskloop)(at, id, block, is_parallel);
}

static Simd *spare_simds;

/* safe_length is 0 for a loop without safelen. */
void __lathe_check_simd_begin(Site *directive, uint64_t safe_length)
{
    if (!is_selected(directive))
        return;
    Thread *t = me();
    enter_runtime();
    Simd *simd = spare_simds ? spare_simds : checked(calloc(1, sizeof *simd));
    spare_simds = simd->outer;
    simd->outer = t->simd, simd->directive = directive;
    simd->iterations = 0, simd->safe_length = safe_length;
    simd->start = tick(t);
    if (!t->is_working && !t->simd)
        last_barrier = simd->start;
    t->simd = simd;
    update_recorder(t);
}

static Simd *current_simd(const Site *directive)
{
    return self && self->simd && self->simd->directive == directive ? self->simd : NULL;
}

void __lathe_check_simd_iteration(Site *directive)
{
    Simd *simd = current_simd(directive);
    if (simd)
        simd->starts[simd->iterations++ % SIMD_WINDOW] = tick(self);
}

void __lathe_check_simd_end(Site *directive)
{
    Simd *simd = current_simd(directive);
    if (!simd)
        return;
    LOG("simd", directive->key, simd->iterations > 1);
    self->simd = simd->outer;
    simd->outer = spare_simds;
    spare_simds = simd;
    update_recorder(self);
    leave_runtime();
}

#endif
