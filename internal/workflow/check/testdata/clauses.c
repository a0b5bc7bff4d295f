/* Wrong clauses, most of which others mend. */
#include <math.h>
#include <stdio.h>

#define N 200
static int a[N], b[N], grid[20][20];
static int column;

static void fill(int *row, int seed) { for (int k = 0; k < 8; k++) row[k] = seed + k; }

static int shared_variables(void) {
    int i, j, t, last = 0, sum = 0, best = -1, at = 0, hist[8] = {0}, row[8], held = 0;
    double low = 1e9;
#pragma omp parallel for // fault race t => parallel for private(t)
    for (i = 0; i < N; i++) { t = i * 7 % 31; a[i] = t * t; }
#pragma omp parallel for shared(a, j) // fault race j => parallel for shared(a) private(j)
    for (i = 0; i < 20; i++) for (j = 0; j < 20; j++) grid[i][j] = i;
#pragma omp parallel for // fault race column => parallel for private(column)
    for (i = 0; i < 20; i++) for (column = 0; column < 20; column++) grid[i][column]++;
#pragma omp parallel for // fault race last => parallel for lastprivate(last)
    for (i = 0; i < N; i++) { last = a[i] + 1; b[i] = last; }
#pragma omp parallel for // fault race sum => parallel for reduction(+:sum)
    for (i = 0; i < N; i++) if (a[i] > 3) sum -= a[i];
#pragma omp parallel for // fault race low => parallel for reduction(min:low)
    for (i = 0; i < N; i++) low = fmin(low, a[i]);
#pragma omp parallel for // fault race hist => parallel for reduction(+:hist)
    for (i = 0; i < N; i++) hist[a[i] % 8]++;
#pragma omp parallel for // fault race row => parallel for private(row)
    for (i = 0; i < N; i++) { fill(row, i); b[i] = row[i % 8]; }
#pragma omp parallel for reduction(max:best) // fault race at
    for (i = 0; i < N; i++) if (a[i] > best) { best = a[i]; at = i; }
#pragma omp parallel for // fault race held
    for (i = 0; i < N; i++) { if (i % 50 == 0) held = i; b[i] = held; }
#pragma omp parallel // fault race sum => for reduction(+:sum)
    {
#pragma omp for
        for (i = 0; i < N; i++) sum += b[i];
    }
    return last + sum + (int)low + hist[1] + at;
}

static int copies(int gain) {
    int i, level = 0, total = 0, steps = 0, depth = 0, scratch = 5;
#pragma omp parallel for private(gain) // fault unset_copy gain => parallel for firstprivate(gain)
    for (i = 0; i < N; i++) b[i] = gain * i;
#pragma omp parallel for private(level) // fault lost_value level => parallel for lastprivate(level)
    for (i = 0; i < N; i++) { level = a[i]; b[i] = level; }
#pragma omp parallel for private(total) // fault unset_copy total => parallel for reduction(+:total)
    for (i = 0; i < N; i++) total += a[i];
#pragma omp parallel for firstprivate(steps) // fault lost_value steps => parallel for reduction(+:steps)
    for (i = 0; i < N; i++) steps++;
#pragma omp parallel for firstprivate(depth) private(scratch) // clean
    for (i = 0; i < N; i++) { depth++; scratch = depth; b[i] = scratch; depth--; }
    scratch = 1;
#pragma omp parallel for // clean
    for (int i = 0; i < N; i++) b[i] = 0;
#pragma omp parallel for // fault lost_value i => parallel for lastprivate(i)
    for (i = 0; i < N; i++) b[i] = 1;
    return i + level + total + steps + depth + scratch;
}

static long operators(void) {
    long product = 1, hash = 0, running = 0, low = 1000, high = 0, bits = 0, errors = 0, found = 0;
    _Bool all = 1;
#pragma omp parallel for reduction(+:product) // fault wrong_reduction product => parallel for reduction(*:product)
    for (int i = 1; i < 12; i++) product *= i;
#pragma omp parallel for reduction(max:high, low) // fault wrong_reduction low => parallel for reduction(max:high) reduction(min:low)
    for (int i = 0; i < N; i++) { high = high > a[i] ? high : a[i]; low = a[i] < low ? a[i] : low; }
#pragma omp parallel for reduction(||:all) // fault wrong_reduction all => parallel for reduction(&&:all)
    for (int i = 0; i < N; i++) all = all && a[i] < 500;
#pragma omp parallel for reduction(+:hash) // fault wrong_reduction hash
    for (int i = 0; i < 9; i++) hash = hash * 31 + a[i];
#pragma omp parallel for reduction(+:running) // fault wrong_reduction running
    for (int i = 0; i < N; i++) { running += a[i]; b[i] = (int)running; }
#pragma omp parallel for reduction(^:bits) reduction(||:errors) reduction(|:found) // clean
    for (int i = 0; i < N; i++) { bits ^= a[i]; errors += a[i] < 0; if (a[i] == 4) found = 1; }
    return product + hash + running + low + high + bits + errors + found + all;
}

static int lanes(int lag) {
    int sum = 0, t;
#pragma omp simd // fault simd_dependency a => simd safelen(4)
    for (int i = lag; i < N; i++) a[i] = a[i - lag] + 1;
#pragma omp simd safelen(4) // clean
    for (int i = lag; i < N; i++) a[i] = a[i - lag] + 1;
#pragma omp simd // fault simd_dependency b
    for (int i = 1; i < N; i++) b[i] += b[i - 1] % 3;
#pragma omp simd // clean
    for (int i = 1; i < N; i++) { t = a[i]; a[i - 1] = t; }
#pragma omp simd // fault simd_dependency sum => simd reduction(+:sum)
    for (int i = 0; i < N; i++) sum += a[i];
    return sum;
}

static int tasks(void) {
    int result = 0, i;
#pragma omp parallel // fault lost_value result => task shared(result)
#pragma omp single
    {
        int result = 0;
#pragma omp task
        result = a[3] + 1;
#pragma omp taskwait
        b[0] = result;
    }
#pragma omp parallel // fault race i => task firstprivate(i)
#pragma omp single
    for (i = 0; i < 8; i++) {
#pragma omp task
        b[i] = 1;
    }
    return result;
}

int main(void) {
    printf("%d %d %ld %d %d\n", shared_variables(), copies(3), operators(), lanes(4), tasks());
#pragma omp parallel // fault race a => for
    {
#pragma omp for nowait
        for (int i = 0; i < N; i++) a[i] = i;
#pragma omp for nowait
        for (int i = 0; i < N; i++) b[i] = a[N - 1 - i];
    }
    return 0;
}
