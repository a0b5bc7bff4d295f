/* Shadow memory: the last write and the last read of every location.
 *
 * Each 4 MiB chunk of the address space has four planes of cells, for locations
 * of 1, 2, 4 and 8 bytes. Every 8-byte word lives in exactly one plane, and moves
 * when it is accessed at another size. So neighbouring chars stay independent,
 * and a typical access still costs one cell. A word's cells in the other planes lack
 * LIVE, so that an access need not ask which plane is the right one.
 */
#ifndef LATHE_SHADOW_H
#define LATHE_SHADOW_H

#include "clock.h"
#include "resources.h"

/* Each half has a site in its top bits and a time in its low ones. */
typedef struct {
    /* Also has LIVE. An allocation counts as the first write. */
    uint64_t write;
    /* Also has the Levels in whose earlier iterations the location was read since the
     * write. Zero if it was not read. */
    uint64_t read;
} Cell;

enum { SITE_SHIFT = 64 - SITE_BITS };
#define LIVE ((uint64_t)1 << 32)
#define TIME_MASK (NEVER - (TICK - 1))

HOT Time time_of(uint64_t half) { return (uint32_t)half; }

/* Tests lower this. Below it, the page faults of using the shadow again would cost too much. */
#ifndef LATHE_RELEASED_PAGES
#define LATHE_RELEASED_PAGES 128
#endif

enum {
    ADDRESS_BITS = 48,
    CHUNK_BITS = 22,
    CHUNK_BYTES = 1 << CHUNK_BITS,
    CHUNK_COUNT = 1 << (ADDRESS_BITS - CHUNK_BITS),
    PAGE_BYTES = 4096,
    WORD_BYTES = 8,
    PAGE_WORDS = PAGE_BYTES / WORD_BYTES,
    /* A block of this size gives its shadow back to the system. */
    RELEASED_BYTES = LATHE_RELEASED_PAGES * PAGE_BYTES,
};

typedef struct Chunk {
    /* The size of each word's cells; 0 on a page that has a single cell, as a new one does. */
    uint8_t grain[CHUNK_BYTES / WORD_BYTES];
    /* The cell of offset n at grain g is cells[(CHUNK_BYTES + n) / g]. */
    Cell cells[2 * CHUNK_BYTES];
    Cell folded_page[CHUNK_BYTES / PAGE_BYTES];
    struct Chunk *next;
} Chunk;

static Chunk **chunk_directory;
static Chunk *all_chunks;

/* The cells for parts of words that were made since pages were last folded. See upkeep.h. */
static struct {
    uint64_t pages, bytes, limit;
} growth;

static void shadow_start(void)
{
    enum { MOST_GROWTH_MIB = 768 };
    chunk_directory = reserve(CHUNK_COUNT * sizeof(Chunk *));
    growth.limit = memory_limit_mib / 4 < MOST_GROWTH_MIB ? memory_limit_mib * (MIB / 4)
                                                          : (uint64_t)MOST_GROWTH_MIB * MIB;
}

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

