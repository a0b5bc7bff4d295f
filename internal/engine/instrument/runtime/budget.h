/* Keeps recording within a time budget. The rewriter gives each loop and function a plain copy,
 * and a loop's header, or a recursive call, asks here whether to run that copy for a while.
 *
 * Half of the budget is spent at once. From then on, pauses earn the time for short bursts of
 * recording, which so reach every phase of the run. The rest is a reserve, for seeing two whole
 * iterations of loops whose iterations outlast a burst.
 */
#ifndef LATHE_BUDGET_H
#define LATHE_BUDGET_H

#include "context.h"
#include "hooks.h"

#include <time.h>

typedef int64_t Nanoseconds;

enum {
    /* Loop headers between two looks at the clock. */
    FUEL = 1024,
    /* Pausing for this long earns one unit of recording. */
    PAUSE_PER_CREDIT = 5,
    SHORTEST_BURST = 1000000,
    SHORTEST_WAIT = 250000,
    /* A loop's first iterations in a context are never skipped. Each may be a phase of its own. */
    YOUNG_ITERATIONS = 16,
    /* Only the outermost loops are timed, so that deep recursion costs nothing here. */
    TIMED_SPANS = 64,
};

/* All processes of a run share this, through the file that LATHE_BUDGET_FILE names. */
typedef struct {
    Nanoseconds free, reserve, overdraft;
} Funds;

/* What pauses did to a loop. A context's own site stands for its recursion and its libraries'
 * loops. */
typedef struct {
    uint64_t asked, skipped;
    /* When this many are skipped, the next iteration is entered whatever the credit. */
    uint64_t next_visit;
    /* Iterations that were recorded with a pause inside them. */
    uint64_t partial;
    /* Iterations before the first pause, and the most that were recorded whole in a row. */
    uint64_t first, streak;
    Nanoseconds paused, paused_in_iteration, longest_iteration, reserve_used;
} Gaps;

static Funds *funds;
static Gaps *gaps;
static Nanoseconds credit, last_look, all_paused;
/* The process's CPU time at the last look. */
static Nanoseconds cpu_time;
/* Set from when the credit runs out until it buys a burst. */
static bool is_saving;
/* The loop that the reserve is paying for, or NULL. */
static Gaps *awaited;

static struct {
    Site *site, *context, *caller;
    uint64_t iterations;
    /* Set while nothing has been recorded since, so that the same loop may go on with more. */
    bool may_continue;
    Nanoseconds length;
} last_pause;

static Nanoseconds read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return ((Nanoseconds)time.tv_sec * 1000000000) + time.tv_nsec;
}

static void budget_start(void)
{
    const char *path = getenv("LATHE_BUDGET_FILE");
    if (!path || !*path)
        return;
    int saved_errno = errno;
    int file = open(path, O_RDWR | O_CLOEXEC);
    funds = mmap(NULL, sizeof *funds, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (file < 0 || funds == MAP_FAILED)
        fail("cannot open LATHE_BUDGET_FILE");
    close(file);
    gaps = reserve(MAX_SITES * sizeof(Gaps));
    last_look = read_clock(CLOCK_MONOTONIC);
    cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    errno = saved_errno;
}

/* Waiting for input or for a CPU is no cost of recording. The clock that leaves it out takes a
 * system call, so it is read only after a stretch that is long enough to hold a wait. */
static Nanoseconds time_since_last_look(void)
{
    Nanoseconds before = last_look;
    Nanoseconds elapsed = (last_look = read_clock(CLOCK_MONOTONIC)) - before;
    if (elapsed < SHORTEST_WAIT) {
        cpu_time += elapsed;
        return elapsed;
    }
    before = cpu_time;
    Nanoseconds used = (cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID)) - before;
    if (used < 0) /* a forked child's clock starts anew */
        return 0;
    return used < elapsed ? used : elapsed;
}

/* Processes that run at once may lose an update here, which costs only a little time. */
static void pay_for_recording(void)
{
    Nanoseconds spent = time_since_last_look();
    if (funds->free > 0) {
        funds->free -= spent;
    } else if (awaited) {
        funds->reserve -= spent;
        awaited->reserve_used += spent;
    } else {
        credit -= spent;
    }
}

/* Bursts grow with the run, so that they hold longer iterations. */
static Nanoseconds burst(void)
{
    enum { BURSTS_PER_RUN = 400 };
    Nanoseconds share = all_paused / BURSTS_PER_RUN;
    return share > SHORTEST_BURST ? share : SHORTEST_BURST;
}

HOT Gaps *gaps_of(const Site *site) { return &gaps[site_id(site)]; }

/* These take the span of a loop's current iteration. */
HOT bool is_broken(const Span *span) { return span[-1].carrier & AFTER_GAP; }

static void note_streak(const Span *span)
{
    Gaps *loop = gaps_of(span->loop);
    uint64_t streak = is_broken(span) ? 0 : (uint32_t)span->trips - span->whole_from;
    if (loop->skipped + loop->partial == 0) {
        loop->first = span->loop->loop.iterations + span->trips;
        streak = streak > span->loop->loop.longest ? streak : span->loop->loop.longest;
    }
    if (streak > loop->streak)
        loop->streak = streak;
}

