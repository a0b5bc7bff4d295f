/* Calling contexts. Each owns a run of sites in one array, so that a site's index
 * names both the instruction and the chain of calls that led to it. A call to a
 * function that is already on the chain reuses that context. */
#ifndef LATHE_CONTEXT_H
#define LATHE_CONTEXT_H

#include "hooks.h"
#include "settling.h"
#include "table.h"
#include "upkeep.h"

/* Site 0 means "none". Site 1 is the call that starts main and static constructors. */
enum { ROOT_CALL = 1, FIRST_CONTEXT = 2 };

/* Twice MAX_SITES long: other threads share the upper half, which never records. */
static Site *sites;
static SiteId sites_used = FIRST_CONTEXT;
static Table callees; /* (call, function) to context */
static Function *listed_functions;

static void context_start(void) { sites = reserve(2 * (size_t)MAX_SITES * sizeof(Site)); }

HOT SiteId site_id(const Site *site) { return (SiteId)(site - sites); }

HOT bool is_recorded(const Site *site) { return site < sites + MAX_SITES; }

/* Any thread may get here. */
static void list_function(Function *function)
{
    if (__atomic_load_n(&function->is_listed, __ATOMIC_RELAXED) ||
        __atomic_exchange_n(&function->is_listed, 1, __ATOMIC_RELAXED))
        return;
    function->next_listed = __atomic_load_n(&listed_functions, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&listed_functions, &function->next_listed, function, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
}

static void note_other_thread(Function *function)
{
    if (__lathe_paused)
        return;
    __atomic_store_n(&function->ran_on_other_thread, 1, __ATOMIC_RELAXED);
    list_function(function);
}

static Table context_of_call; /* call to the context that holds it */

static SiteId new_context(SiteId call, SiteId parent, Function *function)
{
    if (function->sites > MAX_SITES - sites_used)
        fail("the program has more than 16 million accesses, calls and loops over all its "
             "calling contexts; profile a smaller part of it");
    SiteId context = sites_used;
    sites_used += function->sites;
    for (SiteId id = context + 1 + function->loops + function->calls; id < sites_used; id++)
        sites[id] = (Site){.access.stamp = (uint64_t)id << SITE_SHIFT,
                           .write_span = no_span,
                           .read_span = no_span};
    sites[context].context.function = function;
    sites[context].context.caller = call;
    sites[context].context.parent = parent;
    for (uint32_t i = 1; i <= function->calls; i++)
        table_entry(&context_of_call, context + function->loops + i, 0)->value = context;
    mark_settling_sites(sites, context);
    list_function(function);
    return context;
}

COLD SiteId find_context(SiteId call, Function *function)
{
    SiteId parent = (SiteId)table_entry(&context_of_call, call, 0)->value;
    for (SiteId outer = parent; outer; outer = sites[outer].context.parent)
        if (sites[outer].context.function == function)
            return outer;
    return new_context(call, parent, function);
}

/* Returns sites on which every hook takes its slow path, where it does nothing. */
static Site *unrecorded_sites(const Function *function)
{
    static uint32_t prepared;
    Site *first = sites + MAX_SITES;
    uint32_t done = __atomic_load_n(&prepared, __ATOMIC_ACQUIRE);
    for (uint32_t i = done; i < function->sites; i++) {
        __atomic_store_n(&first[i].write_span, no_span, __ATOMIC_RELAXED);
        __atomic_store_n(&first[i].read_span, no_span, __ATOMIC_RELAXED);
    }
    if (done < function->sites)
        __atomic_store_n(&prepared, function->sites, __ATOMIC_RELEASE);
    return first;
}

/* Entering a function counts only at the call, until another callee comes or the process ends. */
HOT void credit_entries(Site *call)
{
    if (call->call.context)
        call->call.context->context.entries += call->call.entered - call->call.credited;
    call->call.credited = call->call.entered;
}

HOT void bind_callee(Site *call, Function *function)
{
    Entry *entry = table_entry(&callees, site_id(call), (uintptr_t)function);
    if (UNLIKELY(!entry->value))
        entry->value = find_context(site_id(call), function);
    credit_entries(call);
    call->call.context = &sites[entry->value];
    bool recurs = function->is_user && call->call.context->context.caller != site_id(call);
    call->call.callee = recurs ? NULL : function;
    call->call.recurring = recurs ? function : NULL;
}

#endif
