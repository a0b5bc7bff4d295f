/* Decides whether two accesses to one place may happen at the same time. */
#ifndef LATHE_RACES_H
#define LATHE_RACES_H

#include "locks.h"
#include "loops.h"

/* The traits of an access, from the rewriter. */
enum {
    WRITES = 1,
    /* The value that is read decides something, and does not only go into an update. */
    OBSERVES = 2,
    ATOMIC = 4,
    RELEASES = 8,
    VOLATILE = 16,
    /* A scalar that only simd lanes share. A compiler gives each lane its own unless a value is
       carried. */
    IN_REGISTER = 32,
    /* A library reads it, perhaps with padding. */
    IN_BULK = 64,
};

/* What runs side by side. log.go has the same list. */
typedef enum { NOTHING, THREADS, ITERATIONS, TASKS, LANES } Between;

typedef struct {
    Between between;
    /* Both may have touched one thread's own share, and then would not meet on two. */
    bool is_doubtful;
    Site *directive;
} Relation;

static bool lies_in_other_shape(const Thread *t, const Loop *loop, Time time)
{
    for (size_t i = t->past_loops.count; i > 0 && t->past_loops.items[i - 1].to > time; i--) {
        const PastLoop *past = &t->past_loops.items[i - 1];
        if (past->from <= time)
            return past->from >= loop->region->start &&
                   (!past->shape || past->shape != loop->shape);
    }
    return false;
}

/* Work that ran on this thread might have gone to another, unless the memory would have gone with
 * it. */
static Relation relate_on_thread(const Thread *t, const Cell *cell, Time time)
{
    if (cell->marks & THREAD_LOCAL)
        return (Relation){.between = NOTHING};
    for (const Loop *loop = t->loop; loop; loop = loop->outer) {
        if (!loop->is_checked || time >= loop->iteration_start ||
            is_own(t, cell->born, loop->private_since))
            continue;
        if (time >= loop->start || (!loop->is_taskloop && lies_in_other_shape(t, loop, time)))
            return (Relation){loop->is_taskloop ? TASKS : ITERATIONS, loop->region->is_personal,
                              loop->region->directive};
    }
    if (t->unjoined.count && is_unjoined(t, time)) {
        bool is_local = (cell->marks & ON_STACK) && is_own(t, cell->born, t->region->start);
        return (Relation){TASKS, t->task->is_personal && !is_local, t->region->directive};
    }
    return (Relation){.between = NOTHING};
}

/* Spares the following accesses the question of how they relate to recent ones. */
static void widen_order(Thread *t)
{
    Time since = t->unjoined.count ? t->unjoined.items[t->unjoined.count - 1].to : 0;
    for (const Loop *loop = t->loop; loop; loop = loop->outer)
        if (loop->is_checked)
            since = MAX(since, loop->iteration_start);
    order_since(t, t->simd ? t->stamp.time : since);
}

/* A quick test that may miss an order, but never invents one. */
HOT bool surely_precedes(const Thread *t, Stamp earlier)
{
    return earlier.bits - t->unsure_from >= t->unsure_length[earlier.thread];
}

static Relation relate(const Thread *t, const Cell *cell, Stamp earlier)
{
    /* What an iteration does after its ordered part is not handed to the next one. */
    if (!t->is_working || (earlier.time < t->handed.of[earlier.thread] && !earlier.after_ordered))
        return (Relation){.between = NOTHING};
    if (earlier.thread != t->stamp.thread)
        return (Relation){THREADS, false, current_fork->region.directive};
    return relate_on_thread(t, cell, earlier.time);
}

/* Returns how many iterations of a simd loop ago a time was, or 0 if that is none or a safe number.
 */
static uint64_t lane_distance(const Simd *simd, Time time)
{
    if (time < simd->start)
        return 0;
    uint64_t low = 0, high = MIN(simd->iterations, SIMD_WINDOW);
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (simd->starts[(simd->iterations - 1 - middle) % SIMD_WINDOW] > time)
            low = middle + 1;
        else
            high = middle;
    }
    return simd->safe_length && low >= MIN(simd->safe_length, SIMD_WINDOW) ? 0 : low;
}

static void log_race(Relation relation, Access earlier, Access later, uint64_t distance)
{
    LOG("race", key_of(relation.directive), relation.between, distance,
        key_of(site_with(earlier.site)), earlier.writes,
        key_of(directive_with(earlier.stamp.directive)), key_of(site_with(later.site)),
        later.writes, key_of(directive_with(later.stamp.directive)));
}

/* Vector code runs each statement for all lanes before the next, which keeps a dependency that
 * points down the text. */
static void compare_lanes(const Thread *t, Access earlier, Access later, unsigned traits)
{
    const Site *from = site_with(earlier.site), *to = site_with(later.site);
    if (earlier.stamp.thread != later.stamp.thread || !from || !to || from->order < to->order ||
        ((traits & IN_REGISTER) && (traits & WRITES)) ||
        (earlier.locks & later.locks & ATOMIC_LOCK))
        return;
    for (const Simd *simd = t->simd; simd; simd = simd->outer) {
        uint64_t distance = lane_distance(simd, earlier.stamp.time);
        if (distance)
            log_race((Relation){LANES, false, simd->directive}, earlier, later, distance);
    }
}

static bool is_impersonal(Access access)
{
    return access.site && (site_with(access.site)->traits & IS_IMPERSONAL);
}

