/* The accesses of one site over many iterations of the top loop, at evenly spaced addresses. */
#ifndef LATHE_STRIDE_H
#define LATHE_STRIDE_H

#include "access.h"

/* Puts the clock into an iteration of the top loop. */
HOT void visit_iteration(Time time) { now = top->from = time; }

/* The halves of cells that lie in one span: from + [0, length). It moves on with the
 * iterations where the span is one of the top loop's. */
typedef struct {
    uint64_t from, length, step;
} Window;

HOT Window window_of(const Span *span, uint64_t other_bits)
{
    return (Window){span->from | other_bits, span[1].from - span->from, span + 1 >= top ? TICK : 0};
}

/* What a run of accesses expects of its next cell, and what it leaves there. */
typedef struct {
    Window write, read;
    /* The bits of the read half that are compared, and those of its age that must be zero. */
    uint64_t compared, aligned;
    Cell kept, stamp;
    bool is_write;
} Run;

HOT void advance(Run *run, size_t cells)
{
    run->write.from += cells * run->write.step;
    run->read.from += cells * run->read.step;
    *(run->is_write ? &run->stamp.write : &run->stamp.read) += cells * TICK;
}

/* Two neighbouring cells. */
typedef uint64_t Twin __attribute__((vector_size(2 * sizeof(Cell)), aligned(8), may_alias));
#define TWIN(write, read) ((Twin){write, read, write, read})
enum { BLOCK_CELLS = 4 };

/* Takes neighbouring cells a block at a time, and returns how many it took. */
HOT size_t stamp_blocks(Cell *cells, size_t count, const Run *run)
{
    const uint64_t sign = (uint64_t)1 << 63;
    const Twin step = TWIN(run->write.step, run->read.step), second = {0, 0, -1, -1};
    const Twin tick = run->is_write ? TWIN(TICK, 0) : TWIN(0, TICK);
    const Twin last = TWIN(run->write.length - 1, run->read.length - 1);
    const Twin compared = TWIN(-1, run->compared), kept = TWIN(run->kept.write, run->kept.read);
    Twin from = TWIN(run->write.from, run->read.from) + (step & second);
    Twin stamp = TWIN(run->stamp.write, run->stamp.read) + (tick & second);
    size_t done = 0;
    for (; done + BLOCK_CELLS <= count; done += BLOCK_CELLS, from += 4 * step, stamp += 4 * tick) {
        Twin *block = (Twin *)(cells + done), low = block[0], high = block[1];
        Twin low_age = (low & compared) - from, high_age = (high & compared) - (from + (2 * step));
        /* An age outside its window, or what it leaves of the window, is negative. */
        Twin unlike = (((last - low_age) | (last - high_age)) & sign) |
                      ((low_age | high_age) & TWIN(sign, sign | run->aligned));
        if (UNLIKELY(__builtin_reduce_or(unlike)))
            break;
        block[0] = (low & kept) | stamp;
        block[1] = (high & kept) | (stamp + (2 * tick));
    }
    return done;
}

/* Takes cells for as long as they are like the first, and returns how many are left. */
HOT size_t stamp_run(Cell *cell, ptrdiff_t step, size_t left, Run run)
{
    if (step == 1) {
        size_t done = stamp_blocks(cell, left, &run);
        advance(&run, done);
        cell += done;
        left -= done;
    }
    for (; left > 0; left--, cell += step, advance(&run, 1)) {
        uint64_t age = (cell->read & run.compared) - run.read.from;
        if (cell->write - run.write.from >= run.write.length || age >= run.read.length ||
            (age & run.aligned))
            break;
        if (run.is_write)
            *cell = run.stamp;
        else
            cell->read = (cell->read & run.kept.read) | run.stamp.read;
    }
    return left;
}

HOT size_t repeat_reads(Site *site, Cell *cell, ptrdiff_t step, size_t left)
{
    const Span *last = site->read_span = span_near(site->read_span, cell->read);
    Run run = {.write = window_of(site->write_span, site->access.writer),
               .read = window_of(last, 0),
               .compared = UINT32_MAX,
               .kept = {UINT64_MAX, last->same_iteration},
               .stamp = {0, last->earlier_iteration | site->access.stamp | now}};
    if (UNLIKELY(run.write.step | run.read.step))
        return stamp_run(cell, step, left, run);
    run.write.step = run.read.step = 0; /* so that the compiler knows */
    return stamp_run(cell, step, left, run);
}

HOT size_t repeat_writes(Site *site, Cell *cell, ptrdiff_t step, size_t left)
{
    Window read = cell->read ? window_of(site->read_span, site->access.origin) : (Window){0, 1, 0};
    return stamp_run(cell, step, left,
                     (Run){.write = window_of(site->write_span, site->access.writer),
                           .read = read,
                           .compared = UINT64_MAX,
                           .aligned = TICK - 1,
                           .stamp = written_by(site),
                           .is_write = true});
}

/* Accesses in successive iterations. The bytes between them are a multiple of their size. */
typedef struct {
    uintptr_t address;
    intptr_t bytes;
    size_t count;
    Time start;
} Stride;

HOT bool find_live_cell(uintptr_t address, unsigned size, Cell **cell)
{
    return LIKELY(find_cell(address, size, cell)) && LIKELY((*cell)->write);
}

HOT void access_strided(Site *site, unsigned size, Stride *s, bool is_write)
{
    while (s->count > 0) {
        visit_iteration(s->start);
        Cell *cell;
        size_t done = 1;
        if (find_live_cell(s->address, size, &cell)) {
            if (!follows_known_write(site, cell))
                record_last_write(site, cell, is_write ? WAW : RAW);
            if (is_write && !follows_known_read(site, cell))
                record_last_read(site, cell);
            done = s->count;
            while (UNLIKELY((s->address ^ (s->address + ((done - 1) * s->bytes))) >> CHUNK_BITS))
                done /= 2;
            ptrdiff_t step = s->bytes >> __builtin_ctz(size);
            done -= is_write ? repeat_writes(site, cell, step, done)
                             : repeat_reads(site, cell, step, done);
        } else {
            access_inexact(site, s->address, size, is_write);
        }
        s->count -= done;
        s->address += done * s->bytes;
        s->start += done * TICK;
    }
}

COLD void read_strided(Site *site, unsigned size, Stride *stride)
{
    access_strided(site, size, stride, false);
}

COLD void write_strided(Site *site, unsigned size, Stride *stride)
{
    access_strided(site, size, stride, true);
}

#endif
