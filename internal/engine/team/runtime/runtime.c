/* The hooks that the rewriter calls. base.h has the ground rules. */
#define _GNU_SOURCE
#include "races.h"

#include <wchar.h>

HOT void access_memory(Site *site, const void *address, size_t size, unsigned traits)
{
    Thread *t = recorder;
    if (!t || !address || (ptrdiff_t)size <= 0)
        return;
    spend(t, 1);
    if (__builtin_expect((traits & (ATOMIC | VOLATILE)) || t->locks, 0))
        touch_in_sync(t, site, (uintptr_t)address, size, traits);
    else
        touch(t, site, (uintptr_t)address, size, traits);
}

/* The site is null in a library's code. */
__attribute__((noinline)) void __lathe_check_read(Site *site, const void *address, size_t size,
                                                  unsigned traits)
{
    access_memory(site, address, size, traits & ~(unsigned)WRITES);
}

__attribute__((noinline)) void __lathe_check_write(Site *site, const void *address, size_t size,
                                                   unsigned traits)
{
    access_memory(site, address, size, traits | WRITES);
}

/* A load or a store that is neither atomic nor volatile. */
HOT void access_scalar(Site *site, const void *address, unsigned size, unsigned traits, bool writes)
{
    Thread *t = recorder;
    if (!t)
        return;
    const Site *named = site ? site : __lathe_check_caller;
    Cell *cell;
    if (!LIKELY(named && named->id && !t->locks && --t->turn_left >= 0 &&
                find_cell((uintptr_t)address, size, &cell) &&
                touch_in_order(t, cell, (Access){t->stamp, named->id, writes, 0}, writes)))
        (writes ? __lathe_check_write : __lathe_check_read)(site, address, size, traits);
}

#define SCALAR_HOOKS(size)                                                                         \
    void __lathe_check_read##size(Site *site, const void *address, unsigned traits)                \
    {                                                                                              \
        access_scalar(site, address, size, traits, false);                                         \
    }                                                                                              \
    void __lathe_check_write##size(Site *site, const void *address, unsigned traits)               \
    {                                                                                              \
        access_scalar(site, address, size, traits, true);                                          \
    }
SCALAR_HOOKS(1)
SCALAR_HOOKS(2)
SCALAR_HOOKS(4)
SCALAR_HOOKS(8)

/* A call uses one of the C library's hidden states. */
void __lathe_check_state(Site *site, unsigned index)
{
    static uint64_t states[16];
    __lathe_check_write(site, &states[index], sizeof *states, 0);
}

void __lathe_check_birth(const void *address, size_t size, unsigned marks)
{
    Thread *t = self;
    if (t && (t->is_working || t->simd) && address && (ptrdiff_t)size > 0)
        renew((uintptr_t)address, size, birth_in(t), marks);
}

/* A unit that defines operator new sets this, since its blocks need not come from malloc. */
__attribute__((weak)) char __lathe_check_has_own_new;

/* The block is forgotten, because a library may get it next, unseen. */
void __lathe_check_free(Site *site, void *block, unsigned is_delete)
{
    Thread *t = recorder;
    if (!t || !block)
        return;
    uintptr_t address = (uintptr_t)block;
    size_t size = is_delete && __lathe_check_has_own_new ? 1 : malloc_usable_size(block);
    for (size_t done = 0, part; done < size; done += part) {
        part = within_line(address + done, size - done);
        if (has_cells(*line_at(address + done)))
            touch(t, site, address + done, part, WRITES);
    }
    renew(address, size, birth_in(t), 0);
}

static void mark(const void *address, size_t size, unsigned marks)
{
    if (!(cell_at((uintptr_t)address).marks & marks))
        renew((uintptr_t)address, size, 0, marks);
}

/* What a thread-local pointer or a stored thread number leads to may be the thread's own too. */
void __lathe_check_thread_local(const void *address, size_t size, unsigned holds_pointer)
{
    Thread *t = recorder;
    if (!t || !t->is_working)
        return;
    mark(address, size, THREAD_LOCAL);
    t->used_thread_local = true;
    if (holds_pointer || t->stored_number)
        make_personal(t);
}

void __lathe_check_errno(const void *address)
{
    if (recorder)
        mark(address, sizeof(int), THREAD_LOCAL);
}

/* Threads may share the standard streams. */
void __lathe_check_exempt(const void *address, size_t size)
{
    if (chunks && ((unsigned)cell_at((uintptr_t)address).marks & EXEMPT))
        return;
    enter_runtime();
    mark(address, size, EXEMPT);
    leave_runtime();
}

/* Between these, the thread keeps its turn and nothing is checked, as while a static variable is
 * initialized. */
void __lathe_check_mute(int change) { mute(change); }

/* The thread may be waiting for another. */
void __lathe_check_poll(void)
{
    if (recorder)
        spend(recorder, TURN_LENGTH + 1);
}

/* Memory from code without hooks, unless it was seen to be born, may be a block that the thread has
 * just been given. */
void __lathe_check_foreign(const void *address)
{
    Thread *t = recorder;
    if (t && t->is_working && address &&
        !is_own(t, cell_at((uintptr_t)address).born, t->region->start))
        make_personal(t);
}

/* A call that the unit knows nothing of. It cannot meet itself where threads exclude each other. */
void __lathe_check_opaque(Site *site)
{
    Thread *t = recorder;
    if (!t || t->locks || t->is_in_ordered)
        return;
    Site *directive = t->is_working ? t->region->directive : t->simd->directive;
    if (site->number != number_of(directive)) {
        site->number = number_of(directive);
        LOG("opaque", key_of(directive), site->key);
    }
}

/* A firstprivate copy ends with another value than it began with. */
void __lathe_check_changed(Site *store)
{
    if (store && recorder && recorder->is_working)
        LOG("changed", key_of(recorder->region->directive), store->key);
}

/* A variable is read that a region or a task had changed only in its copies. */
void __lathe_check_stale(Site *site, Site *directive)
{
    if (directive && getenv("LATHE_CHECK_LOG")) {
        enter_runtime();
        LOG("stale", directive->key, site->key);
        leave_runtime();
    }
}

size_t __lathe_string_size(const char *text, size_t limit)
{
    return text && recorder ? MIN(strnlen(text, MIN(limit, PTRDIFF_MAX)) + 1, limit) : 0;
}

size_t __lathe_wide_size(const wchar_t *text, size_t limit)
{
    return text && recorder ? MIN(wcsnlen(text, MIN(limit, PTRDIFF_MAX / sizeof *text)) + 1, limit)
                            : 0;
}

const char *__lathe_string_end(const char *text) { return text ? text + strlen(text) : NULL; }
