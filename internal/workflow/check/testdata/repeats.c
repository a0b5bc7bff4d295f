/* Reads that look like the one before them, and accesses that look as if in order. */
#include <stdio.h>

#define N 200
static int a[N + 1], b[N + 1], c[N + 1], marks[N + 1];

static int larger(const int *x, const int *y, int at) { return x[at] > y[at] ? x[at] : y[at]; }
static int moving(const int *x, int at) { int first = x[at]; at++; return first + x[at]; }
static int changed(int *x, int *y) { int first = *x; *y = first + 1; return *x - first; }

static void halves(int *from, int n, int overlap) {
    if (n < 8) { for (int i = 0; i < n; i++) from[i] += i; return; }
#pragma omp task
    halves(from, n / 2 + (n == 25 ? overlap : 0), overlap);
    halves(from + n / 2, n - n / 2, overlap);
#pragma omp taskwait
    for (int i = 0; i < n; i++) from[i]++;
}

int main(void) {
    int i, t;
#pragma omp parallel for // clean
    for (i = 0; i < N; i++) a[i] = larger(a, b, i);
#pragma omp parallel for // fault race b
    for (i = 0; i < N; i++) b[i] = moving(b, i);
#pragma omp parallel for // clean
    for (i = 0; i < N; i++) marks[changed(&c[i], &c[i]) * i] = 1;
#pragma omp parallel for private(t) // clean
    for (i = 0; i < N; i++) { if (i >= 0) t = 0; int zero = t; t = i; marks[t + zero] = 2; }
#pragma omp parallel // clean
#pragma omp single
    halves(a, N, 0);
#pragma omp parallel // fault race from
#pragma omp single
    halves(c, N, 1);
    printf("%d\n", a[3] + marks[5]);
}
