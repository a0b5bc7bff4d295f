/* Dependencies that neither the run nor a first look at the IR shows. */
#include <alloca.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define N 400

static int v[N], out[N], scratch[4];
static long total;
static long *const sum = &total;
static char lines[N][16];

static int bin(int x)
{
    int k = 0;
    for (; k < 7 && x > 50 * k; k++) {
    }
    return k;
}

static int hold(int *state, int x)
{
    if (x < 0)
        return *state;
    *state = x;
    return x;
}

static bool equal(const int *a, int na, const int *b, int nb)
{
    bool same = na == nb, ordered = true;
    for (int i = 0; i < na; i++) same = same && a[i] == b[i]; // expect: sequential same
    for (int i = 0; i < na; i++) ordered = ordered && a[i] < 90; // expect: parallel reduction(&&:ordered)
    return same + ordered;
}

static void searches(void)
{
    int last[8] = {0}, seen[8] = {0};
    for (int i = 0; i < N; i++) last[bin(i)] = i; // expect: sequential last
    for (int i = 0; i < N; i++) { int k; for (k = 0; k < 7; k++) if (i <= 50 * k) break; seen[k] = 1; } // expect: sequential seen
    printf("%d %d\n", last[3], seen[3]);
}

static void aliases(void)
{
    int *const first = scratch, *kept[64];
    struct { int buffer[4], *cursor; } s = {{0}, NULL};
    s.cursor = s.buffer;
    for (int i = 0; i < N; i++) *sum += v[i]; // expect: sequential total
    for (int i = 0; i < N; i++) { first[0] = v[i]; out[i] = scratch[0]; } // expect: sequential scratch
    for (int i = 0; i < N; i++) { s.buffer[0] = v[i]; out[i] += *s.cursor; } // expect: sequential s
    for (int i = 0; i < 64; i++) { kept[i] = alloca(16); kept[i][0] = i; } // expect: sequential alloca
    printf("%ld %d\n", total, kept[9][0]);
}

static void members(void)
{
    struct { int x, y; } p = {0, 0}, q = {0, 0}, r = {0, 0}, both;
    static _Thread_local int mine;
    int state = 0;
    for (int i = 0; i < N; i++) { if (v[i] >= 0) mine = v[i]; out[i] += mine; } // expect: sequential mine
    for (int i = 1; i < N; i++) { int j = i; if (v[i] < 0) j = i - 1; out[i] = out[j] + 1; } // expect: sequential out
    for (int i = 0; i < N; i++) { int j = i; if (j < 0) j = 0; out[i] += v[j]; } // expect: parallel
    for (int i = 0; i < N; i++) { sscanf(lines[i], "%d %d", &p.x, &p.y); out[i] += p.x + p.y; } // expect: sequential p
    for (int i = 0; i < N; i++) out[i] += hold(&state, v[i]); // expect: sequential state
    for (int i = 0; i < N; i++) { q.x = v[i]; if (v[i] < 0) q.y++; out[i] += q.x + q.y; } // expect: sequential q
    for (int i = 0; i < N; i++) { r.y = i; if (v[i] >= 0) r.x = v[i]; out[i] += r.x + r.y; } // expect: sequential r
    for (int i = 0; i < N; i++) { both.y = i; if (v[i] % 2) both.x = 1; else both.x = 2; out[i] += both.x + both.y; } // expect: parallel private(both)
}

static void rows_of(int **rows)
{
    for (int i = 1; i < N; i++) rows[i][0] = v[i] < 0 ? rows[i - 1][0] : v[i]; // expect: sequential rows
    for (int i = 0; i < N - 1; i++) { rows[i][1] += 1; if (v[i] < 0) rows[i + 1][1] *= 5; } // expect: sequential rows
    for (int i = 0; i < N; i++) rows[i][0] = v[i] < 0 ? rows[i][1] : v[i]; // expect: parallel
    for (int i = 1; i < N; i++) { int *p = &out[i]; *p = v[i]; if (v[i] < 0) { while (*p < 0) p--; out[i] = *p; } } // expect: sequential out|p
}

int main(void)
{
    static int *rows[N];
    for (int i = 0; i < N; i++) {
        v[i] = i * 37 % 101;
        rows[i] = calloc(2, sizeof(int));
        sprintf(lines[i], i % 7 ? "%d" : "%d %d", i, i);
    }
    searches();
    aliases();
    members();
    rows_of(rows);
    printf("%d %d %d\n", equal(v, N, v, N), out[N - 1], rows[9][0]);
    return 0;
}
