/* Replays logged reads of memory that the loop does not write meanwhile. They leave the same shadow
 * in any order, provided that an earlier one does not displace a later. So each column goes by
 * itself, whatever other reads it overlaps, and the clock stays at the first row. */
#ifndef LATHE_READS_H
#define LATHE_READS_H

#include "columns.h"
#include "stride.h"

/* What a site expects of its next cell: a write that it has recorded, and a read in one span before
 * the loop. The levels of that span are kept, and the stamp lacks only its time. */
typedef struct {
    uint64_t write_from, write_length, kept, stamp;
    uint32_t read_from, read_length;
} Reader;

/* For a cell that the loop has read already, perhaps in a later iteration. */
HOT void join_read(const Site *site, Cell *cell, Time time)
{
    Time other = cell->read & TIME_MASK;
    uint64_t read = cell->read | (other != time ? top[-1].earlier_iteration : 0);
    cell->read = other > time ? read : (read & top->same_iteration) | site->access.stamp | time;
}

HOT bool was_read_in_loop(const Cell *cell) { return time_of(cell->read) >= top[-1].from; }

HOT Reader reader_for(Site *site, const Cell *cell)
{
    if (!follows_known_write(site, cell))
        record_last_write(site, cell, RAW);
    const Span *write = site->write_span;
    Reader reader = {write->from | site->access.writer, write[1].from - write->from, 0, 0, 0, 0};
    if (!was_read_in_loop(cell)) {
        const Span *read = site->read_span = span_near(site->read_span, cell->read);
        reader.kept = read->same_iteration;
        reader.stamp = read->earlier_iteration | site->access.stamp;
        reader.read_from = (uint32_t)read->from;
        reader.read_length = (uint32_t)(read[1].from - read->from);
    }
    return reader;
}

/* Returns false, having done nothing, for a cell that is not as expected. */
HOT bool read_expected(const Site *site, const Reader *reader, Cell *cell, Time time)
{
    if (UNLIKELY(cell->write - reader->write_from >= reader->write_length))
        return false;
    if (LIKELY((uint32_t)cell->read - reader->read_from < reader->read_length))
        cell->read = (cell->read & reader->kept) | reader->stamp | time;
    else if (was_read_in_loop(cell))
        join_read(site, cell, time);
    else
        return false;
    return true;
}

COLD void read_once(Site *site, uintptr_t address, unsigned size, Time time)
{
    for (size_t done = 0; done < size;) {
        uintptr_t at = address + done;
        Piece piece = first_piece(chunk_for(at), chunk_offset(at), size - done, false);
        for (Cell *cell = piece.cells; cell < piece.cells + piece.count; cell++) {
            Reader reader = reader_for(site, cell);
            read_expected(site, &reader, cell, time);
        }
        done += piece.bytes;
    }
    coarsen_for(address, size);
}

/* Stamps a cell that is read in each of the first rows, which are two or more. */
HOT void stamp_throughout(Site *site, Cell *cell, size_t rows)
{
    Time end = now + ((rows - 1) * TICK);
    const Span *carried = top - 1, *last = site->read_span;
    if (was_read_in_loop(cell)) {
        if ((cell->read & TIME_MASK) <= end)
            cell->read = (cell->read & carried->same_iteration) | site->access.stamp | end;
        cell->read |= carried->earlier_iteration;
        return;
    }
    if (UNLIKELY(!span_holds(last, time_of(cell->read))))
        last = site->read_span = span_of(time_of(cell->read));
    cell->read = (cell->read & last->same_iteration) | last->earlier_iteration |
                 carried->earlier_iteration | site->access.stamp | end;
}

/* Replays a column from some row on, and returns how many of those rows are filled. slots are a
 * scattered one's. */
HOT size_t read_rows(const Sweep *sweep, size_t index, size_t from, unsigned size,
                     const uintptr_t *slots)
{
    Site *site = sweep->body->steps[index].site;
    const size_t rows = sweep->rows, width = sweep->width;
    size_t filled = 0;
    Reader reader = {0};
    Time time = now + (from * TICK);
    for (size_t row = from; row <= rows; row++, time += TICK) {
        uintptr_t address = slots ? slots[row * width] : address_at(sweep, index, row);
        Cell *cell;
        if (UNLIKELY(!address))
            continue;
        filled++;
        if (!find_live_cell(address, size, &cell)) {
            read_once(site, address, size, time);
        } else if (!read_expected(site, &reader, cell, time)) {
            reader = reader_for(site, cell);
            read_expected(site, &reader, cell, time);
        }
    }
    return filled;
}

COLD size_t read_scattered(const Sweep *sweep, size_t index)
{
    const Step *step = &sweep->body->steps[index];
    const uintptr_t *slots = sweep->slots + step->slot;
    __builtin_assume(slots != NULL);
    return step->size == 8 ? read_rows(sweep, index, 0, 8, slots)
                           : read_rows(sweep, index, 0, step->size, slots);
}

COLD void read_remaining(const Sweep *sweep, size_t index, size_t from)
{
    read_rows(sweep, index, from, sweep->body->steps[index].size, NULL);
}

/* Takes live cells a step apart, and returns how many it took. */
COLD size_t read_cells(Site *site, Cell *cell, ptrdiff_t step, size_t count)
{
    size_t left = count;
    for (Time time = now; left > 0 && LIKELY(cell->write);) {
        const Reader reader = reader_for(site, cell);
        if (UNLIKELY(step == 0 && left == count)) {
            stamp_throughout(site, cell, count);
            return count;
        }
        if (step == 1 && reader.read_length) {
            size_t done = stamp_blocks(cell, left,
                                       &(Run){.write = {reader.write_from, reader.write_length, 0},
                                              .read = {reader.read_from, reader.read_length, 0},
                                              .compared = UINT32_MAX,
                                              .kept = {UINT64_MAX, reader.kept},
                                              .stamp = {0, reader.stamp | time}});
            cell += done, left -= done, time += done * TICK;
        }
        for (; left > 0 && read_expected(site, &reader, cell, time); left--)
            cell += step, time += TICK;
    }
    return count - left;
}

HOT void read_evenly(const Sweep *sweep, size_t index, Site *site, unsigned size)
{
    uintptr_t first = sweep->columns[index].first;
    intptr_t stride = sweep->columns[index].stride;
    size_t count = sweep->columns[index].filled, done = 0;
    Cell *cell;
    if (LIKELY(find_cell(first, size, &cell))) {
        if (stride == 0 && LIKELY(follows_known_write(site, cell))) {
            stamp_throughout(site, cell, count);
            return;
        }
        if (LIKELY(!(stride & (size - 1)) &&
                   !((first ^ (first + ((count - 1) * stride))) >> CHUNK_BITS)))
            done = read_cells(site, cell, stride >> __builtin_ctz(size), count);
    }
    if (UNLIKELY(done < count))
        read_remaining(sweep, index, done);
}

/* The column must have a filled row, and so a site. */
HOT void replay_reads(Sweep *sweep, size_t index, const Step *step)
{
    if (UNLIKELY(sweep->columns[index].stride == SCATTERED))
        sweep->columns[index].filled = read_scattered(sweep, index);
    else if (step->size == 8)
        read_evenly(sweep, index, step->site, 8);
    else
        read_evenly(sweep, index, step->site, step->size);
}

#endif
