/* Ground rules of the runtime, and what all its parts share.
 *
 * - It is one translation unit; only the __lathe_ hooks are visible outside.
 * - It never calls the program's allocator and never changes errno.
 * - It records one thread, the first to reach a hook. Others are noted and ignored.
 */
#ifndef LATHE_BASE_H
#define LATHE_BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

enum { EXIT_RUNTIME_FAILURE = 97 };

/* A site is an access, call or loop of a function, in one calling context. */
typedef uint32_t SiteId;
enum { SITE_BITS = 24, MAX_SITES = 1 << SITE_BITS };

/* Emitted by the rewriter for each function. Its sites come in this order:
 * the function itself, loops, calls, accesses. */
typedef struct Function {
    uint64_t unit;
    uint32_t line;
    uint32_t loops, calls, sites, blocks;
    uint8_t is_user, is_listed, ran_on_other_thread, padding;
    struct Function *next_listed;
    const struct Group *settled; /* see settling.h */
    uint8_t block_ran[];
} Function;

typedef struct Span Span;

/* The rewriter knows the size, and the offsets of an access's need and of a call's first four
 * fields. */
typedef struct Site {
    union {
        struct {
            const Function *function;
            SiteId caller, parent;
            uint64_t entries;
        } context;
        struct {
            uint64_t entries, finished, iterations, longest;
            /* Recursive calls under the loop: how many are active, and the ticks within them. */
            uint64_t recursions, recursion_ticks;
        } loop;
        struct {
            uint64_t made; /* counted by the caller, where the callee may have no hooks */
            uint64_t entered;
            /* The last callee, and its context. A recursive one is in recurring instead. */
            const Function *callee;
            struct Site *context;
            const Function *recurring;
            uint64_t credited; /* how much of entered the contexts' entries include */
        } call;
        /* What this access last recorded, so that a repeat costs a few comparisons. */
        struct {
            uint64_t writer; /* in its place in a cell, like origin and stamp */
            SiteId write_carrier;
            enum { ALWAYS_NEEDED, NEEDED_ONCE, SETTLED } need;
            uint64_t origin, read_shape;
            uint64_t stamp; /* this site */
        } access;
    };
    union {
        /* Where an access last found the cell's write and read. Never NULL. */
        struct {
            const Span *write_span, *read_span;
        };
        /* The accesses that settle with a loop. */
        struct Member *members;
    };
} Site;

_Static_assert(sizeof(Site) == 64, "the rewriter counts on this size");

_Noreturn static void fail(const char *message)
{
    static const char prefix[] = "lathe runtime: ";
    (void)!write(STDERR_FILENO, prefix, sizeof prefix - 1);
    (void)!write(STDERR_FILENO, message, strlen(message));
    (void)!write(STDERR_FILENO, "\n", 1);
    _exit(EXIT_RUNTIME_FAILURE);
}

/* Zeroed address space that costs memory only where it is touched. */
static void *reserve(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        fail("out of memory; profile a smaller input");
    return memory;
}

/* Frees the memory of reserved pages, which then read as zero. It may change errno. */
static bool zero_pages(void *first, size_t bytes)
{
#ifdef __linux__
    return madvise(first, bytes, MADV_DONTNEED) == 0;
#else
    return mmap(first, bytes, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
#endif
}

#define GOLDEN_RATIO 0x9e3779b97f4a7c15U

HOT uint64_t scramble(uint64_t value)
{
    value *= GOLDEN_RATIO;
    return value ^ (value >> 32);
}

#endif
