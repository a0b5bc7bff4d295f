/* Parallel regions, leagues of teams, and barriers. */
#ifndef LATHE_REGIONS_H
#define LATHE_REGIONS_H

#include "tasks.h"

enum { MAX_CAPTURES = 256, WORKER_STACK_BYTES = 256 << 20 };

typedef struct {
    void (*body)(void);
    void *captures[MAX_CAPTURES];
    Region region;
} Fork;

static const Fork *current_fork;
static int workers, arrived;
static uint64_t barriers_passed;

static int default_threads(void)
{
    static int count;
    if (!count) {
        /* A script that asks for one thread would hide all that the check is for. */
        const char *given = getenv("OMP_NUM_THREADS");
        count = (int)MIN(MAX(2, given ? strtol(given, NULL, 10) : 0), MAX_THREADS);
    }
    return count;
}

static int wanted_threads(const Thread *t)
{
    return t->region->wanted_threads ? t->region->wanted_threads : default_threads();
}

static void enter_region(Thread *t, Region *region)
{
    region->outer = t->region;
    t->region = region;
    region->start = begin_task(t, NULL, false)->start;
}

/* All that the thread has begun in its region is complete. */
static void settle(Thread *t)
{
    join_since(t, t->region->start);
    while (t->past_loops.count &&
           t->past_loops.items[t->past_loops.count - 1].from >= t->region->start)
        t->past_loops.count--;
}

static void leave_region(Thread *t)
{
    if (t->is_working)
        settle(t);
    end_task(t);
    t->region = t->region->outer;
}

#define FOUR(F, i) F(i), F((i) + 1), F((i) + 2), F((i) + 3)
#define SIXTEEN(F, i) FOUR(F, i), FOUR(F, (i) + 4), FOUR(F, (i) + 8), FOUR(F, (i) + 12)
#define SIXTY_FOUR(F, i)                                                                           \
    SIXTEEN(F, i), SIXTEEN(F, (i) + 16), SIXTEEN(F, (i) + 32), SIXTEEN(F, (i) + 48)
#define ALL_CAPTURES(F) SIXTY_FOUR(F, 0), SIXTY_FOUR(F, 64), SIXTY_FOUR(F, 128), SIXTY_FOUR(F, 192)
#define CAPTURE_TYPE(i) void *
#define CAPTURE(i) fork->captures[i]

static void run_body(Thread *t, const Fork *fork, int number)
{
    Region region = fork->region;
    region.number = number;
    enter_region(t, &region);
    int32_t id = 0;
    /* A function ignores the arguments that it does not have. */
    ((void (*)(int32_t *, int32_t *, ALL_CAPTURES(CAPTURE_TYPE)))fork->body)(&id, &id,
                                                                             ALL_CAPTURES(CAPTURE));
    leave_region(t);
}

static void work(Thread *t)
{
    t->stamp = (Stamp){.thread = (uint64_t)t->index};
    t->asked_number = t->used_thread_local = false;
    t->turn_left = TURN_LENGTH;
    update_recorder(t);
    run_body(t, current_fork, t->index);
    t->stored_number |= t->asked_number && t->used_thread_local;
    recorder = NULL;
    idle_turns = 0;
}

static void *serve(void *thread)
{
    Thread *t = self = thread;
    sections_entered = 1;
    pthread_mutex_lock(&turn);
    await_turn(t);
    for (;;) {
        work(t);
        t->is_working = false;
        pass_turn(t);
    }
}

static void forget_workers(void) { workers = 0; }

static void add_worker(void)
{
    if (!workers)
        pthread_atfork(NULL, NULL, forget_workers);
    Thread *t = team[++workers] = new_thread();
    t->index = workers;
    pthread_attr_t attributes;
    pthread_t handle;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    if (pthread_create(&handle, &attributes, serve, t))
        fail("cannot start a thread");
    pthread_attr_destroy(&attributes);
}

static bool others_have_ended(void)
{
    for (int i = 1; i < team_size; i++)
        if (team[i]->is_working)
            return false;
    return true;
}

static void run_team(Thread *t, const Fork *fork)
{
    team[0] = t, team_size = fork->region.size, current_fork = fork;
    while (workers < team_size - 1)
        add_worker();
    for (int i = 0; i < team_size; i++)
        team[i]->is_working = true;
    last_barrier = ++now;
    work(t);
    WAIT_UNTIL(t, others_have_ended());
    t->is_working = false;
    update_recorder(t);
    team_size = 1;
    clear(&signals);
}

static Region serial_region(Thread *t)
{
    t->pushed_threads = 0;
    return (Region){
        .directive = t->region->directive, .size = 1, .wanted_threads = t->region->wanted_threads};
}

/* A region within another has one thread, as by default. Its loops and tasks are still checked. */
static void fork_region(bool is_league, int count, void (*body)(void), va_list captures)
{
    Thread *t = me();
    Site *directive = __lathe_check_caller;
    int size = is_league ? t->pushed_teams : t->pushed_threads;
    if (!size)
        size = is_league ? default_threads() : wanted_threads(t);
    if (count > MAX_CAPTURES)
        fail("a parallel region uses more than 256 variables of its function");
    Fork fork = {.body = body, .region = serial_region(t)};
    for (int i = 0; i < count; i++)
        fork.captures[i] = va_arg(captures, void *);
    t->pushed_teams = 0;
    fork.region.is_league = is_league;
    if (size == 1 || t->simd || !is_selected(directive)) {
        run_body(t, &fork, 0);
        return;
    }
    enter_runtime();
    LOG("ran", directive->key);
    fork.region.directive = directive;
    fork.region.is_checked = true;
    if (t->is_working) {
        run_body(t, &fork, 0);
    } else {
        fork.region.size = MIN(size, MAX_THREADS);
        fork.region.is_team = true;
        run_team(t, &fork);
    }
    leave_runtime();
}