/* Whether an aligned access has a chunk, and so a cell in the plane of its size. */
HOT bool find_cell(uintptr_t address, unsigned size, Cell **cell)
{
    Chunk *chunk = *chunk_slot(address);
    if (UNLIKELY(!chunk) || UNLIKELY(address & (size - 1)))
        return false;
    char *plane = (char *)cell_at(chunk, 0, size);
    *cell = (Cell *)(plane + (chunk_offset(address) * (sizeof(Cell) >> __builtin_ctz(size))));
    return true;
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

COLD void unfold_page(Chunk *chunk, size_t offset, unsigned grain)
{
    check_memory();
    size_t start = offset & -(size_t)PAGE_BYTES;
    Cell born = chunk->folded_page[start / PAGE_BYTES];
    born.write |= LIVE;
    Cell *cells = cell_at(chunk, start, grain);
    for (unsigned i = 0; i < PAGE_WORDS * cells_per_word(grain); i++)
        cells[i] = born;
    memset(&chunk->grain[start / WORD_BYTES], (int)grain, PAGE_WORDS);
    if (grain < WORD_BYTES) {
        growth.pages++;
        growth.bytes += PAGE_BYTES / grain * sizeof(Cell);
        upkeep_time = growth.bytes >= growth.limit ? 0 : upkeep_time;
    }
}

HOT void set_grain(Chunk *chunk, size_t word, unsigned grain)
{
    unsigned old = chunk->grain[word / WORD_BYTES];
    Cell *cells = cell_at(chunk, word, old);
    for (unsigned i = 0; i < cells_per_word(old); i++)
        *(volatile uint64_t *)&cells[i].write = 0; /* not worth a call to memset */
    chunk->grain[word / WORD_BYTES] = (uint8_t)grain;
}

/* Moves a word to another plane. Going coarser is right only if its cells agree. */
HOT void regrain(Chunk *chunk, size_t word, unsigned grain)
{
    unsigned old = chunk->grain[word / WORD_BYTES];
    for (size_t offset = word; offset < word + WORD_BYTES; offset += grain)
        *cell_at(chunk, offset, grain) = *cell_at(chunk, offset, old);
    set_grain(chunk, word, grain);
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

/* Follows a scalar access, so that one cell may cover the next. */
HOT void coarsen_for(uintptr_t address, unsigned size)
{
    Chunk *chunk = chunk_for(address);
    size_t word = chunk_offset(address) & -(size_t)WORD_BYTES;
    if ((address & (size - 1)) == 0 && chunk->grain[word / WORD_BYTES] < size)
        coarsen_if_uniform(chunk, word, size);
}

/* The cells of the bytes from an address on, as far as they lie in one plane and one page. */
typedef struct {
    Cell *cells;
    size_t count, bytes;
} Piece;

/* Text goes straight to the plane of chars, so that it does not take up memory in each. */
COLD void split_word(Chunk *chunk, size_t offset, size_t size, bool is_text)
{
    size_t bytes = WORD_BYTES - (offset % WORD_BYTES);
    unsigned needed = 1U << __builtin_ctzll(offset | (bytes < size ? bytes : size) | WORD_BYTES);
    if (chunk->grain[offset / WORD_BYTES] == 0)
        unfold_page(chunk, offset, needed);
    else
        regrain(chunk, offset & -(size_t)WORD_BYTES, is_text ? 1 : needed);
}

HOT Piece first_piece(Chunk *chunk, size_t offset, size_t size, bool is_text)
{
    const uint8_t *grains = &chunk->grain[offset / WORD_BYTES];
    size_t bytes = WORD_BYTES - (offset % WORD_BYTES);
    if (bytes > size)
        bytes = size;
    if (UNLIKELY((offset | bytes) & (size_t)(grains[0] - 1)))
        split_word(chunk, offset, size, is_text);
    unsigned grain = grains[0];
    size_t in_page = PAGE_BYTES - (offset % PAGE_BYTES);
    size_t most = size < in_page ? size : in_page;
    while (bytes + WORD_BYTES <= most && *++grains == grain)
        bytes += WORD_BYTES;
    return (Piece){cell_at(chunk, offset, grain), bytes >> __builtin_ctz(grain), bytes};
}

HOT bool is_folded_page(const Chunk *chunk, size_t offset, size_t size)
{
    return size >= PAGE_BYTES && offset % PAGE_BYTES == 0 && chunk->grain[offset / WORD_BYTES] == 0;
}

/* Leaves whole pages of one chunk to their single cells, and gives the others back to the system.
 */
static void release_pages(Chunk *chunk, size_t offset, size_t size)
{
    int saved_errno = errno;
    uintptr_t system_page = (uintptr_t)getpagesize();
    for (unsigned grain = 1; grain <= WORD_BYTES; grain *= 2) {
        char *first = (char *)cell_at(chunk, offset, grain);
        char *end = first + (size / grain * sizeof(Cell));
        char *inner_first = first + (-(uintptr_t)first % system_page);
        char *inner_end = end - ((uintptr_t)end % system_page);
        if (inner_first < inner_end && zero_pages(inner_first, (size_t)(inner_end - inner_first))) {
            memset(first, 0, (size_t)(inner_first - first));
            first = inner_end;
        }
        memset(first, 0, (size_t)(end - first));
    }
    for (size_t page = offset; page < offset + size; page += PAGE_BYTES)
        if (chunk->grain[page / WORD_BYTES])
            memset(&chunk->grain[page / WORD_BYTES], 0, PAGE_WORDS);
    errno = saved_errno;
}

/* Forgets a range's history. A grain of 0 keeps the planes as they are. */
COLD void shadow_reset(uintptr_t address, size_t size, Cell born, unsigned grain)
{
    bool releases = size >= RELEASED_BYTES;
    while (size > 0) {
        Chunk *chunk = chunk_for(address);
        size_t offset = chunk_offset(address);
        size_t done = PAGE_BYTES;
        if (is_folded_page(chunk, offset, size)) {
            chunk->folded_page[offset / PAGE_BYTES] = born;
        } else if (releases && size >= PAGE_BYTES && offset % PAGE_BYTES == 0) {
            size_t in_chunk = CHUNK_BYTES - offset;
            release_pages(chunk, offset, (size < in_chunk ? size : in_chunk) & -(size_t)PAGE_BYTES);
            done = 0;
        } else {
            unsigned old = chunk->grain[offset / WORD_BYTES];
            if (grain && old && old != grain && size >= WORD_BYTES && offset % WORD_BYTES == 0)
                set_grain(chunk, offset, grain);
            Piece piece = first_piece(chunk, offset, size, false);
            for (size_t i = 0; i < piece.count; i++)
                piece.cells[i] = born;
            done = piece.bytes;
        }
        address += done;
        size -= done;
    }
}

/* A local mostly comes to life where one of its kind did before. */
HOT void shadow_reset_local(uintptr_t address, size_t size, Cell born, unsigned grain)
{
    Chunk *chunk = *chunk_slot(address);
    size_t offset = chunk_offset(address);
    if (LIKELY(chunk && grain && size < PAGE_BYTES && offset + size <= CHUNK_BYTES &&
               ((offset | size) & (grain - 1)) == 0)) {
        Cell *cell = cell_at(chunk, offset, grain);
        for (; size > 0 && LIKELY(cell->write); size -= grain, address += grain)
            *cell++ = born;
    }
    if (UNLIKELY(size > 0))
        shadow_reset(address, size, born, grain);
}

#endif
