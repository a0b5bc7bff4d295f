/* What the rewriter tells of a loop that logs its steps, and their sites in a calling context. */
#ifndef LATHE_BODY_H
#define LATHE_BODY_H

#include "context.h"
#include "hooks.h"

/* The rewriter knows these numbers, and the layouts of Step and Body.
 * A MARK only shows that a call is made. CALL is of code without hooks. */
enum { READ_SCALAR, WRITE_SCALAR, READ_RANGE, WRITE_RANGE, BEGIN_LIFE, MARK, CALL, ENTER };
enum { MAX_STEPS = 240 };

#define SCATTERED INTPTR_MIN

typedef struct {
    uint8_t kind;
    union {
        uint8_t grain;
        uint8_t witness; /* of a call: a column that is filled whenever it is made */
    };
    uint8_t frame;      /* 1 + the call that enters the step's function, or 0 for the loop's own */
    uint8_t by_address; /* not about this step: the columns in the order of the last sweep */
    uint32_t site_index;
    union {
        size_t size;
        Function *callee;
    };
    /* NULL until the step has run in the body's context. */
    Site *site;
    /* A regular column runs in each iteration, moves by its stride, and logs only its last address.
     * Any other is SCATTERED, and has a slot in each row. */
    intptr_t stride;
    size_t slot;
} Step;

/* The steps that have a column come first, in the order in which they run. The calls follow. */
struct Body {
    uint16_t columns, calls, width;
    uint16_t leading_reads; /* how many columns are known to leave memory alone, in this context */
    Site *context;
    Step steps[];
};

HOT void bind_body(Body *body, Site *context)
{
    if (body->context == context)
        return;
    body->context = context;
    body->leading_reads = 0;
    for (size_t i = 0; i < (size_t)body->columns + body->calls; i++)
        body->steps[i].site = NULL;
}

static Site *find_site(Body *body, Step *step);

/* Only for a step that has run, since this may create the contexts of the calls that lead to it. */
HOT Site *site_of(Body *body, Step *step)
{
    return LIKELY(step->site) ? step->site : find_site(body, step);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a body has calls */
static __attribute__((noinline)) Site *find_site(Body *body, Step *step)
{
    Site *context = body->context;
    if (step->frame)
        context = site_of(body, &body->steps[body->columns + step->frame - 1])->call.context;
    Site *site = context + step->site_index;
    if (step->kind == ENTER && site->call.callee != step->callee)
        bind_callee(site, step->callee);
    return step->site = site;
}

#endif