void STAND_IN(__kmpc_fork_call)(void *at, int32_t count, void (*body)(void), ...)
{
    va_list captures;
    va_start(captures, body);
    fork_region(false, count, body, captures);
    va_end(captures);
}

void STAND_IN(__kmpc_fork_teams)(void *at, int32_t count, void (*body)(void), ...)
{
    va_list captures;
    va_start(captures, body);
    fork_region(true, count, body, captures);
    va_end(captures);
}

void STAND_IN(__kmpc_serialized_parallel)(void)
{
    Region *region = checked(malloc(sizeof *region));
    *region = serial_region(me());
    enter_region(self, region);
}

void STAND_IN(__kmpc_end_serialized_parallel)(void)
{
    Region *region = self->region;
    leave_region(self);
    free(region);
}

void STAND_IN(__kmpc_barrier)(void)
{
    Thread *t = me();
    if (!t->region->is_checked)
        return;
    settle(t);
    if (!t->region->is_team)
        return;
    uint64_t passed = barriers_passed;
    if (++arrived == team_size) {
        arrived = 0;
        barriers_passed++;
        last_barrier = ++now;
        /* The first thread goes first, which keeps the serial order of a static loop. */
        end_turn(t);
    }
    WAIT_UNTIL(t, barriers_passed != passed);
    tick(t);
}

void STAND_IN(__kmpc_copyprivate)(void *at, int32_t id, size_t size, void *data,
                                  void (*copy)(void *, void *), int32_t is_source)
{
    static void *source;
    if (me()->region->size == 1)
        return;
    if (is_source)
        source = data;
    STAND_IN(__kmpc_barrier)();
    if (!is_source)
        copy(data, source);
    STAND_IN(__kmpc_barrier)();
}

static int thread_number(const Region *region) { return region->is_league ? 0 : region->number; }
static int thread_count(const Region *region) { return region->is_league ? 1 : region->size; }

static const Region *league_of(const Thread *t)
{
    const Region *region = t->region;
    while (region->outer && !region->is_league)
        region = region->outer;
    return region;
}

static void make_personal(Thread *t)
{
    t->region->is_personal = true;
    if (t->task)
        t->task->is_personal = true;
}

/* The thread learns which one it is. */
void __lathe_check_identify(void)
{
    make_personal(me());
    self->asked_number = true;
}

int STAND_IN(omp_get_thread_num)(void)
{
    __lathe_check_identify();
    return thread_number(self->region);
}

int STAND_IN(omp_get_team_num)(void)
{
    __lathe_check_identify();
    return league_of(self)->number;
}

int STAND_IN(omp_get_level)(void)
{
    int level = 0;
    for (const Region *region = me()->region; region->outer; region = region->outer)
        level += !region->is_league;
    return level;
}

static Region *region_at_level(int level)
{
    int above = STAND_IN(omp_get_level)() - level;
    Region *region = above < 0 || level < 0 ? NULL : self->region;
    for (; region && above > 0; region = region->outer)
        above -= !region->is_league;
    return region;
}

int STAND_IN(omp_get_ancestor_thread_num)(int level)
{
    Region *region = region_at_level(level);
    __lathe_check_identify();
    if (!region)
        return -1;
    region->is_personal = true;
    return thread_number(region);
}

int STAND_IN(omp_get_team_size)(int level)
{
    const Region *region = region_at_level(level);
    return region ? thread_count(region) : -1;
}

int STAND_IN(omp_in_parallel)(void) { return is_in_team(me()) && !current_fork->region.is_league; }
int STAND_IN(omp_get_active_level)(void) { return STAND_IN(omp_in_parallel)(); }
int STAND_IN(omp_get_num_threads)(void) { return thread_count(me()->region); }
int STAND_IN(omp_get_num_teams)(void) { return league_of(me())->size; }
int STAND_IN(omp_get_max_threads)(void) { return wanted_threads(me()); }
int STAND_IN(omp_get_num_procs)(void) { return default_threads(); }
void STAND_IN(omp_set_num_threads)(int count) { me()->region->wanted_threads = MAX(count, 1); }
void STAND_IN(__kmpc_push_num_threads)(void *at, int32_t id, int32_t count)
{
    me()->pushed_threads = MAX(count, 0);
}
void STAND_IN(__kmpc_push_num_teams)(void *at, int32_t id, int32_t count)
{
    me()->pushed_teams = MAX(count, 0);
}
void STAND_IN(__kmpc_push_proc_bind)(void) {}
int32_t STAND_IN(__kmpc_global_thread_num)(void) { return 0; }
int32_t STAND_IN(__kmpc_master)(void) { return thread_number(me()->region) == 0; }
void STAND_IN(__kmpc_end_master)(void) {}
int32_t STAND_IN(__kmpc_masked)(void *at, int32_t id, int32_t filter)
{
    return thread_number(me()->region) == filter;
}
void STAND_IN(__kmpc_end_masked)(void) {}

/* Cancellation is off, as by default. */
int32_t STAND_IN(__kmpc_cancel)(void) { return 0; }
int32_t STAND_IN(__kmpc_cancellationpoint)(void) { return 0; }

int32_t STAND_IN(__kmpc_cancel_barrier)(void)
{
    STAND_IN(__kmpc_barrier)();
    return 0;
}

#endif
