/* What each thread is in the middle of, and how threads take turns. */
#ifndef LATHE_THREADS_H
#define LATHE_THREADS_H

#include "shadow.h"

#include <sched.h>

/* For each thread, the time before which its work has been handed over. */
typedef struct {
    Time of[MAX_THREADS];
} Clock;

/* A thread's part in a parallel region or a league of teams. */
typedef struct Region {
    struct Region *outer;
    /* The directive that answers for what happens here. */
    Site *directive;
    Time start;
    int number, size, wanted_threads;
    /* In a region that is not checked, loops and tasks are serial. */
    bool is_checked, is_league, is_team;
    /* The thread knows which one it is, so what it touches may be its own share. */
    bool is_personal;
    uint64_t loops_begun;
} Region;

/* A loop whose iterations are shared out. Sections, single and taskloop are such loops too. */
typedef struct Loop {
    struct Loop *outer;
    Region *region;
    Time start, iteration_start;
    /* Memory that is younger than this belongs to whoever runs the iterations. */
    Time private_since;
    /* Loops of one shape, other than 0, give an iteration to the same thread. */
    uint64_t shape, serial;
    bool is_checked, is_taskloop;
    uint32_t outer_directive;
    /* The rest is for loops that hand out chunks. */
    uint64_t first, count, chunk, next_chunk, iteration;
    bool is_static, is_ordered;
    Clock handed;
} Loop;

enum { SIMD_WINDOW = 1024 };

typedef struct Simd {
    struct Simd *outer;
    Site *directive;
    Time start, starts[SIMD_WINDOW];
    uint64_t iterations, safe_length;
} Simd;

/* The work of a finished task that nothing has waited for yet. An orphan's parent has ended too. */
typedef struct {
    Time from, to;
    struct Node *node;
    bool is_orphan;
} Stretch;

typedef struct {
    Time from, to;
    uint64_t shape;
} PastLoop;

typedef struct Thread {
    Stamp stamp;
    uint32_t locks;
    int64_t turn_left;
    /* A thread's work precedes what this one does now, unless it lies in the unsure stretch that
     * begins at the last barrier. These are in the bits of a Stamp. */
    uint64_t unsure_from, unsure_length[MAX_THREADS];
    int muted, index, pushed_threads, pushed_teams;
    Region *region, outside;
    Loop *loop;
    Simd *simd;
    struct Task *task;
    LIST(Stretch) unjoined;
    LIST(PastLoop) past_loops;
    Time flushed;
    bool has_handed, asked_number, used_thread_local, stored_number, is_working, is_in_ordered;
    uint32_t lock_counts[LOCK_BITS];
    Clock handed;
    pthread_cond_t woken;
} Thread;

/* recorder is self while accesses are checked, and else NULL. */
static PER_THREAD Thread *self, *recorder;
static PER_THREAD int sections_entered;

static Thread *team[MAX_THREADS];
static int team_size = 1;
static Thread *running;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
/* Turns in a row in which a thread could only wait. */
static int idle_turns;

/* A turn lasts this many accesses. What may be a poll of another thread counts for many. */
enum { TURN_LENGTH = 1 << 23, POLL_COST = 1 << 13 };

static Thread *new_thread(void)
{
    Thread *thread = checked(calloc(1, sizeof *thread));
    thread->outside.size = 1;
    for (int i = 0; i < MAX_THREADS; i++)
        thread->unsure_length[i] = (uint64_t)1 << 63;
    thread->region = &thread->outside;
    pthread_cond_init(&thread->woken, NULL);
    return thread;
}

static Thread *me(void) { return self ? self : (self = new_thread()); }

/* Threads that the program started itself use the runtime one at a time. */
static pthread_mutex_t runtime_lock = PTHREAD_MUTEX_INITIALIZER;

static void enter_runtime(void)
{
    if (sections_entered++ == 0)
        pthread_mutex_lock(&runtime_lock);
    if (!chunks)
        start_shadow();
}

static void leave_runtime(void)
{
    if (--sections_entered == 0)
        pthread_mutex_unlock(&runtime_lock);
}

/* The thread's own work from some time on is known to precede what it does now. */
HOT void order_since(Thread *t, Time time)
{
    t->unsure_from = (Stamp){.time = last_barrier}.bits;
    t->unsure_length[t->stamp.thread] =
        (Stamp){.time = MAX(time, last_barrier)}.bits - t->unsure_from;
}

HOT Time tick(Thread *t)
{
    order_since(t, ++now);
    return t->stamp.time = now;
}

HOT Birth birth_in(const Thread *t) { return t->stamp.time * MAX_THREADS + t->stamp.thread; }

HOT bool is_own(const Thread *t, Birth born, Time since)
{
    return born / MAX_THREADS >= since && (!since || born % MAX_THREADS == t->stamp.thread);
}

static void copy_clock(Clock *to, const Clock *from)
{
    memcpy(to, from, (size_t)team_size * sizeof(Time));
}

/* A signal is as much of a Clock as the team needs. */
static void send_signal(Thread *t, Time *signal)
{
    for (int i = 0; i < team_size; i++)
        signal[i] = MAX(signal[i], t->handed.of[i]);
    signal[t->index] = tick(t);
}

static void receive_signal(Thread *t, const Time *signal)
{
    for (int i = 0; signal && i < team_size; i++)
        t->handed.of[i] = MAX(t->handed.of[i], signal[i]);
    t->has_handed = true;
}

/* The signals of atomic variables and of ordered loops, until the team ends. */
static Table signals;

static Time *signal_for(uint64_t key)
{
    return find_or_add(&signals, key, (size_t)team_size * sizeof(Time));
}

static void await_turn(Thread *t)
{
    while (running != t)
        pthread_cond_wait(&t->woken, &turn);
    pthread_mutex_unlock(&turn);
    t->turn_left = TURN_LENGTH;
}

static void pass_turn(Thread *t)
{
    int saved = errno, next = t->index;
    /* The first thread is always there, since it waits for the others to end. */
    do
        next = (next + 1) % team_size;
    while (next && !team[next]->is_working);
    pthread_mutex_lock(&turn);
    running = team[next];
    pthread_cond_signal(&running->woken);
    await_turn(t);
    errno = saved;
}

static bool is_in_team(const Thread *t) { return t->is_working && team_size > 1; }

COLD void end_turn(Thread *t)
{
    t->turn_left = TURN_LENGTH;
    if (is_in_team(t) && !t->muted) {
        idle_turns = 0;
        pass_turn(t);
    }
}

HOT void spend(Thread *t, int64_t cost)
{
    t->turn_left -= cost;
    if (__builtin_expect(t->turn_left < 0, 0))
        end_turn(t);
}

static bool is_in_deferred_task(const Thread *t);

static void wait_a_turn(Thread *t, bool is_first)
{
    static bool task_waits;
    if (is_first)
        idle_turns = 0, task_waits = false;
    task_waits |= is_in_deferred_task(t);
    if (++idle_turns > 2 * team_size) {
        /* A task that waits might have been put off by another runtime. */
        LOG(task_waits ? "stuck" : "deadlock", key_of(t->region->directive),
            key_of(__lathe_check_caller));
        (void)fflush(NULL);
        fail("every thread of the team waits for another");
    }
    pass_turn(t);
}

#define WAIT_UNTIL(t, condition)                                                                   \
    for (bool is_first = true; !(condition); is_first = false)                                     \
    wait_a_turn(t, is_first)

static void update_recorder(Thread *t)
{
    recorder = (t->is_working || t->simd) && !t->muted ? t : NULL;
}

static void mute(int change)
{
    me()->muted += change;
    update_recorder(self);
}

#endif
