/* The profiling runtime that is linked into an instrumented program. See base.h. */
#include "hooks.h"
#include "log.h"
#include "output.h"

#include <pthread.h>

static Site no_caller;
PER_THREAD Site *__lathe_caller = &no_caller;
PER_THREAD uint32_t __lathe_depth;
PER_THREAD bool __lathe_paused;
PER_THREAD int64_t __lathe_fuel;
PER_THREAD uint32_t __lathe_watched;
static PER_THREAD bool is_recording_thread;
static pthread_once_t started = PTHREAD_ONCE_INIT;
static Table block_sizes;

/* A thread that forks becomes the child's only thread, but is still not the recorded one. */
static void start(void)
{
    resources_start();
    clock_start();
    shadow_start();
    context_start();
    log_start();
    budget_start();
    output_start();
    pthread_atfork(NULL, NULL, output_start);
    is_recording_thread = true;
}

/* 101 is the last priority that programs may use, so this runs after their destructors. */
__attribute__((destructor(101))) static void finish(void) { __lathe_flush(); }

void __lathe_flush(void)
{
    if (sites)
        output_write();
}

Site *__lathe_enter(Function *function)
{
    Site *call = __lathe_caller;
    if (call->call.callee != function && call->call.recurring != function) {
        if (UNLIKELY(!is_recording_thread))
            pthread_once(&started, start);
        if (UNLIKELY(!is_recording_thread || __lathe_paused)) {
            note_other_thread(function);
            return unrecorded_sites(function);
        }
        if (call == &no_caller)
            call = &sites[ROOT_CALL];
        if (UNLIKELY(call == &logged_call))
            call = interrupt_log();
        bind_callee(call, function);
    }
    call->call.entered++;
    if (call->call.recurring)
        push_spans(site_id(call->call.context), NULL);
    return call->call.context;
}

void __lathe_unwind(uint32_t depth) { pop_spans_to(depth); }

void __lathe_loop_start(Site *loop)
{
    if (UNLIKELY(!is_recorded(loop)))
        return;
    loop->loop.entries++;
    push_spans(site_id(loop), loop);
}

void __lathe_loop_next(Site *loop)
{
    if (UNLIKELY(top->loop != loop)) {
        /* Jumped into, as by longjmp: an entry that never finishes disqualifies the loop. */
        if (is_recorded(loop))
            loop->loop.entries++;
        return;
    }
    Time time = tick();
    top->from = time;
    top->trips++;
}

void __lathe_loop_finish(Site *loop)
{
    if (LIKELY(top->loop == loop)) {
        loop->loop.finished++;
        settle_members(loop);
        pop_spans_to(__lathe_depth - 2);
    }
}

Log *__lathe_log_start(Site *loop, Body *body, Site *context)
{
    if (UNLIKELY(!is_recorded(loop)))
        return open_unread_log(body);
    loop->loop.entries++;
    push_spans(site_id(loop), loop);
    return open_log(body, context);
}

void __lathe_log_full(Log *log, size_t rows)
{
    if (UNLIKELY(log == &unread_log))
        return;
    drain_log(log, rows, 0);
    __lathe_caller = &logged_call;
}

void __lathe_log_end(Log *log, size_t rows, uint32_t tail)
{
    if (UNLIKELY(log == &unread_log))
        return;
    drain_log(log, rows, tail);
    free_log = log;
}

#define SCALAR_HOOKS(size)                                                                         \
    void __lathe_read##size(Site *site, const void *address)                                       \
    {                                                                                              \
        access_scalar(site, (uintptr_t)address, size, false);                                      \
    }                                                                                              \
    void __lathe_write##size(Site *site, const void *address)                                      \
    {                                                                                              \
        access_scalar(site, (uintptr_t)address, size, true);                                       \
    }
SCALAR_HOOKS(1)
SCALAR_HOOKS(2)
SCALAR_HOOKS(4)
SCALAR_HOOKS(8)

/* A failed call reports its size as -1. */
HOT bool is_range(const void *address, size_t size) { return address && (ptrdiff_t)size > 0; }

/* A long range costs as much as many iterations. */
HOT void burn_fuel(size_t size) { __lathe_fuel -= (uint32_t)size / WORD_BYTES; }

void __lathe_read(Site *site, const void *address, size_t size, uint32_t is_text)
{
    burn_fuel(size);
    if (is_range(address, size))
        read_range(site, (uintptr_t)address, size, is_text);
}

void __lathe_write(Site *site, const void *address, size_t size, uint32_t is_text)
{
    burn_fuel(size);
    if (is_range(address, size))
        write_range(site, (uintptr_t)address, size, is_text);
}

size_t __lathe_string_size(const char *text, size_t limit)
{
    if (!text || limit == 0)
        return 0;
    size_t length = (ptrdiff_t)limit < 0 ? strlen(text) : strnlen(text, limit);
    return length < limit ? length + 1 : limit;
}

size_t __lathe_wide_size(const wchar_t *text, size_t limit)
{
    size_t length = 0;
    while (text && length < limit)
        if (text[length++] == 0)
            break;
    return length;
}

const char *__lathe_string_end(const char *text) { return text ? text + strlen(text) : NULL; }

void __lathe_refill(Site *site, const void *address, size_t size, const void *old)
{
    if (address == old)
        __lathe_write(site, address, size, true);
    else if (is_range(address, size))
        __lathe_allocate(site, address, size);
}

void __lathe_local(Site *site, const void *address, size_t size, uint32_t grain)
{
    note_run(site);
    if (LIKELY(is_recorded(site)))
        shadow_reset_local((uintptr_t)address, size, written_by(site), grain);
}

void __lathe_allocate(Site *site, const void *address, size_t size)
{
    if (!address || !is_recorded(site))
        return;
    table_entry(&block_sizes, (uintptr_t)address, 0)->value = size;
    shadow_reset((uintptr_t)address, size, written_by(site), 0);
}

/* Freeing counts as a write, so that it is ordered after every use of the block. */
void __lathe_free(Site *site, const void *address)
{
    if (!address || !is_recorded(site))
        return;
    Entry *block = table_entry(&block_sizes, (uintptr_t)address, 0);
    size_t size = block->value ? block->value : 1;
    block->value = 0;
    write_range(site, (uintptr_t)address, size, false);
    if (size >= RELEASED_BYTES)
        shadow_reset((uintptr_t)address, size, written_by(site), 0);
}

uint64_t __lathe_consider(Site *site, Site *context)
{
    __lathe_resume(context, UINT64_MAX); /* code without hooks has caught an exception */
    __lathe_fuel = FUEL;
    if (!funds || !is_recorded(site))
        return 0;
    uint64_t iterations = consider_pause(site, context);
    if (iterations)
        __lathe_caller = &no_caller;
    return iterations;
}

void __lathe_resume(Site *context, uint64_t left)
{
    if (!__lathe_paused || !is_recorded(context))
        return;
    bool is_counted = context == last_pause.context && left <= last_pause.iterations;
    end_pause(is_counted ? last_pause.iterations - left : 0);
    last_pause.may_continue = is_counted && left == 0;
}

void __lathe_allocate_unseen(const void *address, size_t size)
{
    if (!address)
        return;
    Entry *block = block_sizes.used ? table_probe(&block_sizes, (uintptr_t)address, 0) : NULL;
    if (block && block->first)
        block->value = size;
    forget_block((uintptr_t)address, size);
}
