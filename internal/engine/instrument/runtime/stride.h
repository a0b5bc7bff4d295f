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

HOT size_t stamp_reads(Cell *cell, ptrdiff_t step, size_t left, Window write, Window read,
                       Levels kept, uint64_t stamp)
{
    for (; left > 0; left--, cell += step) {
        if (cell->write - write.from >= write.length ||
            time_of(cell->read) - read.from >= read.length)
            break;
        cell->read = (cell->read & kept) | stamp;
        stamp += TICK;
        write.from += write.step;
        read.from += read.step;
    }
    return left;
}

/* These two take cells for as long as they are like the first, and return how many are left. */
HOT size_t repeat_reads(Site *site, Cell *cell, ptrdiff_t step, size_t left)
{
    const Span *last = site->read_span = span_near(site->read_span, cell->read);
    Window write = window_of(site->write_span, site->access.writer), read = window_of(last, 0);
    uint64_t kept = last->same_iteration,
             stamp = last->earlier_iteration | site->access.stamp | now;
    if (LIKELY((write.step | read.step) == 0))
        return stamp_reads(cell, step, left, (Window){write.from, write.length, 0},
                           (Window){read.from, read.length, 0}, kept, stamp);
    return stamp_reads(cell, step, left, write, read, kept, stamp);
}

HOT size_t repeat_writes(Site *site, Cell *cell, ptrdiff_t step, size_t left)
{
    Window write = window_of(site->write_span, site->access.writer);
    Window read = cell->read ? window_of(site->read_span, site->access.origin) : (Window){0, 1, 0};
    uint64_t stamp = written_by(site).write;
    for (; left > 0; left--, cell += step) {
        uint64_t age = cell->read - read.from;
        if (cell->write - write.from >= write.length || age >= read.length || age % TICK)
            break;
        *cell = (Cell){stamp, 0};
        stamp += TICK;
        write.from += write.step;
        read.from += read.step;
    }
    return left;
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

/* A read of one cell in each of several iterations, during which nothing writes it. */
HOT void read_throughout(Site *site, Cell *cell, Time start, size_t count)
{
    visit_iteration(start);
    if (!follows_known_write(site, cell))
        record_last_write(site, cell, RAW);
    const Span *last = site->read_span = span_near(site->read_span, cell->read);
    Levels levels = (cell->read & last->same_iteration) | last->earlier_iteration;
    cell->read = (levels & top[-1].same_iteration) | top[-1].earlier_iteration |
                 site->access.stamp | (start + ((count - 1) * TICK));
}

#endif
