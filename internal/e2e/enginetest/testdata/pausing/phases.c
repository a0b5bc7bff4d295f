// Phases that each outlast the budget. A loop marked hot must be seen, and one marked counted keeps its exact count.
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { N = 4000, ROWS = 3000, STEPS = 4000 };
static double a[N], b[N], sums[ROWS];
static int order[N];
static jmp_buf out;

static long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

static int total(int count, ...) {
  va_list all;
  va_start(all, count);
  int sum = 0;
  while (count-- > 0) sum += va_arg(all, int);
  va_end(all);
  return sum;
}

static void give_up(long at) {
  if (at == 3000000) longjmp(out, 1);
}

static void jump(void) {
  if (setjmp(out) == 0)
    for (long i = 0;; i++) give_up(i);
}

void phases(void) {
  for (int i = 0; i < N; i++) order[i] = i * 7 % N;
  for (int step = 0; step < STEPS; step++) { // hot, counted
    if (step < 12) usleep(20000); // These waits outlast the budget, as on a busy machine.
    if (step < STEPS / 2)
      for (int i = 0; i < N; i++) a[i] = sqrt(a[i] + i); // hot
    else
      for (int i = 0; i < N; i++) b[order[i]] += sqrt(a[i] + step); // hot
  }
  double line[N];
  for (int row = 0; row < ROWS; row++) { // hot, counted
    for (int i = 0; i < N; i++) line[i] = sqrt(b[i] + row); // hot
    double sum = 0;
    for (int i = 0; i < N; i++) sum += line[i]; // hot
    sums[row] = sum;
  }
  jump();
  for (int row = 0; row < ROWS; row++) { // hot, counted
    double *parts[100];
    for (int i = 0; i < 100; i++) {
      parts[i] = malloc(sizeof(double));
      *parts[i] = i + row;
    }
    for (int i = 0; i < 100; i++) {
      sums[row] += *parts[i];
      free(parts[i]);
    }
  }
  long varied = 0;
  for (int i = 0; i < 1000000 && varied >= 0; i++) varied += total(2, i, 1); // counted
  printf("%g %g %ld %ld\n", b[77], sums[99], fib(32), varied);
  for (int i = 1; i < N * 1000; i++) a[i % N] = a[(i - 1) % N] * 0.5 + 1; // hot, counted
}
