/* The clock, and the stack that tells which loop separates a past time from now.
 *
 * The stack cuts the past into spans. Each active loop adds two: its earlier
 * iterations, and its current one. An access whose time lies in the first kind
 * is carried by that loop. A recursive call adds two spans as well, because
 * calling contexts fold recursion and so cannot tell its frames apart.
 */
#ifndef LATHE_CLOCK_H
#define LATHE_CLOCK_H

#include "base.h"

/* Times are multiples of TICK, which leaves their low bits to a cell's levels. */
typedef uint64_t Time;
enum { TICK = 16, LEVEL_BITS = 12, SPAN_BITS = 24, MAX_SPANS = 1 << SPAN_BITS };
#define NEVER ((Time)UINT32_MAX)

/* Tests lower this, to renumber times often. */
#ifndef LATHE_LAST_TICK
#define LATHE_LAST_TICK (NEVER / TICK - 1)
#endif
#define LAST_TIME ((Time)LATHE_LAST_TICK * TICK)

/* One bit per loop depth, lowest first. Loops deeper than the last bit share it. */
typedef uint64_t Levels;
#define ALL_LEVELS ((Levels)0xff0000000f)
#define DEEPEST_LEVEL ((Levels)1 << 39)

/* Added to a carrier once recording has paused in its current iteration, which may have hidden a
 * write. */
enum { AFTER_GAP = 1 << SITE_BITS };

struct Span {
    Time from; /* lasts until the next span's; NEVER above the top */
    SiteId carrier;
    uint32_t whole_from; /* the trip since which no pause has come; see budget.h */
    /* The span's index, under a hash of the loops up to it: equal shapes mean equal stacks. */
    uint64_t shape;
    /* The loops still in the iteration they were in, and the carrier. */
    Levels same_iteration, earlier_iteration;
    Site *loop;
    uint64_t trips;
};

/* It holds no time, and is where a site starts out. */
static const Span no_span[2] = {{.from = NEVER}, {.from = NEVER}};

static Span *spans;
static Span *top;
static Time now;
/* What renumbering has taken off the clock. */
static Time time_dropped;
extern PER_THREAD uint32_t __lathe_depth;

/* See upkeep.h. It is done between accesses, when the clock is about to pass this time. */
static Time upkeep_time = LAST_TIME;
static void keep_up(Time needed);

static void clock_start(void)
{
    spans = top = reserve((MAX_SPANS + 1) * sizeof(Span));
    top[1].from = NEVER;
}

HOT void prepare_ticks(size_t count)
{
    if (UNLIKELY(now + (count * TICK) >= upkeep_time))
        keep_up(count * TICK);
}

HOT Time tick(void)
{
    prepare_ticks(1);
    return now += TICK;
}

HOT bool span_holds(const Span *span, Time time)
{
    return LIKELY(time >= span->from) && LIKELY(time < span[1].from);
}

HOT const Span *span_of(Time time)
{
    enum { SHORT_STACK = 16 };
    const Span *span = top;
    while (UNLIKELY(span - spans > SHORT_STACK) && span->from > time) {
        ptrdiff_t step = 1;
        while (2 * step <= span - spans && (span - 2 * step)->from > time)
            step *= 2;
        span -= step;
    }
    while (span->from > time)
        span--;
    return span;
}

HOT uint64_t ticks_so_far(void) { return (time_dropped + now) / TICK; }

/* These two time a recursive call for the loops around it, whose work the contexts cannot tell. */
HOT void start_recursion(void)
{
    for (const Span *span = top; span->loop; span -= 2)
        if (span->loop->loop.recursions++ == 0)
            span->loop->loop.recursion_ticks -= ticks_so_far();
}

HOT void end_recursion(void)
{
    for (const Span *span = top - 2; span->loop; span -= 2)
        if (--span->loop->loop.recursions == 0)
            span->loop->loop.recursion_ticks += ticks_so_far();
}

/* Opens a loop, or with loop == NULL a recursive call. */
HOT void push_spans(SiteId carrier, Site *loop)
{
    if (UNLIKELY(top + 3 >= spans + MAX_SPANS))
        fail("more than 8 million loops and recursive calls are active at once");
    if (!loop)
        start_recursion();
    Time start = tick();
    uint32_t depth = __lathe_depth;
    uint64_t shape = scramble(top->shape ^ carrier) << SPAN_BITS;
    Levels outer = top->same_iteration;
    Levels unused = (ALL_LEVELS & ~outer) | DEEPEST_LEVEL;
    Levels level = loop ? unused & -unused : 0;
    top[1] =
        (Span){loop ? start : top->from, carrier, 0, shape | (depth + 1), outer, level, NULL, 0};
    top[2] = (Span){start, 0, 0, shape | (depth + 2), outer | level, 0, loop, 0};
    top[3].from = NEVER;
    top += 2;
    __lathe_depth = depth + 2;
}

HOT void pop_spans_to(uint32_t depth)
{
    for (; __lathe_depth > depth; __lathe_depth -= 2) {
        Site *loop = top->loop;
        if (loop) {
            loop->loop.iterations += top->trips;
            if (top->trips > loop->loop.longest)
                loop->loop.longest = top->trips;
        } else {
            end_recursion();
        }
        top[0].from = top[-1].from = NEVER;
        top -= 2;
    }
}

#endif
