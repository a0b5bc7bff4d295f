/* Turns reads and writes into dependencies. Each distinct one is kept once.
 *
 * The fast paths end in tail calls to the slow ones, so that they save no registers. */
#ifndef LATHE_ACCESS_H
#define LATHE_ACCESS_H

#include "context.h"

typedef enum { RAW = 1, WAR, WAW } DependencyType;

static Table dependencies; /* (sink, source), (carrier, type) */

/* Recent dependencies, in a form that fits the processor's cache. A slot holds all of one but
 * its carrier's upper bits, which follow from the slot's index. */
enum { RECENT_BITS = 14, TYPE_BITS = 2, LOW_CARRIER_BITS = 64 - 2 * SITE_BITS - TYPE_BITS };
static uint64_t recent_dependencies[1 << RECENT_BITS];

COLD void add_dependency(DependencyType type, uint64_t source, uint64_t sink, uint64_t carrier)
{
    table_entry(&dependencies, (sink << 32) | source, (carrier << 32) | type);
}

HOT void record(DependencyType type, uint64_t source_half, const Site *sink, SiteId carrier)
{
    uint64_t source = source_half >> SITE_SHIFT;
    uint64_t key = sink->access.stamp | (source << (SITE_SHIFT - SITE_BITS)) |
                   (uint16_t)((carrier << TYPE_BITS) | type);
    uint64_t *slot = &recent_dependencies[(key * GOLDEN_RATIO >> (64 - RECENT_BITS)) ^
                                          (carrier >> LOW_CARRIER_BITS)];
    if (UNLIKELY(*slot != key)) {
        *slot = key;
        add_dependency(type, source, sink->access.stamp >> SITE_SHIFT, carrier);
    }
}

HOT bool follows_known_write(const Site *site, const Cell *cell)
{
    /* Another writer, or a cell without LIVE, leaves bits above every time. */
    const Span *span = site->write_span;
    return span_holds(span, cell->write ^ site->access.writer) &&
           LIKELY(span->carrier == site->access.write_carrier);
}

HOT bool follows_known_read(const Site *site, const Cell *cell)
{
    const Span *span = site->read_span;
    return cell->read == 0 || (LIKELY((cell->read & ~TIME_MASK) == site->access.origin) &&
                               LIKELY(span->shape == site->access.read_shape) &&
                               span_holds(span, time_of(cell->read)));
}

HOT const Span *span_near(const Span *guess, uint64_t half)
{
    return span_holds(guess, time_of(half)) ? guess : span_of(time_of(half));
}

HOT void record_last_write(Site *site, const Cell *cell, DependencyType type)
{
    const Span *span = site->write_span = span_near(site->write_span, cell->write);
    site->access.writer = (cell->write & ~TIME_MASK) | LIVE;
    site->access.write_carrier = span->carrier;
    note_run(site);
    record(type, cell->write, site, span->carrier);
}

HOT void record_last_read(Site *site, const Cell *cell)
{
    const Span *span = site->read_span = span_near(site->read_span, cell->read);
    site->access.origin = cell->read & ~TIME_MASK;
    site->access.read_shape = span->shape;
    record(WAR, cell->read, site, span->carrier);
    Levels levels = cell->read & span->same_iteration;
    if (levels)
        for (const Span *outer = spans + 1; outer < span; outer += 2)
            if (outer->earlier_iteration & levels)
                record(WAR, cell->read, site, outer->carrier);
}

HOT void stamp_read(const Site *site, Cell *cell, const Span *last)
{
    cell->read =
        (cell->read & last->same_iteration) | last->earlier_iteration | site->access.stamp | now;
}

HOT Cell written_by(const Site *site) { return (Cell){site->access.stamp | LIVE | now, 0}; }

COLD void stamp_read_elsewhere(Site *site, Cell *cell)
{
    stamp_read(site, cell, site->read_span = span_of(time_of(cell->read)));
}

HOT void stamp_known_read(Site *site, Cell *cell)
{
    const Span *span = site->read_span;
    if (cell->read == 0)
        cell->read = site->access.stamp | now;
    else if (span_holds(span, time_of(cell->read)))
        stamp_read(site, cell, span);
    else
        stamp_read_elsewhere(site, cell);
}

COLD void read_cell(Site *site, Cell *cell)
{
    record_last_write(site, cell, RAW);
    stamp_known_read(site, cell);
}

COLD void write_cell(Site *site, Cell *cell)
{
    if (!follows_known_write(site, cell))
        record_last_write(site, cell, WAW);
    if (!follows_known_read(site, cell))
        record_last_read(site, cell);
    *cell = written_by(site);
}

/* Returns false, having done nothing, where the site has something new to record. */
HOT bool repeat_access(Site *site, Cell *cell, bool is_write)
{
    if (!follows_known_write(site, cell) || (is_write && !follows_known_read(site, cell)))
        return false;
    if (is_write)
        *cell = written_by(site);
    else
        stamp_known_read(site, cell);
    return true;
}

HOT void access_range(Site *site, uintptr_t address, size_t size, bool is_text, bool is_write)
{
    if (UNLIKELY(!is_recorded(site)))
        return;
    Cell before = {UINT64_MAX, 0}, after = before;
    while (size > 0) {
        Chunk *chunk = chunk_for(address);
        size_t offset = chunk_offset(address);
        Piece piece = UNLIKELY(is_folded_page(chunk, offset, size))
                          ? (Piece){&chunk->folded_page[offset / PAGE_BYTES], 1, PAGE_BYTES}
                          : first_piece(chunk, offset, size, is_text);
        for (Cell *cell = piece.cells; cell < piece.cells + piece.count; cell++) {
            /* Neighbours mostly have one history, and then get one future. */
            if (cell->write == before.write && cell->read == before.read) {
                *cell = after;
                continue;
            }
            before = *cell;
            if (!repeat_access(site, cell, is_write))
                (is_write ? write_cell : read_cell)(site, cell);
            after = is_write ? written_by(site) : (Cell){before.write, cell->read};
        }
        address += piece.bytes;
        size -= piece.bytes;
    }
}

COLD void read_range(Site *site, uintptr_t address, size_t size, bool is_text)
{
    access_range(site, address, size, is_text, false);
}

COLD void write_range(Site *site, uintptr_t address, size_t size, bool is_text)
{
    access_range(site, address, size, is_text, true);
}

/* A scalar access that no single cell covers: afterwards, one may. */
COLD void access_inexact(Site *site, uintptr_t address, unsigned size, bool is_write)
{
    if (!is_recorded(site))
        return;
    (is_write ? write_range : read_range)(site, address, size, false);
    coarsen_for(address, size);
}

HOT void access_scalar(Site *site, uintptr_t address, unsigned size, bool is_write)
{
    Cell *cell;
    bool has_cell = find_cell(address, size, &cell);
    if (LIKELY(has_cell && repeat_access(site, cell, is_write)))
        return;
    if (UNLIKELY(!has_cell || !cell->write || !is_recorded(site)))
        access_inexact(site, address, size, is_write);
    else
        (is_write ? write_cell : read_cell)(site, cell);
}

#endif
