/* Lines that the profiled input does not reach are judged from the code. */
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define N 300

static int v[N], out[N + 1], grid[N][4], failures, worst, key_at;
static volatile int sensor;
static jmp_buf recovery;
struct cell { int value, flag; };
static struct cell cells[N];

static void note_failure(void) { failures++; }
static void clear(int *slot) { *slot = 0; }
static void clear_at(int *all, int at) { all[at] = 0; }
static void complain(int x) { fprintf(stderr, "odd value %d\n", x); }
static void die(const char *why) { fprintf(stderr, "%s\n", why); exit(1); }
static int checked(int x) { if (x < 0) complain(x); return x; }
static int bail(int x) { if (x < 0) longjmp(recovery, 1); return x; }
static int plain(int x) { return x + 1; }
static int noisy(int x) { return x + rand(); }
static int (*const table[2])(int) = {plain, noisy};

static void stores(int *result)
{
    for (int i = 0; i < N; i++) { if (v[i] < 0) out[i] = -1; else out[i] = v[i]; } // expect: parallel
    for (int i = 0; i < N; i++) if (v[i] < 0) out[i] = 0; // expect: parallel
    for (int i = 0; i < N; i++) if (v[i] < 0) clear(&out[i]); // expect: parallel
    for (int i = 0; i < N; i++) if (v[i] < 0) clear_at(out, i); // expect: parallel
    for (int i = 0; i < N; i++) { out[i] = i; if (v[i] < 0) failures++; } // expect: parallel reduction(+:failures)
    for (int i = 0; i < N; i++) { grid[i][0] = i; if (v[i] < 0) for (int k = 1; k < 4; k++) grid[i][k] = 0; } // expect: parallel
    for (int i = 1; i < N; i++) { cells[i].value = i; if (v[i] < 0) out[i] = cells[i - 1].flag; } // expect: parallel
    for (int i = 0; i < N; i++) { out[i] = i; if (i == N - 1) *result = i; } // expect: parallel
    for (int i = 0; i < N; i++) { out[i] = i; if (v[i] < 0) worst = i; } // expect: sequential worst
    for (int i = 0; i < N; i++) { out[i] = i; if (v[i] < 0) *result = i; } // expect: sequential result
    for (int i = 0; i < N; i++) { out[i] = i; if (v[i] < 0) note_failure(); } // expect: sequential failures
    for (int i = 0; i < N; i++) { out[i] = i; if (v[i] < 0) out[i + 1] = 0; } // expect: sequential out
    for (int i = 1; i < N; i++) out[i] = v[i] < 0 ? out[i - 1] : i; // expect: sequential out
    for (int i = 0; i < N; i++) if (v[i] < 0) out[-v[i]] = i; // expect: sequential out
    for (int i = 0; i < N; i++) if (v[i] < 0) clear_at(out, i / 2); // expect: sequential out
    for (int i = 0; i < N; i++) if (v[i] + i == 0) key_at = i; // expect: sequential key_at
}

static void calls(void)
{
    double (*function)(double) = cos;
    int (*source)(void) = rand;
    for (int i = 0; i < N; i++) { assert(v[i] >= 0); out[i] = v[i]; } // expect: parallel
    for (int i = 0; i < N; i++) { if (v[i] < 0) die("negative"); out[i] = v[i]; } // expect: parallel
    for (int i = 0; i < N; i++) { if (v[i] < 0) { perror("input"); abort(); } out[i] = (int)sqrt(v[i]); } // expect: parallel
    for (int i = 0; i < N; i++) out[i] = (int)(9 * function(v[i])); // expect: parallel
    for (int i = 0; i < N; i++) { errno = 0; long n = strtol("12", NULL, 10); out[i] += errno ? 0 : (int)n; } // expect: parallel
    for (int i = 0; i < N; i++) out[i] += checked(v[i]); // expect: sequential fprintf
    for (int i = 0; i < N; i++) if (v[i] < 0) out[i] = system("true"); // expect: sequential system
    for (int i = 0; i < N; i++) if (v[i] < 0) out[i] = (int)ftell(tmpfile()); // expect: sequential tmpfile
    for (int i = 0; i < N; i++) out[i] += table[v[i] < 0](i); // expect: sequential rand
    for (int i = 0; i < N; i++) out[i] += source() < 0; // expect: sequential pointer
    for (int i = 0; i < N; i++) out[i] += sensor; // expect: sequential sensor
    for (int i = 0; i < N; i++) { out[i]++; __asm__ volatile("" ::: "memory"); } // expect: sequential asm
    if (!setjmp(recovery))
        for (int i = 0; i < N; i++) out[i] += bail(v[i]); // expect: sequential longjmp
}

static int exits(void)
{
    for (int i = 0; i < N; i++) { int x = v[i]; if (x < 0) return i; out[i] += x; } // expect: sequential return
    for (int i = 0; i < N; i++) { int x = v[i]; if (x < 0) break; out[i] += x; } // expect: sequential break
    for (int i = 0; i < N; i++) { int x = v[i]; switch (x % 3) { case 0: break; case 1: out[i]++; break; default: continue; } out[i]++; } // expect: parallel
    for (int i = 0; i < N; i++) { int x = v[i]; if (x % 2) goto next; out[i] += x; next:; } // expect: parallel
    for (int i = 0; i < N; i++) { // expect: sequential return
        for (int k = 0; k < 4; k++) { int x = grid[i][k]; if (x < 0) return k; }
        out[i]++;
    }
    return -1;
}

static void finish_at(int x)
{
    if (x == 100) {
        printf("%d %d %d %d\n", out[7], failures, worst, key_at);
        exit(0);
    }
}

int main(void)
{
    int result = 0;
    for (int i = 0; i < N; i++)
        v[i] = i * 37 % 101;
    stores(&result);
    calls();
    printf("%d %d\n", result, exits());
    for (int i = 0; i < N; i++) finish_at(v[i]); // expect: sequential exit
    return 1;
}
