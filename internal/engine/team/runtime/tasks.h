/* Tasks. Each runs where it is created, and its stretch of time stays parallel to what follows
 * until something waits for it. */
#ifndef LATHE_TASKS_H
#define LATHE_TASKS_H

#include "threads.h"

#ifdef __APPLE__
#include <malloc/malloc.h>
#define malloc_usable_size malloc_size
#else
#include <malloc.h>
#endif

/* A task with depend clauses. */
typedef struct Node {
    struct Node *older_sibling;
    struct Task *parent;
    uint64_t serial, visited_for;
    LIST(struct Link *) predecessors;
    LIST(struct Link *) links;
} Node;

typedef struct Link {
    Node *node;
    struct Link *next;
} Link;

/* The latest tasks that name one address in the same way, and those before them. */
typedef struct {
    Link *latest, *earlier;
    unsigned kind;
} Dependents;

typedef struct Group {
    struct Group *outer;
    Time start;
    struct Reduced *reduced;
    int reduced_count;
} Group;

typedef struct Task {
    struct Task *parent;
    Time start;
    bool is_deferred, is_final, is_personal, runs_again;
    struct Block *block;
    Node *node, *youngest_child;
    Table dependents;
    Group *group;
    /* What the parent goes on with. */
    uint32_t locks, directive;
    Clock handed;
} Task;

/* The layouts that clang shares with libomp. */
typedef int32_t (*TaskEntry)(int32_t, void *);

typedef struct Block {
    void *shareds;
    TaskEntry entry;
    int32_t part;
    TaskEntry destructors, priority;
    /* Only a taskloop has these. */
    uint64_t lower, upper;
    int64_t stride;
    int32_t is_last;
} Block;

typedef struct {
    uintptr_t address;
    size_t size;
    uint8_t kind;
} Dependence;

typedef struct Reduced {
    void *shared, *original;
    size_t size;
    void *init, *finish, *combine;
    uint32_t flags;
} Reduced;

enum { TASK_IS_FINAL = 2, TASK_HAS_DESTRUCTORS = 8 };
enum { DEPEND_IN = 1, DEPEND_OUT = 2, DEPEND_MUTEX = 4, DEPEND_SET = 8 };

/* Stands before each Block. */
typedef struct __attribute__((aligned(64))) {
    Site *directive;
    Time allocated;
    int32_t flags;
} BlockHeader;

static BlockHeader *header_of(Block *block) { return (BlockHeader *)block - 1; }

static bool is_in_deferred_task(const Thread *t)
{
    for (const Task *task = t->task; task; task = task->parent)
        if (task->is_deferred)
            return true;
    return false;
}