COLD void compare(Thread *t, const Cell *cell, Access earlier, Access later, unsigned traits)
{
    widen_order(t);
    if ((cell->marks & EXEMPT) || surely_precedes(t, earlier.stamp))
        return;
    if (t->simd)
        compare_lanes(t, earlier, later, traits);
    Relation relation =
        traits & IN_REGISTER ? (Relation){.between = NOTHING} : relate(t, cell, earlier.stamp);
    if (!relation.between)
        return;
    uint32_t common = earlier.locks & later.locks;
    if (common) {
        if ((common & PROGRAM_LOCKS) && (traits & OBSERVES))
            receive_signal(t, lock_signals[__builtin_ctz(common)].of);
    } else if (relation.is_doubtful && !(is_impersonal(earlier) && is_impersonal(later))) {
        LOG("personal", key_of(relation.directive));
    } else {
        log_race(relation, earlier, later, 0);
    }
}

COLD void keep_read(Thread *t, Cell *cell, Access read)
{
    widen_order(t);
    Access *oldest = &cell->reads[0];
    bool is_in_lane = t->simd && oldest->stamp.time >= t->simd->start;
    if (is_in_lane || (read.locks & ~oldest->locks) || relate(t, cell, oldest->stamp).between)
        cell->reads[1] = read;
    else
        *oldest = read;
}

COLD void read_cell(Thread *t, Cell *cell, Access read, unsigned traits)
{
    if (!surely_precedes(t, cell->write.stamp))
        compare(t, cell, cell->write, read, traits);
    else if ((cell->marks & UNSET_COPY) && t->is_working && !cell->write.stamp.time &&
             is_own(t, cell->born, t->region->start) && !(traits & IN_BULK))
        LOG("unset", key_of(t->region->directive), key_of(site_with(read.site)),
            key_of(directive_with(read.stamp.directive)));
    Access *oldest = &cell->reads[0], *newest = &cell->reads[1];
    bool is_of_other_thread = oldest->stamp.thread != read.stamp.thread && !t->has_handed;
    if (oldest->stamp.time < last_barrier)
        *oldest = read;
    else if (!is_of_other_thread && oldest->stamp.time != read.stamp.time &&
             newest->stamp.time != read.stamp.time)
        keep_read(t, cell, read);
    else if (is_of_other_thread || (oldest->locks & ~read.locks))
        *newest = read;
}

COLD void write_cell(Thread *t, Cell *cell, Access write, unsigned traits)
{
    if (!surely_precedes(t, cell->write.stamp))
        compare(t, cell, cell->write, write, traits);
    for (int i = 0; i < 2; i++)
        if (!surely_precedes(t, cell->reads[i].stamp))
            compare(t, cell, cell->reads[i], write, traits);
    if (__builtin_expect(write.locks & ~cell->write.locks, 0) &&
        cell->write.stamp.time >= last_barrier &&
        (cell->reads[0].stamp.time < last_barrier || cell->reads[0].locks))
        cell->reads[0] = cell->write;
    cell->write = write;
}

/* Takes an access without locks to a cell whose history all precedes it, or returns false. */
HOT bool touch_in_order(const Thread *t, Cell *cell, Access access, bool writes)
{
    Access *oldest = &cell->reads[0];
    if (!LIKELY(surely_precedes(t, cell->write.stamp)) ||
        !LIKELY(surely_precedes(t, oldest->stamp)))
        return false;
    if (writes ? !surely_precedes(t, cell->reads[1].stamp)
               : oldest->locks || (cell->marks & UNSET_COPY))
        return false;
    *(writes ? &cell->write : oldest) = access;
    return true;
}

HOT void touch(Thread *t, Site *site, uintptr_t address, size_t size, unsigned traits)
{
    Access access = {t->stamp, id_of(site ? site : __lathe_check_caller), traits & WRITES,
                     t->locks | (traits & ATOMIC ? ATOMIC_LOCK : 0)};
    for (size_t part; size; address += part, size -= part) {
        part = within_line(address, size);
        Cells cells = cells_at(address, part);
        Cell *cell = cells.first;
        if (!access.locks)
            for (; cell < cells.end && touch_in_order(t, cell, access, traits & WRITES); cell++)
                __builtin_prefetch(cells.ahead++, 1);
        /* Only the first bytes must have a value: padding may follow. */
        for (; cell < cells.end; cell++)
            (traits & WRITES ? write_cell : read_cell)(
                t, cell, access, cell == cells.first ? traits : traits | IN_BULK);
        traits |= IN_BULK;
    }
}

/* An access that may be part of a hand-over between threads. */
COLD void touch_in_sync(Thread *t, Site *site, uintptr_t address, size_t size, unsigned traits)
{
    bool is_flag = traits & (ATOMIC | VOLATILE);
    if (is_flag && (traits & OBSERVES))
        spend(t, POLL_COST);
    /* A ticket or a buffer from a pool tells threads apart as their number does. */
    if ((traits & OBSERVES) && ((traits & ATOMIC) || (t->locks & PROGRAM_LOCKS)) && !t->loop &&
        t->is_working)
        t->region->is_personal = true;
    const Time *signal = is_flag && (traits & OBSERVES) ? find(&signals, address) : NULL;
    touch(t, site, address, size, traits);
    if (signal)
        receive_signal(t, signal);
    if (is_flag && (traits & WRITES) && t->is_working &&
        ((traits & RELEASES) || t->flushed >= last_barrier))
        send_signal(t, signal_for(address));
}

#endif
