/* Shadow memory: the last write and the last read of every location.
 *
 * Each 4 MiB chunk of the address space has four planes of cells, for locations
 * of 1, 2, 4 and 8 bytes. Every 8-byte word lives in exactly one plane, and moves
 * when it is accessed at another size. So neighbouring chars stay independent,
 * and a typical access still costs one cell.
 */
#ifndef LATHE_SHADOW_H
#define LATHE_SHADOW_H

#include "clock.h"
#include "resources.h"

typedef struct {
    Time written_at;
    SiteId writer; /* an allocation counts as the first write */
    /* From the top: time, reader, and the loops in whose earlier iterations the
     * location was read since the write. Zero if it was not read. */
    uint64_t read;
} Cell;

enum { READ_TIME_SHIFT = SITE_BITS + LEVEL_BITS };
#define READ_ORIGIN_MASK (((uint64_t)1 << READ_TIME_SHIFT) - 1)

enum {
    ADDRESS_BITS = 48,
    CHUNK_BITS = 22,
    CHUNK_BYTES = 1 << CHUNK_BITS,
    CHUNK_COUNT = 1 << (ADDRESS_BITS - CHUNK_BITS),
    PAGE_BYTES = 4096,
    WORD_BYTES = 8,
    PAGE_WORDS = PAGE_BYTES / WORD_BYTES,
};

typedef struct Chunk {
    /* The size of each word's cells; 0 on a page not touched since its allocation. */
    uint8_t grain[CHUNK_BYTES / WORD_BYTES];
    /* The cell of offset n at grain g is cells[(CHUNK_BYTES + n) / g]. */
    Cell cells[2 * CHUNK_BYTES];
    Cell untouched_page[CHUNK_BYTES / PAGE_BYTES];
    struct Chunk *next;
} Chunk;

static Chunk **chunk_directory;
static Chunk *all_chunks;

static void shadow_start(void) { chunk_directory = reserve(CHUNK_COUNT * sizeof(Chunk *)); }

HOT Chunk **chunk_slot(uintptr_t address)
{
    return &chunk_directory[(address >> CHUNK_BITS) & (CHUNK_COUNT - 1)];
}

HOT size_t chunk_offset(uintptr_t address) { return address & (CHUNK_BYTES - 1); }

HOT Cell *cell_at(Chunk *chunk, size_t offset, unsigned grain)
{
    return &chunk->cells[(CHUNK_BYTES + offset) >> __builtin_ctz(grain)];
}

HOT unsigned cells_per_word(unsigned grain) { return WORD_BYTES >> __builtin_ctz(grain); }

/* The one cell that covers exactly this access, or NULL. */
HOT Cell *exact_cell(uintptr_t address, unsigned size)
{
    Chunk *chunk = *chunk_slot(address);
    size_t offset = chunk_offset(address);
    if (UNLIKELY(!chunk || chunk->grain[offset / WORD_BYTES] != size || (address & (size - 1))))
        return NULL;
    return cell_at(chunk, offset, size);
}

HOT Chunk *chunk_for(uintptr_t address)
{
    Chunk **slot = chunk_slot(address);
    if (UNLIKELY(!*slot)) {
        Chunk *chunk = reserve(sizeof(Chunk));
        chunk->next = all_chunks;
        *slot = all_chunks = chunk;
    }
    return *slot;
}

COLD void touch_page(Chunk *chunk, size_t offset, unsigned grain)
{
    check_memory();
    size_t start = offset & -(size_t)PAGE_BYTES;
    Cell born = chunk->untouched_page[start / PAGE_BYTES];
    Cell *cells = cell_at(chunk, start, grain);
    for (unsigned i = 0; i < PAGE_WORDS * cells_per_word(grain); i++)
        cells[i] = born;
    memset(&chunk->grain[start / WORD_BYTES], (int)grain, PAGE_WORDS);
}

/* Moves a word to another plane. Going coarser is right only if its cells agree. */
HOT void regrain(Chunk *chunk, size_t word, unsigned grain)
{
    unsigned old = chunk->grain[word / WORD_BYTES];
    for (size_t offset = word; offset < word + WORD_BYTES; offset += grain)
        *cell_at(chunk, offset, grain) = *cell_at(chunk, offset, old);
    chunk->grain[word / WORD_BYTES] = (uint8_t)grain;
}

