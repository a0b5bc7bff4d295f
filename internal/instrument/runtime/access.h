/* Turns reads and writes into dependencies. Each distinct one is kept once. */
#ifndef LATHE_ACCESS_H
#define LATHE_ACCESS_H

#include "context.h"
#include "shadow.h"

typedef enum { RAW = 1, WAR, WAW } DependencyType;

static Table dependencies; /* (sink, source), (carrier, type) */

HOT void record(DependencyType type, SiteId source, const Site *sink, SiteId carrier)
{
    table_entry(&dependencies, ((uint64_t)site_id(sink) << 32) | source,
                ((uint64_t)carrier << 32) | type);
}

HOT bool follows_known_write(const Site *site, const Cell *cell)
{
    const Span *span = span_by_id(site->access.write_span);
    return cell->writer == site->access.writer && span->id == site->access.write_span &&
           span_holds(span, cell->written_at);
}

HOT bool follows_known_read(const Site *site, const Cell *cell)
{
    if (cell->read == 0)
        return true;
    const Span *span = span_by_id(site->access.read_span);
    return (cell->read & READ_ORIGIN_MASK) == site->access.read_origin &&
           span->id == site->access.read_span &&
           span_holds(span, (Time)(cell->read >> READ_TIME_SHIFT));
}

HOT void record_last_write(Site *site, const Cell *cell, DependencyType type)
{
    const Span *span = span_of(cell->written_at);
    record(type, cell->writer, site, span->carrier);
    site->access.writer = cell->writer;
    site->access.write_span = span->id;
}

HOT void record_last_read(Site *site, const Cell *cell)
{
    const Span *span = span_of((Time)(cell->read >> READ_TIME_SHIFT));
    SiteId reader = (SiteId)((cell->read & READ_ORIGIN_MASK) >> LEVEL_BITS);
    record(WAR, reader, site, span->carrier);
    unsigned levels = cell->read & span->same_iteration;
    if (levels)
        for (const Span *outer = spans + 1; outer < span; outer += 2)
            if (outer->earlier_iteration & levels)
                record(WAR, reader, site, outer->carrier);
    site->access.read_origin = cell->read & READ_ORIGIN_MASK;
    site->access.read_span = span->id;
}

HOT void stamp_read(Site *site, Cell *cell)
{
    Time last = (Time)(cell->read >> READ_TIME_SHIFT);
    const Span *span = span_by_id(site->access.read_span);
    if (UNLIKELY(!span_holds(span, last))) {
        span = span_of(last);
        site->access.read_span = span->id;
    }
    cell->read = ((uint64_t)now << READ_TIME_SHIFT) | ((uint64_t)site_id(site) << LEVEL_BITS) |
                 (cell->read & span->same_iteration) | span->earlier_iteration;
}

HOT void stamp_write(const Site *site, Cell *cell) { *cell = (Cell){now, site_id(site), 0}; }

HOT void access_cell(Site *site, Cell *cell, bool is_write)
{
    if (!follows_known_write(site, cell))
        record_last_write(site, cell, is_write ? WAW : RAW);
    if (!is_write) {
        stamp_read(site, cell);
        return;
    }
    if (!follows_known_read(site, cell))
        record_last_read(site, cell);
    stamp_write(site, cell);
}

HOT void access_range(Site *site, uintptr_t address, size_t size, bool is_write)
{
    if (UNLIKELY(!is_recorded(site)))
        return;
    while (size > 0) {
        size_t done = PAGE_BYTES;
        Chunk *chunk = chunk_for(address);
        size_t offset = chunk_offset(address);
        if (starts_whole_page(address, size) && chunk->grain[offset / WORD_BYTES] == 0) {
            access_cell(site, &chunk->untouched_page[offset / PAGE_BYTES], is_write);
        } else {
            Piece piece = first_piece(address, size);
            for (unsigned i = 0; i < piece.count; i++)
                access_cell(site, &piece.cells[i], is_write);
            done = piece.bytes;
        }
        address += done;
        size -= done;
    }
}

COLD void read_range(Site *site, uintptr_t address, size_t size)
{
    access_range(site, address, size, false);
}

COLD void write_range(Site *site, uintptr_t address, size_t size)
{
    access_range(site, address, size, true);
}

COLD void read_cell(Site *site, Cell *cell)
{
    if (is_recorded(site))
        access_cell(site, cell, false);
}

COLD void write_cell(Site *site, Cell *cell)
{
    if (is_recorded(site))
        access_cell(site, cell, true);
}

/* A scalar access that no single cell covers: afterwards, one may. */
COLD void access_inexact(Site *site, uintptr_t address, unsigned size, bool is_write)
{
    if (!is_recorded(site))
        return;
    (is_write ? write_range : read_range)(site, address, size);
    Chunk *chunk = chunk_for(address);
    size_t word = chunk_offset(address) & -(size_t)WORD_BYTES;
    if (address % size == 0 && chunk->grain[word / WORD_BYTES] < size)
        coarsen_if_uniform(chunk, word, size);
}

HOT void read_scalar(Site *site, uintptr_t address, unsigned size)
{
    Cell *cell = exact_cell(address, size);
    if (UNLIKELY(!cell))
        access_inexact(site, address, size, false);
    else if (UNLIKELY(!follows_known_write(site, cell)))
        read_cell(site, cell);
    else
        stamp_read(site, cell);
}

HOT void write_scalar(Site *site, uintptr_t address, unsigned size)
{
    Cell *cell = exact_cell(address, size);
    if (UNLIKELY(!cell))
        access_inexact(site, address, size, true);
    else if (UNLIKELY(!follows_known_write(site, cell) || !follows_known_read(site, cell)))
        write_cell(site, cell);
    else
        stamp_write(site, cell);
}

#endif
