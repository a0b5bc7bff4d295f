/* Where a pragma that looks right computes something else under gcc or clang. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define N 300

static int v[N], out[2 * N];

static void show(void)
{
    unsigned h = 0;
    for (int i = 0; i < 2 * N; i++)
        h = h * 31 + (unsigned)out[i];
    printf("%u\n", h);
}

static void add_into(int *sum, const int *terms)
{
    for (int i = 0; i < N; i++) *sum += terms[i]; // expect: sequential terms
}

static void counters(int n, int low, size_t size, long none, unsigned char few)
{
    for (size_t i = n - 1; i != (size_t)-1; i--) out[i] += 1; // expect: sequential wrapping
    for (size_t i = 1; i != size + 1; i++) out[i] += 2; // expect: parallel
    for (uint8_t i = 0; i < 250; i += 10) out[i] += 3; // expect: sequential narrow
    for (signed char i = -100; i < 100; i++) out[i + 100] += 4; // expect: sequential narrow
    for (int i = -2000000000; i < 2000000000; i += 100000000) out[i / 100000000 + 20] += 5; // expect: sequential narrow
    for (unsigned short i = 0; i < n - 1; i++) out[i] += 6; // expect: sequential narrow
    for (unsigned char i = 0; i < few; i++) out[i] += 7; // expect: parallel
    for (unsigned i = 0; i < none; i++) out[i] += 8; // expect: sequential negative
    for (int i = low; i < size; i++) out[i + 9] += 9; // expect: sequential zero
    for (int i = 0; i < 3; i++) // expect: parallel reduction(+:out)
        for (int j = 0; j < N; j++) out[j] += i; // expect: parallel
    for (int i = 0; i < 3; i++)
        for (int j = i + 1; j < size; j++) out[j] = out[j] * 3 + i; // expect: parallel
    show();
}

static void wide_steps(unsigned n, int stride)
{
    int *p = out + N;
    long k = N - 1, far = N;
    for (unsigned i = 0; i < n; i++) *--p += (int)i; // expect: parallel linear(p:-1LL)
    for (unsigned i = 0; i < n; i++) out[k--] += (int)i; // expect: parallel linear(k:-1LL)
    for (unsigned i = 0; i < n; i++) { out[far] += (int)i; far += stride; } // expect: guarded linear(far:1LL*stride)
    show();
}

static void values(int verbose)
{
    long double wide = 0;
    double nearest = HUGE_VAL, least = INFINITY;
    int last[8] = {0}, pair[2] = {0}, cell, scratch[2], *kept = NULL, *all[N], balance = 0;
    for (int i = 0; i < N; i++) wide += v[i]; // expect: sequential libatomic
    for (int i = 0; i < N; i++) if (v[i] > 500 && v[i] < nearest) nearest = v[i]; // expect: sequential infinity
    for (int i = 0; i < N; i++) if (v[i] < least) least = v[i]; // expect: parallel reduction(min:least)
    for (int i = 0; i < N; i++) v[i] & 1 ? balance++ : balance--; // expect: parallel reduction(+:balance)
    for (int i = 0; i < N; i++) { volatile int own = v[i]; out[i] += own; } // expect: parallel
    for (int i = 0; i < N; i++) last[v[i] % 8] = i; // expect: sequential last
    for (int i = 0; i < N; i++) { pair[0] = v[i]; pair[1] = i; out[i] += pair[0] * pair[1]; } // expect: parallel firstprivate(pair) lastprivate(pair)
    last[0] = pair[0] = 0;
    for (int i = 0; i < N; i++) { cell = v[i]; all[i] = &cell; } // expect: sequential all
    for (int i = 0; i < N; i++) { kept = scratch; kept[0] = v[i]; out[i] += scratch[0]; } // expect: sequential kept
    printf("%Lg %g %g %d %d %d %d\n", wide, nearest, least, balance, verbose ? last[3] + pair[1] : 0, all[0] == &cell, kept == scratch);
    int k = 0;
    while (k < N && v[k] != 50) k++; // expect: sequential k
    for (int i = 0, j = N - 1; i < j; i++, j--) out[i] += out[j] + k; // expect: sequential j
    show();
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < N; i++)
        v[i] = i * 37 % 101 + 1;
    counters(N, 0, N, N, 99);
    counters(1, -5, 0, -1, 0);
    wide_steps(N, -1);
    values(argc > 1);
    add_into(v, v);
    printf("%d\n", v[0]);
    return 0;
}