HOT void coarsen_if_uniform(Chunk *chunk, size_t word, unsigned grain)
{
    unsigned old = chunk->grain[word / WORD_BYTES];
    for (size_t offset = word; offset < word + WORD_BYTES; offset += old) {
        const Cell *cell = cell_at(chunk, offset, old);
        const Cell *first = cell_at(chunk, offset & -(size_t)grain, old);
        if (memcmp(cell, first, sizeof(Cell)) != 0)
            return;
    }
    regrain(chunk, word, grain);
}

/* The cells of the bytes from address to the end of the range or of its word. */
typedef struct {
    Cell *cells;
    unsigned count, bytes;
} Piece;

HOT Piece first_piece(uintptr_t address, size_t size)
{
    Chunk *chunk = chunk_for(address);
    size_t offset = chunk_offset(address);
    unsigned bytes = WORD_BYTES - (offset % WORD_BYTES);
    if (bytes > size)
        bytes = (unsigned)size;
    unsigned needed = 1U << __builtin_ctz((unsigned)offset | bytes | WORD_BYTES);
    const uint8_t *grain = &chunk->grain[offset / WORD_BYTES];
    if (UNLIKELY(*grain == 0))
        touch_page(chunk, offset, needed);
    else if (*grain > needed)
        regrain(chunk, offset & -(size_t)WORD_BYTES, needed);
    return (Piece){cell_at(chunk, offset, *grain), bytes >> __builtin_ctz(*grain), bytes};
}

HOT bool starts_whole_page(uintptr_t address, size_t size)
{
    return size >= PAGE_BYTES && address % PAGE_BYTES == 0;
}

/* Forgets a range's history. A grain of 0 keeps the planes as they are. */
HOT void shadow_reset(uintptr_t address, size_t size, Cell born, unsigned grain)
{
    while (size > 0) {
        Chunk *chunk = chunk_for(address);
        size_t offset = chunk_offset(address);
        uint8_t *word_grain = &chunk->grain[offset / WORD_BYTES];
        size_t done;
        if (starts_whole_page(address, size)) {
            chunk->untouched_page[offset / PAGE_BYTES] = born;
            if (*word_grain)
                memset(word_grain, 0, PAGE_WORDS);
            done = PAGE_BYTES;
        } else {
            if (grain && *word_grain && size >= WORD_BYTES && address % WORD_BYTES == 0)
                *word_grain = (uint8_t)grain;
            Piece piece = first_piece(address, size);
            for (unsigned i = 0; i < piece.count; i++)
                piece.cells[i] = born;
            done = piece.bytes;
        }
        address += done;
        size -= done;
    }
}

HOT void renumber_cell(Cell *cell)
{
    uint64_t read_at = span_of((Time)(cell->read >> READ_TIME_SHIFT)) - spans;
    cell->written_at = (Time)(span_of(cell->written_at) - spans);
    if (cell->read)
        cell->read = (read_at << READ_TIME_SHIFT) | (cell->read & READ_ORIGIN_MASK);
}

/* Only the span of a time matters, so when the clock runs out each time becomes its span's index.
 */
static __attribute__((noinline)) void renumber_times(void)
{
    for (Chunk *chunk = all_chunks; chunk; chunk = chunk->next) {
        for (size_t page = 0; page < CHUNK_BYTES; page += PAGE_BYTES) {
            if (chunk->grain[page / WORD_BYTES] == 0) {
                renumber_cell(&chunk->untouched_page[page / PAGE_BYTES]);
                continue;
            }
            for (size_t word = page; word < page + PAGE_BYTES; word += WORD_BYTES) {
                unsigned grain = chunk->grain[word / WORD_BYTES];
                for (unsigned i = 0; i < cells_per_word(grain); i++)
                    renumber_cell(cell_at(chunk, word, grain) + i);
            }
        }
    }
    now = (Time)(top - spans);
    for (Time index = 0; index <= now; index++)
        spans[index].from = index;
}

#endif
