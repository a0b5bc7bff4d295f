/* Locks, critical sections and what else excludes other threads.
 *
 * Which thread gets a lock first is chance, so passing it on orders nothing by itself. It does
 * where the next holder reads what the last one wrote, or where the last one is known to have taken
 * it first. */
#ifndef LATHE_LOCKS_H
#define LATHE_LOCKS_H

#include "threads.h"

typedef struct {
    Thread *holder;
    int depth, bit, last_thread;
    Time taken, released;
} Lock;

static Table locks;
static Clock lock_signals[LOCK_BITS];

static Lock *lock_with(uint64_t key)
{
    Lock *lock = find(&locks, key);
    if (!lock) {
        lock = find_or_add(&locks, key, sizeof *lock);
        lock->bit = (int)(locks.count % LOCK_BITS);
    }
    return lock;
}

static uint32_t bit_of_mutex(uintptr_t address) { return 1U << lock_with(address)->bit; }

/* The teams of a league do not exclude each other. */
static Lock *openmp_lock(const Thread *t, const void *address)
{
    for (const Region *region = t->region; region; region = region->outer)
        if (region->is_league && region->number)
            return lock_with(mix((uint64_t)region->number, (uintptr_t)address));
    return lock_with((uintptr_t)address);
}

static int hold(Thread *t, Lock *lock)
{
    if (lock->depth++)
        return lock->depth;
    Time known = MAX(last_barrier, t->handed.of[lock->last_thread]);
    if (t->is_working && lock->taken < known && lock->released > known)
        receive_signal(t, lock_signals[lock->bit].of);
    lock->holder = t, lock->last_thread = t->index, lock->taken = t->stamp.time;
    t->lock_counts[lock->bit]++;
    t->locks |= 1U << lock->bit;
    return 1;
}

static void let_go(Thread *t, Lock *lock)
{
    if (!lock->depth)
        return;
    if (--lock->depth)
        return;
    if (--lock->holder->lock_counts[lock->bit] == 0)
        lock->holder->locks &= ~(1U << lock->bit);
    lock->holder = NULL;
    if (t->is_working) {
        send_signal(t, lock_signals[lock->bit].of);
        lock->released = now;
        spend(t, POLL_COST);
    }
}

static int try_lock(const void *address, bool nests)
{
    Thread *t = me();
    enter_runtime();
    Lock *lock = openmp_lock(t, address);
    int depth = !lock->holder || (nests && lock->holder == t) ? hold(t, lock) : 0;
    leave_runtime();
    return depth;
}

static void set_lock(const void *address, bool nests)
{
    if (me()->is_working)
        WAIT_UNTIL(self, try_lock(address, nests));
    else
        while (!try_lock(address, nests))
            sched_yield();
}

static int test_lock(const void *address, bool nests)
{
    spend(me(), POLL_COST);
    return try_lock(address, nests);
}

static void unset_lock(const void *address)
{
    enter_runtime();
    let_go(me(), openmp_lock(me(), address));
    leave_runtime();
}

static void init_lock(const void *address)
{
    enter_runtime();
    Lock *lock = openmp_lock(me(), address);
    *lock = (Lock){.bit = lock->bit};
    leave_runtime();
}

void STAND_IN(__kmpc_critical)(void *at, int32_t id, void *name) { set_lock(name, false); }
void STAND_IN(__kmpc_critical_with_hint)(void *at, int32_t id, void *name)
{
    set_lock(name, false);
}
void STAND_IN(__kmpc_end_critical)(void *at, int32_t id, void *name) { unset_lock(name); }
void STAND_IN(omp_init_lock)(void *lock) { init_lock(lock); }
void STAND_IN(omp_init_lock_with_hint)(void *lock) { init_lock(lock); }
void STAND_IN(omp_init_nest_lock)(void *lock) { init_lock(lock); }
void STAND_IN(omp_init_nest_lock_with_hint)(void *lock) { init_lock(lock); }
void STAND_IN(omp_destroy_lock)(void) {}
void STAND_IN(omp_destroy_nest_lock)(void) {}
void STAND_IN(omp_set_lock)(void *lock) { set_lock(lock, false); }
void STAND_IN(omp_set_nest_lock)(void *lock) { set_lock(lock, true); }
int STAND_IN(omp_test_lock)(void *lock) { return test_lock(lock, false); }
int STAND_IN(omp_test_nest_lock)(void *lock) { return test_lock(lock, true); }
void STAND_IN(omp_unset_lock)(void *lock) { unset_lock(lock); }
void STAND_IN(omp_unset_nest_lock)(void *lock) { unset_lock(lock); }

/* The program's own mutexes stay real. These hooks come before one is taken, and after it is
 * released. */
void __lathe_check_lock(const void *mutex)
{
    Thread *t = self;
    if (t && t->is_working) {
        Lock *lock = lock_with((uintptr_t)mutex);
        WAIT_UNTIL(t, !lock->holder || lock->holder == t);
        hold(t, lock);
    }
}

void __lathe_check_unlock(const void *mutex)
{
    if (self && self->is_working)
        let_go(self, lock_with((uintptr_t)mutex));
}

int STAND_IN(pthread_mutex_trylock)(pthread_mutex_t *mutex)
{
    spend(me(), POLL_COST);
    int status = pthread_mutex_trylock(mutex);
    if (status == 0)
        __lathe_check_lock(mutex);
    return status;
}

/* Every thread makes its copies before the first one changes the original. */
int32_t STAND_IN(__kmpc_reduce_nowait)(void)
{
    if (me()->region->is_team)
        end_turn(self);
    self->locks |= COMBINER_LOCK;
    return 1;
}

void STAND_IN(__kmpc_end_reduce_nowait)(void) { self->locks &= ~COMBINER_LOCK; }
int32_t STAND_IN(__kmpc_reduce)(void) { return STAND_IN(__kmpc_reduce_nowait)(); }
void STAND_IN(__kmpc_end_reduce)(void) { STAND_IN(__kmpc_end_reduce_nowait)(); }

void STAND_IN(__kmpc_flush)(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    me()->flushed = self->stamp.time;
    spend(self, POLL_COST);
}

#endif
