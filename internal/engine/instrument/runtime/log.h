/* The logs that innermost loops write in place of calling hooks. See sweep.h. */
#ifndef LATHE_LOG_H
#define LATHE_LOG_H

#include "sweep.h"

/* The rewriter knows LOG_SLOTS. A log's slots are zero while no loop has it. */
enum { LOG_SLOTS = 4096, MAX_LOGS = 1024 };

/* Tests lower this. A loop without slots is never full, and is replayed in parts that fit the
 * cache. */
#ifndef LATHE_MOST_ROWS
#define LATHE_MOST_ROWS 512
#endif

/* The loop writes the first two fields. */
struct Log {
    _Alignas(64) uintptr_t head[MAX_STEPS];
    uintptr_t slots[LOG_SLOTS];
    Site *context, *outer_caller;
    const Span *loop;
    /* Where an interruption has caught up to: whole rows, and columns of the next. */
    size_t replayed_rows, replayed_columns;
    Sweep sweep;
};

/* A stack: a signal handler or a library call with hooks may start a loop within a logged one. */
static Log *logs, *free_log;
/* Other threads share this one, and nobody reads it. */
static Log unread_log;
/* The caller, while a logged loop runs. */
static Site logged_call;

static void log_start(void) { logs = free_log = reserve(MAX_LOGS * sizeof(Log)); }

COLD Log *open_unread_log(const Body *body)
{
    for (size_t i = body->columns; i < (size_t)body->columns + body->calls; i++)
        if (body->steps[i].kind == ENTER)
            note_other_thread(body->steps[i].callee);
    return &unread_log;
}

HOT Log *open_log(Body *body, Site *context)
{
    /* A signal handler has jumped out of these. */
    while (UNLIKELY(free_log > logs) && free_log[-1].loop >= top)
        memset(--free_log, 0, sizeof(Log));
    if (UNLIKELY(free_log == logs + MAX_LOGS))
        fail("more than 1,024 loops are interrupted at once");
    Log *log = free_log++;
    log->loop = top;
    log->sweep.body = body;
    log->sweep.width = body->width;
    log->context = context;
    log->outer_caller = __lathe_caller;
    __lathe_caller = &logged_call;
    return log;
}

/* Replays up to a row, and as far as some columns into it. */
COLD void drain_log(Log *log, size_t rows, size_t passed)
{
    __lathe_caller = log->outer_caller;
    Sweep *sweep = &log->sweep;
    const size_t width = sweep->width;
    bind_body(sweep->body, log->context);
    sweep->slots = log->slots + (log->replayed_rows * width);
    size_t later = rows - log->replayed_rows;
    do {
        sweep->rows = UNLIKELY(later > LATHE_MOST_ROWS) && !width ? LATHE_MOST_ROWS : later;
        later -= sweep->rows;
        sweep_rows(sweep, log->head, later, passed, log->replayed_columns);
    } while (UNLIKELY(later > 0));
    log->replayed_rows = log->replayed_columns = 0;
    /* Mostly too few for a call to memset. */
    for (uintptr_t *slot = sweep->slots, *end = log->slots + ((rows + 1) * width); slot < end;
         slot += 2 * LANES)
        for (int half = 0; half < 2; half++)
            ((volatile Slots *)slot)[half] = (Slots){0};
}

/* A function with hooks was entered from a logged loop: the project has its own version of
 * a library function, or a signal came. Catches up with the loop, and returns the call. */
COLD Site *interrupt_log(void)
{
    Log *log = free_log - 1;
    size_t last = LOG_SLOTS - 1;
    while (last > 0 && !log->slots[last])
        last--;
    Body *body = log->sweep.body;
    Step *calls = &body->steps[body->columns];
    for (Step *step = calls; log->slots[last] && step < calls + body->calls; step++) {
        if (step->kind == CALL && body->steps[step->witness].slot == last % body->width) {
            drain_log(log, last / body->width, step->witness + 1);
            log->replayed_rows = last / body->width;
            log->replayed_columns = step->witness + 1;
            tick();
            __lathe_caller = &logged_call;
            return step->site;
        }
    }
    return &sites[ROOT_CALL];
}

#endif
