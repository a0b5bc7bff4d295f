#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#define N 200
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_long hits;
static long bins[8], total, out[N];
static void count(int x) {
    pthread_mutex_lock(&lock);
    total += x;
    pthread_mutex_unlock(&lock);
}
static void count_late(int x) {
    pthread_mutex_lock(&lock);
    long old = total;
    pthread_mutex_unlock(&lock);
    pthread_mutex_lock(&lock);
    total = old + x;
    pthread_mutex_unlock(&lock);
}
static void count_odd_safely(int x) {
    if (x % 2) pthread_mutex_lock(&lock);
    total += x;
    if (x % 2) pthread_mutex_unlock(&lock);
}
int main(int argc, char **argv) {
    (void)argv;
    for (int i = 0; i < N; i++) { atomic_fetch_add(&hits, i); hits++; } // expect: parallel
    for (int i = 0; i < N; i++) __sync_fetch_and_add(&bins[i * i % 8], 1); // expect: parallel
    for (int i = 0; i < N; i++) out[i] = __sync_fetch_and_add(&bins[i % 8], 1); // expect: sequential bins
    for (int i = 0; i < N; i++) { // expect: sequential bins
        __sync_fetch_and_add(&bins[i % 8], 1);
        if (argc > 5) out[i] = bins[0];
    }
    for (int i = 0; i < N; i++) count(i); // expect: parallel
    for (int i = 0; i < N; i++) count_late(i); // expect: sequential total
    for (int i = 0; i < N; i++) count_odd_safely(i); // expect: sequential total
    printf("%ld %ld %ld %ld\n", (long)hits, bins[1], total, out[N - 1]);
    return 0;
}