/* The outermost loop up to a span that is owed two whole iterations. Each gets half of what is
 * left. */
static Gaps *loop_to_await(const Span *last)
{
    for (const Span *span = spans + 2; span <= last && span < spans + TIMED_SPANS; span += 2) {
        if (!span->loop || is_broken(span))
            continue;
        note_streak(span);
        Gaps *loop = gaps_of(span->loop);
        if (loop->streak < 2 && loop->reserve_used < funds->reserve)
            return loop;
    }
    return NULL;
}

/* Marks the iterations that a pause falls into. Around a broken one, all are broken already. */
static void break_iterations(Span *last)
{
    for (Span *span = last; span > spans && !is_broken(span); span -= 2) {
        if (span->loop) {
            note_streak(span);
            gaps_of(span->loop)->partial++;
            gaps_of(span->loop)->paused_in_iteration = 0;
        }
        span[-1].carrier |= AFTER_GAP;
    }
    __lathe_watched = (uint32_t)(last - spans) + 1;
}

static void begin_whole_iteration(void)
{
    if (is_broken(top)) {
        top[-1].carrier &= ~(SiteId)AFTER_GAP;
        top->whole_from = (uint32_t)top->trips;
    }
    if (__lathe_watched > __lathe_depth)
        __lathe_watched = __lathe_depth;
}

/* Skipping a long iteration could skip a whole phase, so the loops in it are paused instead. */
static bool has_long_iterations(const Gaps *loop)
{
    return loop->longest_iteration > PAUSE_PER_CREDIT * burst() && credit > -funds->overdraft;
}

/* One long library call can leave a debt that outlasts a whole phase. These visits still find that
 * phase, and cost little, since they get rarer and the loops in them are paused. */
static bool is_visit_due(Gaps *loop)
{
    if (loop->skipped < loop->next_visit)
        return false;
    loop->next_visit = loop->skipped + (loop->skipped / 2) + 1;
    return true;
}

static uint64_t begin_pause(Site *site, Site *context, bool continues)
{
    if (top->loop == site)
        note_streak(top);
    break_iterations(top->loop == site ? top - 2 : top);
    if (!continues)
        last_pause.iterations = 1;
    else if (last_pause.length < burst())
        last_pause.iterations *= 2;
    uint64_t until_visit = gaps_of(site)->next_visit - gaps_of(site)->skipped;
    if (top->loop == site && last_pause.iterations > until_visit)
        last_pause.iterations = until_visit;
    last_pause.site = site;
    last_pause.context = context;
    last_pause.caller = __lathe_caller;
    __lathe_paused = true;
    return last_pause.iterations;
}

/* Returns how many iterations to run in the plain copy, which is 0 to go on recording. */
static uint64_t consider_pause(Site *site, Site *context)
{
    bool is_loop = top->loop == site;
    bool continues = last_pause.may_continue && last_pause.site == site;
    last_pause.may_continue = false;
    pay_for_recording();
    if (is_loop)
        begin_whole_iteration();
    is_saving = funds->free <= 0 && credit < (is_saving ? burst() : 1);
    awaited = is_saving ? loop_to_await(is_loop ? top - 2 : top) : NULL;
    if (!is_saving || awaited)
        return 0;
    __lathe_fuel = 0;
    if (gaps_of(site)->asked++ < YOUNG_ITERATIONS ||
        (is_loop && (is_visit_due(gaps_of(site)) || has_long_iterations(gaps_of(site)))))
        return 0;
    return begin_pause(site, context, continues);
}

static void end_pause(uint64_t iterations)
{
    Nanoseconds length = last_pause.length = time_since_last_look();
    credit += length / PAUSE_PER_CREDIT;
    all_paused += length;
    Gaps *own = gaps_of(last_pause.site);
    own->paused += length;
    if (top->loop == last_pause.site) {
        own->skipped += iterations;
        top->trips += iterations;
        top->whole_from = (uint32_t)top->trips;
    }
    for (const Span *span = spans + 2; span <= top && span < spans + TIMED_SPANS; span += 2) {
        Gaps *loop = span->loop && is_broken(span) ? gaps_of(span->loop) : NULL;
        if (!loop)
            continue;
        loop->paused_in_iteration += length;
        if (loop->paused_in_iteration > loop->longest_iteration)
            loop->longest_iteration = loop->paused_in_iteration;
    }
    __lathe_caller = last_pause.caller;
    __lathe_paused = false;
    __lathe_fuel = 0;
}

/* A block that plain code allocates must not inherit the history of an earlier one. This takes no
 * shadow memory for it. */
static void forget_block(uintptr_t address, size_t size)
{
    while (size > 0) {
        Chunk *chunk = *chunk_slot(address);
        size_t offset = chunk_offset(address);
        size_t room = chunk ? PAGE_BYTES - (offset % PAGE_BYTES) : CHUNK_BYTES - offset;
        size_t done = size < room ? size : room;
        if (chunk && chunk->grain[offset / WORD_BYTES])
            shadow_reset(address, done, (Cell){LIVE, 0}, 0);
        else if (chunk)
            chunk->folded_page[offset / PAGE_BYTES] = (Cell){LIVE, 0};
        address += done;
        size -= done;
    }
}

#endif
