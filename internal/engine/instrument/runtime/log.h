/* The logs that innermost loops write in place of calling hooks. See sweep.h. */
#ifndef LATHE_LOG_H
#define LATHE_LOG_H

#include "sweep.h"

/* The rewriter knows LOG_SLOTS. A log's slots are zero while no loop has it. */
enum { LOG_SLOTS = 4096, MAX_LOGS = 1024 };

typedef struct {
    Site *context, *outer_caller;
    const Span *loop;
    /* The rows before its first have been replayed. */
    Sweep pending;
    _Alignas(64) uintptr_t slots[LOG_SLOTS];
} Log;

/* A stack: a signal handler or a library call with hooks may start a loop within a logged one. */
static Log *logs, *free_log;
/* Other threads share this one, and nobody reads it. */
static uintptr_t unread_slots[LOG_SLOTS];
/* The caller, while a logged loop runs. */
static Site logged_call;

static void log_start(void) { logs = free_log = reserve(MAX_LOGS * sizeof(Log)); }

HOT bool is_unread(const uintptr_t *row)
{
    return (uintptr_t)row - (uintptr_t)unread_slots < sizeof unread_slots;
}

COLD uintptr_t *open_unread_log(const Body *body)
{
    for (size_t i = body->columns; i < (size_t)body->columns + body->calls; i++)
        if (body->steps[i].kind == ENTER)
            note_other_thread(body->steps[i].callee);
    return unread_slots;
}

HOT uintptr_t *open_log(Body *body, Site *context)
{
    /* A signal handler has jumped out of these. */
    while (UNLIKELY(free_log > logs) && free_log[-1].loop >= top)
        memset(--free_log, 0, sizeof(Log));
    if (UNLIKELY(free_log == logs + MAX_LOGS))
        fail("more than 1,024 loops are interrupted at once");
    Log *log = free_log++;
    log->loop = top;
    log->pending.body = body;
    log->pending.width = body->width;
    log->context = context;
    log->outer_caller = __lathe_caller;
    __lathe_caller = &logged_call;
    return log->pending.slots = log->slots;
}

HOT Log *log_of(const uintptr_t *row)
{
    Log *log = free_log - 1;
    while (UNLIKELY(row < log->slots))
        log--;
    return log;
}

COLD void drain_log(Log *log, uintptr_t *row)
{
    __lathe_caller = log->outer_caller;
    Sweep *sweep = &log->pending;
    sweep->rows = (uint32_t)(row - sweep->slots) / (uint32_t)sweep->width;
    bind_body(sweep->body, log->context);
    sweep_rows(sweep);
    /* Mostly too few for a call to memset. */
    for (uintptr_t *slot = sweep->slots, *end = row + sweep->width; slot < end; slot += 2 * LANES)
        for (int half = 0; half < 2; half++)
            ((volatile Slots *)slot)[half] = (Slots){0};
    sweep->slots = row;
}

/* A function with hooks was entered from a logged loop: the project has its own version of
 * a library function, or a signal came. Catches up with the loop, and returns the call. */
COLD Site *interrupt_log(void)
{
    Log *log = free_log - 1;
    const uintptr_t *slot = log->slots + LOG_SLOTS - 1;
    while (slot > log->pending.slots && !*slot)
        slot--;
    Body *body = log->pending.body;
    size_t column = (size_t)(slot - log->slots) % body->width;
    Step *calls = &body->steps[body->columns];
    for (Step *step = calls; *slot && step < calls + body->calls; step++) {
        if (step->kind == CALL && step->witness == column) {
            drain_log(log, log->slots + (slot - log->slots - column));
            tick();
            __lathe_caller = &logged_call;
            return step->site;
        }
    }
    return &sites[ROOT_CALL];
}

#endif
