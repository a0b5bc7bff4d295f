/* Variables that each thread can have a copy of, and those that it cannot. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#define N 400

static int v[N], out[2 * N];
static int gi, gj, scratch[8], seen_by_callee, kept[4];
static _Thread_local int per_thread[4];
struct point { int x, y; };

static void show(void)
{
    unsigned h = 0;
    for (int i = 0; i < 2 * N; i++)
        h = h * 31 + (unsigned)out[i];
    printf("%u\n", h);
}

static unsigned draw(void) { static unsigned bits = 7; bits ^= bits << 13; bits ^= bits >> 17; return bits ^= bits << 5; }
static int peek(void) { return seen_by_callee; }
static void maybe_set(int x, int *result) { if (x >= 0) *result = x; }
static int kept_sum(void) { return kept[0] + kept[3]; }

static void scalars(int n)
{
    int t = 7, u = 1, last = 3, i = 9, exponent, stale = 0, previous = 0;
    for (int k = 0; k < n; k++) { t = v[k]; out[k] = t * t; } // expect: parallel firstprivate(t) lastprivate(t)
    printf("%d\n", t);
    for (int k = 0; k < n; k++) { if (v[k] >= 0) u = v[k]; out[k] = u; } // expect: sequential u
    for (int k = 0; k < n; k++) { if (v[k] < 0) continue; last = v[k]; out[k] = last; } // expect: sequential last
    for (i = 2; i < n; i++) // expect: parallel lastprivate(i)
        out[i] = v[i];
    printf("%d %d\n", last, i);
    if (n >= 0)
        for (i = 2; i < n; i++) // expect: sequential i
            out[i] = v[i];
    printf("%d\n", i);
    for (int k = 0; k < n; k++) { frexp(v[k], &exponent); out[k] = exponent; } // expect: parallel private(exponent)
    for (int k = 0; k < n; k++) { maybe_set(v[k], &stale); out[k] = stale; } // expect: sequential stale
    for (int k = 0; k < n; k++) { out[k] = previous; previous = v[k]; } // expect: sequential previous
    for (int k = 0; k < n; k++) { seen_by_callee = v[k]; out[k] = peek(); } // expect: sequential seen_by_callee
    show();
}

static void old_style(void)
{
    for (gi = 0; gi < 20; gi++) // expect: parallel private(gj)
        for (gj = 0; gj < 20; gj++)
            out[gi * 20 + gj] = gi * gj;
    show();
}

static void aggregates(void)
{
    int buffer[4], other[4], partial[4] = {1, 2, 3, 4}, reused[4], result[4], *alias = other, *p;
    struct point q;
    char text[16];
    static double large[100000];
    for (int i = 0; i < N; i++) { q.x = v[i]; q.y = i; out[i] = q.x * q.y; } // expect: parallel private(q)
    for (int i = 0; i < N; i++) { p = buffer; p[0] = v[i]; out[i] = buffer[0]; } // expect: parallel private(p,buffer)
    for (int i = 0; i < N; i++) { other[0] = v[i]; out[i] = alias[0] + other[0]; } // expect: sequential other
    for (int i = 0; i < N; i++) { partial[i % 4] = v[i]; out[i] = partial[0]; } // expect: sequential partial
    for (int i = 0; i < N; i++) { // expect: parallel private(reused)
        for (int k = 0; k < 4; k++) reused[k] = v[i] + k;
        out[i] = reused[1] * reused[3];
    }
    for (int i = 0; i < N; i++) { // expect: parallel firstprivate(reused)
        memset(reused, 0, sizeof reused);
        reused[v[i] % 4] = 1;
        out[i] += reused[2];
    }
    for (int i = 0; i < N; i++) { // expect: parallel lastprivate(result)
        for (int k = 0; k < 4; k++) result[k] = v[i] * k;
        out[i] += result[2];
    }
    for (int i = 0; i < N; i++) { // expect: parallel firstprivate(scratch)
        for (int k = 0; k < 8; k++) scratch[k] = v[i] ^ k;
        out[i] += scratch[v[i] % 8];
    }
    for (int i = 0; i < N; i++) { kept[v[i] % 4] = i; out[i] += kept[v[i] % 4]; } // expect: sequential kept
    for (int i = 0; i < N; i++) { large[0] = v[i]; out[i] += (int)large[0]; } // expect: sequential large
    for (int i = 0; i < N; i++) { strcpy(text, "n"); strcat(text, v[i] % 2 ? "odd" : "even"); out[i] += (int)strlen(text); } // expect: parallel private(text)
    for (int i = 0; i < N; i++) { per_thread[0] = v[i]; out[i] += per_thread[0]; } // expect: parallel
    for (int i = 0; i < 3; i++) { char page[3 << 20]; page[i] = 1; out[i] += page[i]; } // expect: sequential page
    printf("%d %d\n", result[3], kept_sum());
    show();
}

static void steps(int stride)
{
    int at = 0, down = 2 * N - 1, twice = 0, by = 0, skipped = 0, *cursor = out;
    double x = 0;
    for (int i = 0; i < N; i++) out[at++] = v[i]; // expect: parallel linear(at:1)
    for (int i = 0; i < N; i++) { out[down] = v[i]; down -= 2; } // expect: parallel linear(down:-2)
    for (int i = 0; i < N; i++) { out[twice++] += i; out[twice++] += v[i]; } // expect: parallel linear(twice:2)
    for (int i = 0; i < N; i++) { out[by] += i; by += stride; } // expect: guarded linear(by:stride)
    for (int i = 0; i < N; i++) *cursor++ += i; // expect: parallel linear(cursor:1)
    for (int i = 0; i < N; i++) { if (v[i] < 0) continue; out[skipped++] += i; } // expect: sequential skipped
    for (int i = 0; i < N; i++) { out[i] += (int)x; x += 0.1; } // expect: sequential x
    unsigned state = 1;
    for (int i = 0; i < N; i++) { state = state * 1664525u + 1013904223u; out[i] += state >> 28; } // expect: sequential state
    for (int i = 0; i < N; i++) out[i] += draw() % 8; // expect: sequential bits
    printf("%d %d %d\n", at, down, (int)(cursor - out));
    show();
}

int main(void)
{
    for (int i = 0; i < N; i++)
        v[i] = i * 37 % 101;
    scalars(N);
    scalars(0);
    old_style();
    aggregates();
    steps(2);
    return 0;
}
