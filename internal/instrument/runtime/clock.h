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

typedef uint32_t Time;
enum { TIME_BITS = 28, LEVEL_BITS = 12, SPAN_BITS = 24, MAX_SPANS = 1 << SPAN_BITS };
#define NEVER UINT32_MAX

/* Tests lower this, to renumber times often. */
#ifndef LATHE_LAST_TIME
#define LATHE_LAST_TIME ((1U << TIME_BITS) - 1)
#endif

typedef struct {
    Time from; /* lasts until the next span's; NEVER above the top */
    SiteId carrier;
    /* The span's index, under a hash of the loops up to it: equal ids mean equal stacks. */
    uint64_t id;
    /* One bit per loop depth: the loops still in the iteration they were in, and the carrier. */
    uint16_t same_iteration, earlier_iteration;
    Site *loop;
    uint64_t trips;
} Span;

/* Loops deeper than the last bit share it. */
enum { DEEPEST_LEVEL = 1 << (LEVEL_BITS - 1), ALL_LEVELS = (1 << LEVEL_BITS) - 1 };

static Span *spans;
static Span *top;
static Time now;
extern PER_THREAD uint32_t __lathe_depth;

static void renumber_times(void);

static void clock_start(void)
{
    spans = top = reserve((MAX_SPANS + 1) * sizeof(Span));
    top->id = (uint64_t)1 << 63; /* nothing that an unfilled site holds */
    top[1].from = NEVER;
}

HOT Time tick(void)
{
    if (UNLIKELY(now >= LATHE_LAST_TIME))
        renumber_times();
    return ++now;
}

HOT const Span *span_by_id(uint64_t id) { return &spans[id & (MAX_SPANS - 1)]; }

HOT bool span_holds(const Span *span, Time time)
{
    return time >= span->from && time < span[1].from;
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

/* Opens a loop, or with loop == NULL a recursive call. */
HOT void push_spans(SiteId carrier, Site *loop)
{
    if (UNLIKELY(top + 3 >= spans + MAX_SPANS))
        fail("more than 8 million loops and recursive calls are active at once");
    Time start = tick();
    uint32_t depth = __lathe_depth;
    uint64_t shape = scramble(top->id ^ carrier) << SPAN_BITS;
    uint16_t outer = top->same_iteration;
    uint16_t level = 0;
    if (loop)
        level = outer == ALL_LEVELS ? DEEPEST_LEVEL : outer + 1;
    top[1] = (Span){loop ? start : top->from, carrier, shape | (depth + 1), outer, level, NULL, 0};
    top[2] = (Span){start, 0, shape | (depth + 2), outer | level, 0, loop, 0};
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
        }
        top[0].from = top[-1].from = NEVER;
        top -= 2;
    }
}

#endif
