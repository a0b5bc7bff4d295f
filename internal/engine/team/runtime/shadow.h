/* Shadow memory. Each line of 64 bytes has cells of 8, 4, 2 or 1 bytes, as fine as its accesses
 * need. */
#ifndef LATHE_SHADOW_H
#define LATHE_SHADOW_H

#include "base.h"

/* When, where and under which innermost directive an access happened. */
typedef union {
    struct {
        uint64_t thread : 6, after_ordered : 1, directive : 16, time : 41;
    };
    uint64_t bits;
} Stamp;

typedef struct {
    Stamp stamp;
    uint32_t site : 31, writes : 1;
    /* A bit for each lock that was held. Locks share the bits, which can only hide a race. */
    uint32_t locks;
} Access;

enum { LOCK_BITS = 30, PROGRAM_LOCKS = (1 << LOCK_BITS) - 1, ATOMIC_LOCK = 1 << LOCK_BITS };
#define COMBINER_LOCK (1U << 31)

/* What is known of some memory. The rewriter knows the first two. */
enum { ON_STACK = 1, UNSET_COPY = 2, THREAD_LOCAL = 4, EXEMPT = 8 };

/* When some memory came to life, times MAX_THREADS, plus the thread that made it. */
typedef uint64_t Birth;

typedef struct {
    /* Of the reads that no later one follows, the oldest and the newest. A write without a lock
     * moves there when one with a lock follows it. */
    Access write, reads[2];
    uint64_t born : 56, marks : 8;
} Cell;

enum {
    LINE_SHIFT = 6,
    LINE_BYTES = 1 << LINE_SHIFT,
    CHUNK_SHIFT = 26,
    ADDRESS_BITS = 48,
    WIDEST = 3
};

/* The address of the cells with the log of their width. Without cells it is FRESH with a birth, or
 * 0. */
typedef uint64_t Line;
enum { WIDTH_MASK = 3, FRESH = 4, MARKS_SHIFT = 3, BIRTH_SHIFT = 11 };

static Line **chunks;
static void *spare_cells[WIDEST + 1];
static size_t shadow_bytes, shadow_limit;

HOT bool has_cells(Line line) { return line && !(line & FRESH); }
/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
HOT Cell *cells_of(Line line) { return (Cell *)(uintptr_t)(line & ~(Line)WIDTH_MASK); }

HOT Line **chunk_slot(uintptr_t address)
{
    return &chunks[(address >> CHUNK_SHIFT) & ((1 << (ADDRESS_BITS - CHUNK_SHIFT)) - 1)];
}

HOT size_t line_index(uintptr_t address)
{
    return (address & ((1 << CHUNK_SHIFT) - 1)) >> LINE_SHIFT;
}

HOT Line *line_at(uintptr_t address)
{
    Line **chunk = chunk_slot(address);
    if (__builtin_expect(!*chunk, 0))
        *chunk = reserve(sizeof(Line) * ((1 << (CHUNK_SHIFT - LINE_SHIFT)) + 1));
    return &(*chunk)[line_index(address)];
}

static void start_shadow(void)
{
    chunks = reserve(sizeof *chunks << (ADDRESS_BITS - CHUNK_SHIFT));
    const char *limit = getenv("LATHE_MEMORY_LIMIT_MIB");
    shadow_limit = limit ? strtoull(limit, NULL, 10) << 20 : 0;
    if (!shadow_limit)
        shadow_limit = (size_t)sysconf(_SC_PHYS_PAGES) / 2 * (size_t)sysconf(_SC_PAGESIZE);
}

