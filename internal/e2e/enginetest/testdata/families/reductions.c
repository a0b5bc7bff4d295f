/* Reductions in many spellings, and updates that only look like one. */
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define N 600
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static int v[N], w[N], out[N];
static double d[N];
static long total;

static int smaller(int a, int b) { if (a < b) return a; return b; }
static double larger(double a, double b) { return a >= b ? a : b; }
static int weight(int x) { return x * 7 % 31; }
static int first_unless_zero(int a, int b) { return a ? a : b; }
static int calls;
static int counted(int x) { calls++; return x >= 0; }

static void extremes(void)
{
    int a = INT_MIN, b = INT_MAX, c = 0, e = 0, f = 0, g = 0, h = 0, k = 0, t;
    double x = -1e9, y = 1e9;
    float z = 0;
    short s = 0;
    unsigned u = 9999;
    for (int i = 0; i < N; i++) a = MAX(a, weight(v[i])); // expect: parallel reduction(max:a)
    for (int i = 0; i < N; i++) b = smaller(v[i], b); // expect: parallel reduction(min:b)
    for (int i = 0; i < N; i++) c = MAX(MAX(c, v[i]), w[i]); // expect: parallel reduction(max:c)
    for (int i = 0; i < N; i++) e = MAX(MAX(v[i], w[i]), e); // expect: parallel reduction(max:e)
    for (int i = 0; i < N; i++) x = larger(x, d[i]); // expect: parallel reduction(max:x)
    for (int i = 0; i < N; i++) if (!(y <= fabs(d[i]))) y = fabs(d[i]); // expect: parallel reduction(min:y)
    for (int i = 0; i < N; i++) if (d[i] > z) z = d[i]; // expect: parallel reduction(max:z)
    for (int i = 0; i < N; i++) if (v[i] % 2 && f < v[i] && w[i] > 3) f = v[i]; // expect: parallel reduction(max:f)
    for (int i = 0; i < N; i++) { // expect: parallel reduction(max:g)
        if (w[i] <= g)
            continue;
        g = w[i];
    }
    for (int i = 0; i < N; i++) { // expect: parallel reduction(max:k)
        int here = weight(i);
        if (here <= k)
            continue;
        k = here;
    }
    for (int i = 0; i < N; i++) if ((t = weight(i)) > h) h = t; // expect: parallel private(t) reduction(max:h)
    for (int i = 0; i < N; i++) if ((short)v[i] > s) s = (short)v[i]; // expect: parallel reduction(max:s)
    for (int i = 0; i < N; i++) u = u < (unsigned)w[i] ? u : (unsigned)w[i]; // expect: parallel reduction(min:u)
    printf("%d %d %d %d %d %d %d %d %g %g %g %d %u\n", a, b, c, e, f, g, h, k, x, y, z, s, u);
}

static void false_extremes(void)
{
    int hi = 0, lo = 500, m = 0, n = 0, records = 0, p = 0, q = 0, r = 0, near = 1000;
    signed char narrow = 0;
    for (int i = 0; i < N; i++) { // expect: sequential hi
        if (v[i] > hi) hi = v[i];
        else if (v[i] < lo) lo = v[i];
    }
    for (int i = 0; i < N; i++) if (v[i] > m) m = w[i]; // expect: sequential m
    for (int i = 0; i < N; i++) if (v[i] > n) { n = v[i]; records++; } // expect: sequential n
    for (int i = 0; i < N; i++) if (v[i] * 3 > narrow) narrow = v[i] * 3; // expect: sequential narrow
    for (int i = 0; i < N; i++) p = first_unless_zero(p, v[i]); // expect: sequential p
    for (int i = 0; i < N; i++) q = MAX(q + v[i] - 50, 0); // expect: sequential q
    for (int i = 0; i < N; i++) if ((unsigned)(v[i] - 9) > (unsigned)r) r = v[i] - 9; // expect: sequential r
    for (int i = 0; i < N; i++) if (abs(v[i] - 50) < abs(near)) near = v[i] - 50; // expect: sequential near
    printf("%d %d %d %d %d %d %d %d %d %d\n", hi, lo, m, n, records, narrow, p, q, r, near);
}

static void sums(void)
{
    long a = 0, b = 0, c = 0, e = 0, f = 5, g = 0, h = 0;
    double x = 0;
    unsigned char wraps = 0;
    for (int i = 0; i < N; i++) a = v[i] + a - w[i] + 1; // expect: parallel reduction(+:a)
    for (int i = 0; i < N; i++) { b += v[i]; if (w[i] % 2) b--; } // expect: parallel reduction(+:b)
    for (int i = 0; i < N; i++) c = v[i] > 9 ? c + v[i] : c; // expect: parallel reduction(+:c)
    for (int i = 0; i < N; i++) { long next = e + v[i]; e = next; } // expect: parallel reduction(+:e)
    for (int i = 0; i < N; i++) x -= d[i] * w[i]; // expect: parallel reduction(+:x)
    for (int i = 0; i < N; i++) wraps += v[i]; // expect: parallel reduction(+:wraps)
    for (int i = 0; i < 20; i++) // expect: parallel reduction(+:total)
        for (int j = 0; j < 30; j++) // expect: parallel reduction(+:total)
            total += v[i * 30 + j];
    for (int i = 0; i < N; i++) f = v[i] - f; // expect: sequential f
    for (int i = 0; i < N; i++) g = (g + v[i]) % 1000; // expect: sequential g
    for (int i = 0; i < N; i++) if (h < 5000) h += v[i]; // expect: sequential h
    for (int i = 0; i < N; i++) out[i] = (int)(a += v[i]); // expect: sequential a
    for (int i = 0; i < N; i++) b += b / 64 % 3 + v[i]; // expect: sequential b
    for (int i = 0; i < N; i++) { if (v[i] == 50) c = 0; c += v[i]; } // expect: sequential c
    for (int i = 0; i < N; i++) e = (short)e + v[i] * 99; // expect: sequential e
    for (long i = total % 7; i < N; i++) total += v[i]; // expect: sequential total
    printf("%ld %ld %ld %ld %ld %ld %ld %g %d %ld\n", a, b, c, e, f, g, h, x, wraps, total);
}

