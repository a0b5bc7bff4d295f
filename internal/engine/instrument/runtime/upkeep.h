/* Keeps the clock and the shadow memory small. Only the span of a time matters, and two times in
 * one span stay so. Thus times can be renumbered, and one cell can stand for a page of like ones.
 */
#ifndef LATHE_UPKEEP_H
#define LATHE_UPKEEP_H

#include "shadow.h"

HOT void renumber(uint64_t *half)
{
    *half = (*half & ~TIME_MASK) | (uint64_t)(span_of(time_of(*half)) - spans) * TICK;
}

HOT void renumber_cell(Cell *cell)
{
    renumber(&cell->write);
    if (cell->read)
        renumber(&cell->read);
}

/* Each time becomes its span's index. */
static void renumber_times(void)
{
    for (Chunk *chunk = all_chunks; chunk; chunk = chunk->next) {
        for (size_t page = 0; page < CHUNK_BYTES; page += PAGE_BYTES) {
            if (chunk->grain[page / WORD_BYTES] == 0) {
                renumber_cell(&chunk->folded_page[page / PAGE_BYTES]);
                continue;
            }
            for (size_t word = page; word < page + PAGE_BYTES; word += WORD_BYTES) {
                unsigned grain = chunk->grain[word / WORD_BYTES];
                for (unsigned i = 0; i < cells_per_word(grain); i++)
                    renumber_cell(cell_at(chunk, word, grain) + i);
            }
        }
    }
    time_dropped += now - ((Time)(top - spans) * TICK);
    for (Span *span = spans; span <= top; span++)
        now = span->from = (Time)(span - spans) * TICK;
}

HOT bool is_like(uint64_t half, uint64_t model, const Span *span)
{
    return ((half ^ model) & ~TIME_MASK) == 0 && span_holds(span, time_of(half));
}

/* If all the cells of a page are alike, lets its single cell stand for them. */
static bool fold_page(Chunk *chunk, size_t page)
{
    /* Cells of whole words take only twice their memory, which is not worth the page faults. */
    unsigned first_grain = chunk->grain[page / WORD_BYTES];
    if (first_grain == 0 || first_grain == WORD_BYTES)
        return false;
    const Cell model = *cell_at(chunk, page, first_grain);
    const Span *write = span_of(time_of(model.write)), *read = span_of(time_of(model.read));
    for (size_t offset = page; offset < page + PAGE_BYTES;) {
        Piece piece = first_piece(chunk, offset, page + PAGE_BYTES - offset, false);
        for (const Cell *cell = piece.cells; cell < piece.cells + piece.count; cell++)
            if (!is_like(cell->write, model.write, write) || !is_like(cell->read, model.read, read))
                return false;
        offset += piece.bytes;
    }
    chunk->folded_page[page / PAGE_BYTES] = model;
    return true;
}

/* Returns how many pages it folded. */
static size_t fold_pages(void)
{
    size_t folded = 0;
    for (Chunk *chunk = all_chunks; chunk; chunk = chunk->next) {
        for (size_t from = 0, end = 0; from < CHUNK_BYTES; from = end += PAGE_BYTES) {
            while (end < CHUNK_BYTES && fold_page(chunk, end))
                end += PAGE_BYTES;
            if (end > from)
                release_pages(chunk, from, end - from);
            folded += (end - from) / PAGE_BYTES;
        }
    }
    return folded;
}

/* Folding waits twice as long from now on if it frees little, or if the program would mostly be
 * unfolding pages, as when it jumps about in a table. */
static void fold_if_worthwhile(void)
{
    enum { FEWEST_TICKS_PER_PAGE = 64 };
    static uint64_t ticks_then;
    if (ticks_so_far() - ticks_then < growth.pages * FEWEST_TICKS_PER_PAGE ||
        2 * fold_pages() < growth.pages)
        growth.limit *= 2;
    ticks_then = ticks_so_far();
    growth.pages = growth.bytes = 0;
}

static __attribute__((noinline)) void keep_up(Time needed)
{
    upkeep_time = LAST_TIME;
    if (growth.bytes >= growth.limit)
        fold_if_worthwhile();
    if (now + needed >= LAST_TIME)
        renumber_times();
}

#endif