/* Returns the index of the first stretch that ends after a time. */
static size_t stretch_after(const Thread *t, Time time)
{
    size_t low = 0, high = t->unjoined.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (t->unjoined.items[middle].to <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Marks the tasks that a node follows, down to some age. */
static void visit_predecessors(Node *node, uint64_t oldest)
{
    static LIST(Node *) pending;
    static uint64_t last_visitor, last_oldest;
    if (last_visitor == node->serial && last_oldest <= oldest)
        return;
    last_visitor = node->serial, last_oldest = oldest;
    for (Node *older = node->older_sibling; older && older->serial >= oldest;
         older = older->older_sibling)
        older->visited_for = 0;
    APPEND(pending, node);
    while (pending.count) {
        Node *next = pending.items[--pending.count];
        for (size_t i = 0; i < next->predecessors.count; i++)
            for (Link *link = next->predecessors.items[i]; link && link->node->serial >= oldest;
                 link = link->next)
                if (link->node->visited_for != node->serial) {
                    link->node->visited_for = node->serial;
                    APPEND(pending, link->node);
                }
    }
}

/* Reports whether a time of this thread lies in a task that may still run. */
static bool is_unjoined(const Thread *t, Time time)
{
    size_t index = stretch_after(t, time);
    if (index == t->unjoined.count || t->unjoined.items[index].from > time)
        return false;
    Node *earlier = t->unjoined.items[index].node;
    for (Task *task = t->task; earlier && task; task = task->parent)
        if (task->parent == earlier->parent && task->node) {
            visit_predecessors(task->node, earlier->serial);
            return earlier->visited_for != task->node->serial;
        }
    return true;
}

static Node *add_node(Task *parent, int count, const Dependence *dependences)
{
    static uint64_t serial;
    Node *node = checked(calloc(1, sizeof *node));
    *node = (Node){.older_sibling = parent->youngest_child, .parent = parent, .serial = ++serial};
    parent->youngest_child = node;
    for (const Dependence *d = dependences; d < dependences + count; d++) {
        Dependents *others = find_or_add(&parent->dependents, d->address, sizeof *others);
        bool shares = d->kind == DEPEND_IN || d->kind == DEPEND_MUTEX || d->kind == DEPEND_SET;
        if (!shares || others->kind != d->kind)
            *others = (Dependents){NULL, others->latest, d->kind};
        APPEND(node->predecessors, others->earlier);
        Link *link = checked(malloc(sizeof *link));
        *link = (Link){node, others->latest};
        others->latest = link;
        APPEND(node->links, link);
    }
    return node;
}

static void forget_children(Task *task)
{
    for (Node *node = task->youngest_child, *older; node; node = older) {
        older = node->older_sibling;
        for (size_t i = 0; i < node->links.count; i++)
            free(node->links.items[i]);
        free(node->links.items);
        free(node->predecessors.items);
        free(node);
    }
    task->youngest_child = NULL;
    clear(&task->dependents);
}

static Task *begin_task(Thread *t, Block *block, bool is_deferred)
{
    Task *task = checked(malloc(sizeof *task)), *parent = t->task;
    memset(task, 0, offsetof(Task, handed));
    task->parent = parent, task->block = block, task->is_deferred = is_deferred;
    task->is_final =
        block && ((header_of(block)->flags & TASK_IS_FINAL) || (parent && parent->is_final));
    task->is_personal = parent && parent->is_personal;
    task->locks = t->locks, task->directive = t->stamp.directive;
    if (t->is_working)
        task->start = tick(t);
    if (block && t->region->is_checked && header_of(block)->directive)
        LOG("task", key_of(t->region->directive), header_of(block)->directive->key);
    if (is_deferred) {
        copy_clock(&task->handed, &t->handed);
        t->locks = 0;
        t->stamp.directive = number_of(header_of(block)->directive);
    }
    return t->task = task;
}

static void add_stretch(Thread *t, Stretch stretch)
{
    Stretch *last = t->unjoined.count ? &t->unjoined.items[t->unjoined.count - 1] : NULL;
    if (last && last->to == stretch.from && last->is_orphan && stretch.is_orphan)
        last->to = stretch.to;
    else if (stretch.from < stretch.to)
        APPEND(t->unjoined, stretch);
}

/* The children that a task did not wait for become orphans, and the rest of its time is its own. */
static void leave_stretches(Thread *t, const Task *task)
{
    static LIST(Stretch) left;
    size_t first = stretch_after(t, task->start);
    left.count = 0;
    for (size_t i = first; i < t->unjoined.count; i++)
        APPEND(left, t->unjoined.items[i]);
    t->unjoined.count = first;
    Time from = task->start, end = tick(t);
    for (size_t i = 0; i <= left.count; i++) {
        if (task->is_deferred)
            add_stretch(
                t, (Stretch){from, i < left.count ? left.items[i].from : end, task->node, false});
        if (i < left.count) {
            add_stretch(t, (Stretch){left.items[i].from, left.items[i].to, NULL, true});
            from = left.items[i].to;
        }
    }
}

static void end_task(Thread *t)
{
    Task *task = t->task;
    Block *block = task->block;
    if (block && (header_of(block)->flags & TASK_HAS_DESTRUCTORS))
        block->destructors(0, block);
    if (t->is_working)
        leave_stretches(t, task);
    if (task->is_deferred) {
        copy_clock(&t->handed, &task->handed);
        t->locks = task->locks;
        t->stamp.directive = task->directive;
    }
    forget_children(task);
    t->task = task->parent;
    free(task);
    if (!block)
        return;
    /* The program wrote its copies there, and may get the same memory from malloc next. */
    renew((uintptr_t)header_of(block), malloc_usable_size(header_of(block)), 0, 0);
    free(header_of(block));
}

static void run_entry(Task *task)
{
    do {
        task->runs_again = false;
        task->block->entry(0, task->block);
    } while (task->runs_again);
}

static bool defers_tasks(const Thread *t) { return t->region->is_checked && !t->task->is_final; }

Block *STAND_IN(__kmpc_omp_task_alloc)(void *at, int32_t id, int32_t flags, size_t size,
                                       size_t shared_size, TaskEntry entry)
{
    Thread *t = me();
    size_t unit = sizeof(BlockHeader), shareds = (size + 7) / 8 * 8;
    size_t bytes = (shareds + shared_size + unit - 1) / unit * unit;
    BlockHeader *header = checked(aligned_alloc(unit, unit + bytes));
    *header = (BlockHeader){__lathe_check_caller, t->stamp.time, flags};
    Block *block = memset(header + 1, 0, bytes);
    block->shareds = (char *)block + shareds;
    block->entry = entry;
    if (recorder)
        renew((uintptr_t)block, bytes, birth_in(t), ON_STACK);
    return block;
}

Block *STAND_IN(__kmpc_omp_target_task_alloc)(void *at, int32_t id, int32_t flags, size_t size,
                                              size_t shared_size, TaskEntry entry)
{
    return STAND_IN(__kmpc_omp_task_alloc)(at, id, flags, size, shared_size, entry);
}

static uint32_t bit_of_mutex(uintptr_t address);

int32_t STAND_IN(__kmpc_omp_task_with_deps)(void *at, int32_t id, Block *block, int32_t count,
                                            Dependence *dependences)
{
    Thread *t = me();
    /* An untied task submits itself at each point where it may move. */
    if (t->task && t->task->block == block) {
        t->task->runs_again = true;
        return 0;
    }
    Task *task = begin_task(t, block, defers_tasks(t));
    if (task->is_deferred && count) {
        task->node = add_node(task->parent, count, dependences);
        for (int i = 0; i < count; i++)
            if (dependences[i].kind == DEPEND_MUTEX)
                t->locks |= bit_of_mutex(dependences[i].address);
    }
    run_entry(task);
    end_task(t);
    return 0;
}

int32_t STAND_IN(__kmpc_omp_task)(void *at, int32_t id, Block *block)
{
    return STAND_IN(__kmpc_omp_task_with_deps)(at, id, block, 0, NULL);
}

void STAND_IN(__kmpc_omp_task_begin_if0)(void *at, int32_t id, Block *block)
{
    begin_task(me(), block, false);
}

void STAND_IN(__kmpc_omp_task_complete_if0)(void)
{
    if (self->task->runs_again)
        run_entry(self->task);
    end_task(self);
}

/* Joins the current task's children: all of them, or those that a node follows. */
static void join_children(Thread *t, Node *waiter)
{
    size_t kept = stretch_after(t, t->task->start);
    for (size_t i = kept; i < t->unjoined.count; i++) {
        Stretch stretch = t->unjoined.items[i];
        if (waiter && stretch.node)
            visit_predecessors(waiter, stretch.node->serial);
        if (stretch.is_orphan ||
            (waiter && (!stretch.node || stretch.node->visited_for != waiter->serial)))
            t->unjoined.items[kept++] = stretch;
    }
    t->unjoined.count = kept;
}

int32_t STAND_IN(__kmpc_omp_taskwait)(void)
{
    if (me()->region->is_checked) {
        join_children(self, NULL);
        forget_children(self->task);
    }
    return 0;
}

void STAND_IN(__kmpc_omp_wait_deps)(void *at, int32_t id, int32_t count, Dependence *dependences)
{
    if (me()->region->is_checked)
        join_children(self, add_node(self->task, count, dependences));
}

void STAND_IN(__kmpc_omp_taskwait_deps_51)(void *at, int32_t id, int32_t count,
                                           Dependence *dependences)
{
    STAND_IN(__kmpc_omp_wait_deps)(at, id, count, dependences);
}

static void join_since(Thread *t, Time start)
{
    size_t first = stretch_after(t, start);
    if (first < t->unjoined.count && t->unjoined.items[first].from < start)
        t->unjoined.items[first++].to = start;
    t->unjoined.count = first;
}

void STAND_IN(__kmpc_taskgroup)(void)
{
    Thread *t = me();
    if (!t->region->is_checked)
        return;
    Group *group = checked(malloc(sizeof *group));
    *group = (Group){.outer = t->task->group, .start = tick(t)};
    t->task->group = group;
}

static void mark_reduced(const Group *group, unsigned marks)
{
    for (int i = 0; i < group->reduced_count; i++)
        renew((uintptr_t)group->reduced[i].shared, group->reduced[i].size, birth_in(self), marks);
}

void STAND_IN(__kmpc_end_taskgroup)(void)
{
    Thread *t = me();
    if (!t->region->is_checked)
        return;
    Group *group = t->task->group;
    join_since(t, group->start);
    mark_reduced(group, 0);
    t->task->group = group->outer;
    free(group->reduced);
    free(group);
}

/* A group's tasks run one after another, so they can all update the original of a reduction. */
void *STAND_IN(__kmpc_taskred_init)(int32_t id, int32_t count, const Reduced *reduced)
{
    if (me()->region->is_checked) {
        Group *group = self->task->group;
        size_t bytes = (size_t)count * sizeof *reduced;
        group->reduced = memcpy(checked(malloc(bytes)), reduced, bytes);
        group->reduced_count = count;
        mark_reduced(group, EXEMPT);
    }
    return self;
}

void *STAND_IN(__kmpc_taskred_modifier_init)(void *at, int32_t id, int32_t is_loop, int32_t count,
                                             const Reduced *reduced)
{
    STAND_IN(__kmpc_taskgroup)();
    return STAND_IN(__kmpc_taskred_init)(id, count, reduced);
}

void STAND_IN(__kmpc_task_reduction_modifier_fini)(void) { STAND_IN(__kmpc_end_taskgroup)(); }
void *STAND_IN(__kmpc_task_reduction_get_th_data)(int32_t id, void *group, void *item)
{
    return item;
}
int32_t STAND_IN(__kmpc_omp_taskyield)(void) { return 0; }
int STAND_IN(omp_in_final)(void) { return me()->task && self->task->is_final; }

#endif
