/* Sites that stop working once they have nothing new to record. The rewriter finds them among the
 * accesses to a function's locals, also in its callees. It lists them with the function, in groups.
 *
 * A group without a loop records all it ever will in its first run. With a loop, it has done so
 * after three whole iterations: every life of the local is like the beginning of that one. */
#ifndef LATHE_SETTLING_H
#define LATHE_SETTLING_H

#include "clock.h"

/* The indices are those of the calls that lead to the sites, and then the sites' own. A group
 * without sites ends the list. */
typedef struct Group {
    uint32_t sites, loop, calls;
    uint32_t indices[];
} Group;

typedef struct Member {
    Site *site;
    struct Member *next;
} Member;

static void mark_settling(Site *site, Site *loop)
{
    static Member *unused;
    if (!loop) {
        site->access.need = NEEDED_ONCE;
        return;
    }
    if (!unused)
        unused = reserve(2 * (size_t)MAX_SITES * sizeof(Member));
    *unused = (Member){site, loop->members};
    loop->members = unused++;
}

/* Looks a new context up in the lists of its own function and of its callers. */
static void mark_settling_sites(Site *sites, SiteId context)
{
    enum { DEEPEST_CALL = 8 };
    uint32_t chain[DEEPEST_CALL], *calls = chain + DEEPEST_CALL;
    for (SiteId owner = context, depth = 0;; depth++) {
        const Group *group = sites[owner].context.function->settled;
        for (; group && group->sites;
             group = (const Group *)&group->indices[group->calls + group->sites])
            if (group->calls == depth && memcmp(group->indices, calls, depth * sizeof *calls) == 0)
                for (uint32_t i = 0; i < group->sites; i++)
                    mark_settling(&sites[context + group->indices[depth + i]],
                                  group->loop ? &sites[owner + group->loop] : NULL);
        SiteId call = sites[owner].context.caller;
        owner = sites[owner].context.parent;
        if (!owner || depth == DEEPEST_CALL)
            return;
        *--calls = call - owner;
    }
}

/* A site that is needed once comes here in its first run, since it has yet to record anything. */
HOT void note_run(Site *site)
{
    if (UNLIKELY(site->access.need == NEEDED_ONCE))
        site->access.need = SETTLED;
}

HOT bool is_settled(const Site *site) { return site->access.need == SETTLED; }

/* The top loop has come to its end. A pause may have hidden some of its iterations. */
HOT void settle_members(Site *loop)
{
    enum { TELLING_TRIPS = 3 };
    if (LIKELY(!loop->members) || top->trips < TELLING_TRIPS || top->whole_from ||
        (top[-1].carrier & AFTER_GAP))
        return;
    for (; loop->members; loop->members = loop->members->next)
        loop->members->site->access.need = SETTLED;
}

#endif