static void truths(void)
{
    bool all = true, any = false, odd = false, seen = false;
    int found = 0, sorted = 1, five = 5, checked = 1, mixed = 1;
    for (int i = 0; i < N; i++) all &= v[i] > 0; // expect: parallel reduction(&&:all)
    for (int i = 0; i < N; i++) any = v[i] == 50 || any; // expect: parallel reduction(||:any)
    for (int i = 0; i < N; i++) odd ^= v[i] > 40; // expect: parallel reduction(^:odd)
    for (int i = 0; i < N; i++) if (v[i] == 50) seen = true; // expect: parallel reduction(||:seen)
    for (int i = 0; i < N; i++) if (v[i] == 50) found = 1; // expect: parallel reduction(||:found)
    for (int i = 1; i < N; i++) if (v[i - 1] > v[i]) sorted = 0; // expect: parallel reduction(&&:sorted)
    for (int i = 0; i < N; i++) if (v[i] < 0) five = 1; // expect: parallel reduction(min:five)
    for (int i = 0; i < N; i++) checked = checked && counted(v[i] - 9); // expect: sequential checked|calls
    for (int i = 0; i < N; i++) mixed = (mixed && v[i] > 9) || w[i] > 90; // expect: sequential mixed
    printf("%d %d %d %d %d %d %d %d %d %d\n", all, any, odd, seen, found, sorted, five, checked, mixed, calls);
}

struct stats { long sum; };

static void through_pointers(long *sum, long *maybe, int wanted, struct stats *s, int *bins, long *same)
{
    for (int i = 0; i < N; i++) *sum += v[i]; // expect: parallel reduction(+:sum[:1])
    for (int i = 0; i < N; i++) sum[1] += v[i]; // expect: parallel reduction(+:sum[1:1])
    for (int i = 0; i < N; i++) if (wanted) *maybe += v[i]; // expect: sequential maybe
    for (int i = 0; i < N; i++) s->sum += v[i]; // expect: sequential sum
    for (int i = 0; i < N; i++) bins[v[i] % 8]++; // expect: parallel reduction(+:bins[:8])
    for (int i = 0; i < N; i++) { *sum += v[i]; out[i] = (int)*same; } // expect: sequential sum
}

static void count_into(int *bins, int size)
{
    for (int i = 0; i < N; i++) bins[v[i] % size]++; // expect: sequential bins
}

void norms(double *sums)
{
    for (int i = 0; i < N / 3; i++) // expect: parallel reduction(+:sums[:3])
        for (int m = 0; m < 3; m++)
            sums[m] += d[3 * i + m];
}

static void arrays(void)
{
    int grid[4][5] = {{0}}, peak[8] = {0}, rank[8] = {0};
    int *heap = calloc(16, sizeof *heap);
    static int huge[1 << 20];
    static long rows[20][4];
    for (int i = 0; i < N; i++) grid[v[i] % 4][w[i] % 5] += i; // expect: parallel reduction(+:grid[:4][:5])
    for (int i = 0; i < N; i++) if (w[i] > peak[v[i] % 8]) peak[v[i] % 8] = w[i]; // expect: parallel reduction(max:peak[:8])
    for (int i = 0; i < N; i++) heap[v[i] % 16]++; // expect: parallel reduction(+:heap[:16])
    for (int i = 0; i < N; i++) huge[v[i]]++; // expect: sequential huge
    for (int i = 0; i < N; i++) out[i] = rank[v[i] % 8]++; // expect: sequential rank
    for (int r = 0; r < 20; r++) // expect: parallel
        for (int i = 0; i < 30; i++) // expect: sequential rows
            rows[r][i % 4] += v[r * 30 + i];
    double sums[3] = {0};
    count_into(rank, 8);
    count_into(heap, 16);
    norms(sums);
    printf("%g\n", sums[2]);
    printf("%d %d %d %d %d %ld\n", grid[1][2], peak[3], heap[5], huge[7], out[N - 1], rows[3][1]);
    free(heap);
}

int main(void)
{
    for (int i = 0; i < N; i++) { // expect: parallel
        v[i] = i * 37 % 101;
        w[i] = i * i % 97;
        d[i] = (v[i] - 40) * 0.25;
    }
    extremes();
    false_extremes();
    sums();
    truths();
    long sum[2] = {0, 0}, maybe = 0;
    struct stats s = {0};
    int bins[8] = {0};
    through_pointers(sum, &maybe, 1, &s, bins, sum);
    printf("%ld %ld %ld %ld %d %d\n", sum[0], sum[1], maybe, s.sum, bins[2], out[99]);
    arrays();
    return 0;
}
