/* Synchronization that is right, and some that is missing. */
#include <errno.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define N 200
static int a[N], b[N], slots[64], *workspace, counter;
#pragma omp threadprivate(workspace, counter)

static void loops(int never) {
    int sum = 0, next = 0, *scratch = NULL;
    double real = 0;
#pragma omp parallel for schedule(static) // fault race a
    for (int i = 1; i < N; i++) a[i] = i == 7 ? a[i - 1] : i;
#pragma omp parallel for // clean
    for (int i = 0; i < N; i++) slots[omp_get_thread_num()] += i;
#pragma omp parallel for // fault race b
    for (int i = 1; i < N; i++) { slots[omp_get_thread_num()]++; b[i] = i == 7 ? b[i - 1] : i; }
#pragma omp parallel for // clean
    for (int i = 0; i < N; i++) if (omp_get_thread_num() == 0) sum = i;
#pragma omp parallel for schedule(dynamic, 3) // clean
    for (int i = 0; i < N; i++) {
        int at;
#pragma omp atomic capture
        at = next++;
#pragma omp atomic
        real += i;
        b[at] = i;
    }
#pragma omp parallel for ordered schedule(dynamic) // clean
    for (int i = 0; i < N; i++) {
#pragma omp ordered
        sum = sum / 2 + i;
    }
#pragma omp parallel for ordered schedule(dynamic) // fault race sum
    for (int i = 0; i < N; i++) {
        b[i] = sum;
#pragma omp ordered
        sum = i;
    }
#pragma omp parallel for ordered(1) // clean
    for (int i = 1; i < N; i++) {
#pragma omp ordered depend(sink : i - 1)
        a[i] += a[i - 1] % 5;
#pragma omp ordered depend(source)
    }
#pragma omp parallel // clean
    {
        int *own = malloc(sizeof a), part = 0;
        workspace = calloc(4, sizeof *workspace);
#pragma omp for
        for (int i = 0; i < N; i++) { own[0] = i; workspace[1] = own[0]; part += workspace[1]; counter++; }
#pragma omp critical
        sum += part;
        free(own), free(workspace);
    }
#pragma omp parallel // fault race scratch
    {
#pragma omp single
        scratch = malloc(sizeof a);
#pragma omp for
        for (int i = 0; i < N; i++) scratch[i] = i == 7 ? scratch[i - 1] : i;
    }
    free(scratch);
#pragma omp parallel for // clean
    for (int i = 0; i < N; i++) { char text[16]; snprintf(text, sizeof text, "%d", i); errno = 0; b[i] = (int)strtol(text, NULL, 10) + errno; }
#pragma omp parallel for // fault hidden_state rand
    for (int i = 0; i < N; i++) b[i] = rand();
#pragma omp parallel for // unknown
    for (int i = 0; i < 4; i++) { struct utsname name; uname(&name); }
#pragma omp parallel for if(never) // not_run
    for (int i = 1; i < N; i++) a[i] = a[i - 1];
#pragma omp parallel for // not_run
    for (int i = 0; i < 1 + never; i++) a[0]++;
#pragma omp parallel // clean
    if (never) {
#pragma omp for // not_run
        for (int i = 0; i < N; i++) a[0]++;
    }
}

static void regions(void) {
    int x = 0, ready = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel // clean
    {
#pragma omp for schedule(static) nowait
        for (int i = 0; i < N; i++) a[i] = i;
#pragma omp for schedule(static)
        for (int i = 0; i < N; i++) b[i] = a[i];
#pragma omp single
        x = b[9];
        omp_set_lock(&lock);
        slots[0] += x;
        omp_unset_lock(&lock);
    }
#pragma omp parallel // fault race x
    {
#pragma omp master
        x = 1;
        slots[omp_get_thread_num()] = x;
    }
#pragma omp parallel // fault race x
    {
#pragma omp master
        x = 0;
#pragma omp critical
        x++;
    }
#pragma omp parallel // fault race slots
    {
        int me = omp_get_thread_num();
        slots[me] = 1, slots[me + 1] = 2;
    }
#pragma omp parallel sections // fault race a
    {
        a[1] = 1;
#pragma omp section
        b[1] = a[1];
    }
#pragma omp parallel num_threads(2) // clean
    if (omp_get_thread_num() == 1) {
        x = 5;
#pragma omp atomic write seq_cst
        ready = 1;
    } else {
        for (int seen = 0; !seen;) {
#pragma omp atomic read seq_cst
            seen = ready;
        }
        x++;
    }
}

static int fibonacci(int n) {
    int x, y;
    if (n < 2) return n;
#pragma omp task shared(x)
    x = fibonacci(n - 1);
#pragma omp task shared(y) if(n > 5)
    y = fibonacci(n - 2);
#pragma omp taskwait
    return x + y;
}

static void tasks(void) {
    int x = 0, y = 0;
#pragma omp parallel // clean
#pragma omp single
    {
        x = fibonacci(12);
#pragma omp task depend(out : x)
        x++;
#pragma omp task depend(in : x) depend(out : y)
        y = x;
#pragma omp task depend(in : y)
        x = y;
#pragma omp taskloop reduction(+ : slots[:1])
        for (int i = 0; i < N; i++) slots[0] += a[i];
    }
#pragma omp parallel // fault race x
#pragma omp single
    {
#pragma omp task
        {
#pragma omp task
            x = 1;
        }
#pragma omp taskwait
        y = x;
    }
#pragma omp parallel // fault race a
#pragma omp single
#pragma omp taskloop grainsize(100)
    for (int i = 1; i < N; i++) a[i] = a[i - 1];
}

int main(int argc, char **argv) {
    loops(argc > 5);
    regions();
    tasks();
    return 0;
}