static Cell *new_cells(unsigned width)
{
    enum { BLOCK_BYTES = 1 << 20 };
    static char *next, *end;
    void *cells = spare_cells[width];
    if (cells) {
        spare_cells[width] = *(void **)cells;
        return cells;
    }
    size_t bytes = sizeof(Cell) * (LINE_BYTES >> width);
    if ((size_t)(end - next) < bytes) {
        shadow_bytes += BLOCK_BYTES;
        if (shadow_bytes > shadow_limit)
            fail("the check needs more memory than its limit; check a smaller input");
        next = reserve(BLOCK_BYTES);
#ifdef MADV_POPULATE_WRITE
        int saved = errno;
        (void)madvise(next, BLOCK_BYTES,
                      MADV_POPULATE_WRITE); /* cheaper than a fault for each page */
        errno = saved;
#endif
        end = next + BLOCK_BYTES;
    }
    next += bytes;
    return (Cell *)(next - bytes);
}

static void drop_cells(Line line)
{
    if (has_cells(line)) {
        *(void **)cells_of(line) = spare_cells[line & WIDTH_MASK];
        spare_cells[line & WIDTH_MASK] = cells_of(line);
    }
}

static Cell fresh_cell(Line line)
{
    return (Cell){.born = line >> BIRTH_SHIFT, .marks = (line >> MARKS_SHIFT) & 0xff};
}

COLD void refine(Line *line, unsigned width)
{
    Cell *cells = new_cells(width);
    Cell fresh = fresh_cell(*line);
    for (unsigned i = 0; i < (unsigned)LINE_BYTES >> width; i++)
        cells[i] = has_cells(*line) ? cells_of(*line)[(i << width) >> (*line & WIDTH_MASK)] : fresh;
    drop_cells(*line);
    *line = (uintptr_t)cells | width;
}

/* Neighbouring lines have their cells far apart, where the processor would not look ahead. So each
 * access prefetches the cell at its place in the next line. That need not exist. */
HOT const Cell *cell_ahead(const Line *line, size_t index) { return cells_of(line[1]) + index; }

typedef struct {
    Cell *first, *end;
    const Cell *ahead;
} Cells;

/* Returns the cells of some bytes within one line. */
HOT Cells cells_at(uintptr_t address, size_t size)
{
    Line *line = line_at(address);
    unsigned width = (unsigned)__builtin_ctzll(address | size | 1 << WIDEST);
    if (__builtin_expect(!has_cells(*line) || (*line & WIDTH_MASK) > width, 0))
        refine(line, width);
    width = *line & WIDTH_MASK;
    size_t index = (address % LINE_BYTES) >> width;
    Cell *first = cells_of(*line) + index;
    return (Cells){first, first + (size >> width), cell_ahead(line, index)};
}

/* Finds the cell of just these bytes, if there is one. */
HOT bool find_cell(uintptr_t address, unsigned size, Cell **cell)
{
    const Line *chunk = *chunk_slot(address);
    if (!LIKELY(chunk && address % size == 0))
        return false;
    const Line *line = &chunk[line_index(address)];
    Line cells = *line - (Line)__builtin_ctz(size);
    if (!LIKELY((size > 1 || cells) && !(cells & (FRESH | WIDTH_MASK))))
        return false;
    size_t index = address % LINE_BYTES / size;
    __builtin_prefetch(cell_ahead(line, index), 1);
    *cell = cells_of(cells) + index;
    return true;
}

HOT size_t within_line(uintptr_t address, size_t size)
{
    return MIN(size, LINE_BYTES - address % LINE_BYTES);
}

/* Forgets all that happened to some memory. */
static void renew(uintptr_t address, size_t size, Birth born, unsigned marks)
{
    for (size_t part; size; address += part, size -= part) {
        part = within_line(address, size);
        if (part == LINE_BYTES) {
            Line *line = line_at(address);
            drop_cells(*line);
            *line = born << BIRTH_SHIFT | marks << MARKS_SHIFT | FRESH;
            continue;
        }
        Cells cells = cells_at(address, part);
        for (Cell *cell = cells.first; cell < cells.end; cell++)
            *cell = (Cell){.born = born, .marks = marks};
    }
}

static Cell cell_at(uintptr_t address)
{
    Line line = *line_at(address);
    return has_cells(line) ? cells_of(line)[(address % LINE_BYTES) >> (line & WIDTH_MASK)]
                           : fresh_cell(line);
}

#endif
