/* Ground rules of the checking runtime, and what all its parts share.
 *
 * - It is one translation unit; only the __lathe_ names are visible outside.
 * - It takes the place of the OpenMP library. A team's threads are real, but take turns in a fixed
 *   order, so a run repeats exactly and the runtime's own data needs no locks.
 * - Each event goes to the log at once, since a faulty program may crash or never end.
 */
#ifndef LATHE_BASE_H
#define LATHE_BASE_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* The rewriter finds these in the text, and sends the program's calls to them. */
#define STAND_IN(name) __lathe_for_##name
/* A stand-in has the parameters of the function that it replaces. */
#pragma clang diagnostic ignored "-Wunused-parameter"

enum { EXIT_RUNTIME_FAILURE = 97, MAX_THREADS = 64, MAX_CONSTRUCTS = 1 << 16 };

/* Emitted by the rewriter for each access, call and directive of the project's own code. */
typedef struct {
    uint64_t key;
    /* The position in the unit's text, and the site's traits. */
    uint32_t order, traits;
    uint32_t id;
    /* For a directive, its number and whether it is to be checked. For others, the last region that
     * noted it. */
    uint32_t number, selection;
} Site;

enum {
    IS_DIRECTIVE = 1,
    /* The address does not depend on which thread runs the code. */
    IS_IMPERSONAL = 2,
};

/* Set before each call of the project's code. It speaks for the library code that runs below. */
PER_THREAD Site *__lathe_check_caller;

/* One clock serves all threads. It ticks wherever the order of the work may differ in another run.
 */
typedef uint64_t Time;
static Time now = 1;
/* All work before this time precedes all work after it. */
static Time last_barrier;

_Noreturn static void fail(const char *message)
{
    dprintf(STDERR_FILENO, "lathe runtime: %s\n", message);
    _exit(EXIT_RUNTIME_FAILURE);
}

static void *checked(void *memory)
{
    if (!memory || memory == MAP_FAILED)
        fail("out of memory; check a smaller input");
    return memory;
}

/* Zeroed address space that costs memory only where it is touched. */
static void *reserve(size_t bytes)
{
    return checked(mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

#define LIST(Item)                                                                                 \
    struct {                                                                                       \
        Item *items;                                                                               \
        size_t count, room;                                                                        \
    }

#define APPEND(list, ...)                                                                          \
    do {                                                                                           \
        if ((list).count == (list).room) {                                                         \
            (list).room = 2 * (list).room + 8;                                                     \
            (list).items = checked(realloc((list).items, (list).room * sizeof *(list).items));     \
        }                                                                                          \
        (list).items[(list).count++] = __VA_ARGS__;                                                \
    } while (0)

HOT uint64_t mix(uint64_t seed, uint64_t value)
{
    value = (seed * 0xff51afd7ed558ccdU + value) * 0x9e3779b97f4a7c15U;
    return value ^ (value >> 32);
}

/* A hash table that owns its values, which start as zeros. */
typedef struct {
    struct Entry {
        uint64_t key;
        void *value;
    } *entries;
    size_t count, room;
} Table;

static struct Entry *entry_of(const Table *table, uint64_t key)
{
    for (size_t i = mix(0, key);; i++) {
        struct Entry *entry = &table->entries[i & (table->room - 1)];
        if (!entry->value || entry->key == key)
            return entry;
    }
}

static void *find(const Table *table, uint64_t key)
{
    return table->count ? entry_of(table, key)->value : NULL;
}

static void *find_or_add(Table *table, uint64_t key, size_t bytes)
{
    if (2 * table->count >= table->room) {
        Table grown = {NULL, table->count, MAX(16, 2 * table->room)};
        grown.entries = checked(calloc(grown.room, sizeof *grown.entries));
        for (size_t i = 0; i < table->room; i++)
            if (table->entries[i].value)
                *entry_of(&grown, table->entries[i].key) = table->entries[i];
        free(table->entries);
        *table = grown;
    }
    struct Entry *entry = entry_of(table, key);
    if (!entry->value) {
        *entry = (struct Entry){key, checked(calloc(1, bytes))};
        table->count++;
    }
    return entry->value;
}

static void clear(Table *table)
{
    for (size_t i = 0; i < table->room; i++)
        free(table->entries[i].value);
    free(table->entries);
    *table = (Table){0};
}

static LIST(Site *) sites, directives;

COLD uint32_t list_site(Site *site)
{
    APPEND(sites, site);
    return site->id = (uint32_t)sites.count;
}

HOT uint32_t id_of(Site *site) { return !site ? 0 : site->id ? site->id : list_site(site); }
static Site *site_with(uint32_t id) { return id ? sites.items[id - 1] : NULL; }
static uint64_t key_of(const Site *site) { return site ? site->key : 0; }

static uint32_t number_of(Site *directive)
{
    if (!directive || !(directive->traits & IS_DIRECTIVE))
        return 0;
    if (!directive->number && directives.count + 1 < MAX_CONSTRUCTS) {
        APPEND(directives, directive);
        directive->number = (uint32_t)directives.count;
    }
    return directive->number;
}

static Site *directive_with(uint32_t number)
{
    return number ? directives.items[number - 1] : NULL;
}

/* Reports whether a directive is the project's, and among those that were asked for. */
static bool is_selected(Site *directive)
{
    enum { UNDECIDED, SELECTED, LEFT_OUT };
    if (!directive || !(directive->traits & IS_DIRECTIVE))
        return false;
    if (directive->selection == UNDECIDED) {
        char key[20];
        (void)snprintf(key, sizeof key, "%016llx", (unsigned long long)directive->key);
        const char *only = getenv("LATHE_CHECK_ONLY");
        bool selected = getenv("LATHE_CHECK_LOG") && (!only || strstr(only, key));
        directive->selection = selected ? SELECTED : LEFT_OUT;
    }
    return directive->selection == SELECTED;
}

/* Writes a line to the log, unless it is there already. log.go reads them. */
static void log_event(const char *name, const uint64_t *values, size_t count)
{
    enum { MAX_EVENTS = 200000 };
    static Table logged;
    uint64_t identity = (uintptr_t)name;
    for (size_t i = 0; i < count; i++)
        identity = mix(identity, values[i]);
    if (find(&logged, identity) || (logged.count > MAX_EVENTS && !strcmp(name, "race")))
        return;
    int saved = errno;
    find_or_add(&logged, identity, 1);
    char line[256];
    size_t length = (size_t)snprintf(line, sizeof line, "%s", name);
    for (size_t i = 0; i < count; i++)
        length += (size_t)snprintf(line + length, sizeof line - length, " %llx",
                                   (unsigned long long)values[i]);
    line[length++] = '\n';
    const char *path = getenv("LATHE_CHECK_LOG");
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file < 0 || write(file, line, length) != (ssize_t)length)
        fail("cannot write the log of the check");
    close(file);
    errno = saved;
}

#define LOG(name, ...)                                                                             \
    log_event(name, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

#endif
