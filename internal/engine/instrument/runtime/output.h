/* Writes the profile of one process. The file exists from the start and gets its
 * END record last, so that a process that died is told from one that never ran.
 * internal/engine/profile reads it: records of six 64-bit words, the first being the kind. */
#ifndef LATHE_OUTPUT_H
#define LATHE_OUTPUT_H

#include "access.h"
#include "budget.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum {
    RECORD_CONTEXT = 1,  /* site, unit, function's line, calling site, entries */
    RECORD_LOOP,         /* site, entries, finished, iterations, longest */
    RECORD_CALL,         /* site, made, entered */
    RECORD_CALLEE,       /* site, context */
    RECORD_DEPENDENCY,   /* type, source, sink, carrier */
    RECORD_BLOCK,        /* unit, function's line, block */
    RECORD_OTHER_THREAD, /* unit, function's line */
    RECORD_RECURSION,    /* loop, ticks within recursive calls under it */
    RECORD_GAPS,         /* loop, skipped, partial, first, streak; or context, time paused */
    RECORD_END,
} RecordKind;

typedef struct {
    uint64_t kind, fields[5];
} Record;

enum { BUFFERED_RECORDS = 1024 };

static char output_folder[PATH_MAX];
static char output_path[PATH_MAX];
static pid_t output_owner;
static int output_file;
static Record output_buffer[BUFFERED_RECORDS];
static size_t output_buffered;

/* Also runs in the child after a fork. Without a folder the program runs unrecorded. */
static void output_start(void)
{
    const char *folder = output_owner ? output_folder : getenv("LATHE_PROFILE_DIR");
    if (!folder || !*folder)
        return;
    int saved_errno = errno;
    if (!output_owner)
        (void)snprintf(output_folder, sizeof output_folder, "%s", folder);
    int length = snprintf(output_path, sizeof output_path, "%s/run-XXXXXX", output_folder);
    int file = length < (int)sizeof output_path ? mkstemp(output_path) : -1;
    if (file < 0)
        fail("cannot create a profile in LATHE_PROFILE_DIR");
    close(file);
    output_owner = getpid();
    errno = saved_errno;
}

static void output_flush(void)
{
    const char *bytes = (const char *)output_buffer;
    size_t left = output_buffered * sizeof(Record);
    while (left > 0) {
        ssize_t written = write(output_file, bytes, left);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            fail("cannot write the profile; is the disk full?");
        bytes += written;
        left -= (size_t)written;
    }
    output_buffered = 0;
}

static void emit(Record record)
{
    output_buffer[output_buffered++] = record;
    if (output_buffered == BUFFERED_RECORDS)
        output_flush();
}

static void emit_loop(const Site *at)
{
    emit((Record){
        RECORD_LOOP,
        {site_id(at), at->loop.entries, at->loop.finished, at->loop.iterations, at->loop.longest}});
    uint64_t ticks = at->loop.recursion_ticks + (at->loop.recursions ? ticks_so_far() : 0);
    if (ticks)
        emit((Record){RECORD_RECURSION, {site_id(at), ticks}});
    const Gaps *lost = gaps ? gaps_of(at) : NULL;
    if (lost && (lost->paused || lost->partial))
        emit((Record){RECORD_GAPS,
                      {site_id(at), lost->skipped, lost->partial, lost->first, lost->streak}});
}

static void emit_context(SiteId id)
{
    const Site *site = &sites[id];
    const Function *function = site->context.function;
    emit((Record){
        RECORD_CONTEXT,
        {id, function->unit, function->line, site->context.caller, site->context.entries}});
    if (gaps && gaps[id].paused)
        emit((Record){RECORD_GAPS, {id, (uint64_t)gaps[id].paused}});
    for (uint32_t i = 1; i <= function->loops + function->calls; i++) {
        const Site *at = &site[i];
        if (i <= function->loops && at->loop.entries)
            emit_loop(at);
        else if (i > function->loops && (at->call.made || at->call.entered))
            emit((Record){RECORD_CALL, {id + i, at->call.made, at->call.entered}});
    }
}

static void emit_function(const Function *function)
{
    if (function->ran_on_other_thread)
        emit((Record){RECORD_OTHER_THREAD, {function->unit, function->line}});
    for (uint32_t block = 0; block < function->blocks; block++)
        if (function->block_ran[block])
            emit((Record){RECORD_BLOCK, {function->unit, function->line, block}});
}

/* May run more than once, as when exec fails; the last profile replaces the others. */
static void output_write(void)
{
    if (output_owner != getpid())
        return;
    int saved_errno = errno;
    output_file = open(output_path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (output_file < 0)
        fail("cannot open the profile for writing");
    for (size_t i = 0; i < callees.capacity; i++)
        if (callees.entries[i].first)
            credit_entries(&sites[callees.entries[i].first]);
    for (SiteId id = FIRST_CONTEXT; id < sites_used; id += sites[id].context.function->sites)
        emit_context(id);
    for (const Function *function = listed_functions; function; function = function->next_listed)
        emit_function(function);
    for (size_t i = 0; i < callees.capacity; i++)
        if (callees.entries[i].first)
            emit((Record){RECORD_CALLEE, {callees.entries[i].first, callees.entries[i].value}});
    for (size_t i = 0; i < dependencies.capacity; i++) {
        const Entry *entry = &dependencies.entries[i];
        if (entry->first)
            emit((Record){RECORD_DEPENDENCY,
                          {(uint32_t)entry->second, (uint32_t)entry->first, entry->first >> 32,
                           entry->second >> 32}});
    }
    emit((Record){RECORD_END, {0}});
    output_flush();
    close(output_file);
    errno = saved_errno;
}

#endif
