// Loops whose addresses have a stride that can be proved, beside some that only look so.
#include <math.h>
#include <string.h>

typedef struct { int *cells; long at; } Cursor;
static int a[3000], b[3000], *current = a;
static long longs[3000];

static int *element(const Cursor *c, long i) { return &c->cells[i]; }
static int *nearer(int *x, int *y, int i) { return i % 3 ? x : y; }
static void turn(Cursor *c) { c->cells = c->cells == a ? b : a; }
static int twice(int i) { int own[2] = {i, 2 * i}; return own[i & 1]; }

static void counters(int n, int step) {
  for (int i = 0; i < n; i++) a[2 * i + 1] = a[n - i] + b[3 * (i + 2)]; // logged
  for (long i = n; i > 0; i -= 3) a[i] += a[i + 3]; // logged
  for (int *p = a, *q = b + n; p < a + n; p++) *--q = *p + p[1]; // logged
  for (int i = 0; i < n; i += step) a[i] = b[i * step]; // logged
  for (int i = 0, j = 0; i < n; i++) { b[j] = a[j]; j += 2; a[j] = 1; } // logged
  for (int i = 0, j = 0; i < n; i++) { a[j] += b[j]; if (i % 5) j++; } // logged
  for (int i = 0, j = 0; i < n; i++) { j++; a[j] += 1; j += i & 1; } // logged
  for (int i = 0, j = 1; i < n; i++) { a[j % 2000] += 1; j = i * i; } // logged
  for (int i = 0, j = 0; i < n; i++) { a[j] += a[i]; j = i / 2 + 1; } // logged
  unsigned char small = 250;
  for (int i = 0; i < n; i++) a[small++] += 1; // logged
  unsigned wraps = -3u;
  for (int i = 0; i < n; i++) b[(wraps++ + 3u) % 2000u] += a[(signed char)i + 128]; // logged
}

static void pointers(int n, Cursor *c, int **somewhere) {
  for (int i = 0; i < n; i++) *element(c, i + 1) += *element(c, i); // logged
  for (int i = 0; i < n; i++) { *element(c, i) += *element(c, i + 1); turn(c); } // logged
  for (int i = 0; i < n; i++) { current[i] += b[i]; *somewhere = i % 4 ? a : b; } // logged
  for (int i = 0; i < n; i++) { longs[c->at] += 1; (&c->at)[0 * i] = i % 7; } // logged
  for (int i = 0; i < n; i++) { int *next = i % 2 ? a : b; current[i]++; memcpy(&current, &next, sizeof next); } // logged
  for (int i = 0; i < n; i++) { Cursor own = {i % 2 ? a : b, 0}; *element(&own, i) += a[i + 1]; } // logged
  for (int i = 0; i < n; i++) *nearer(a + i, b + i, i) += a[twice(i) / 2]; // logged
}

static int exits(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) { a[i] += b[i]; if (i == 700) break; b[i + 1] = a[i] % 9; } // logged
  for (int i = 0; a[i] >= -1000000 && i < n; i++) b[i] = a[i + 1] % 5; // logged
  for (int i = 0; i < n; i++) { sum += a[i] % 3; if (i % 2) continue; if (i == 40) return sum; sum += b[i] % 3; } // logged
  for (int i = 0; i < n; i++) { b[i] = a[i + 1] % 4; a[i] = (int)cbrt(b[i]); } // logged
  return sum;
}

int strides(void) {
  static const int lengths[] = {0, 1, 3, 5, 31, 33, 512, 513, 900};
  int sum = 0;
  for (int round = 0; round < 8; round++) {
    Cursor c = {a, 0};
    memset(a, 0, sizeof a);
    memset(b, 0, sizeof b);
    counters(lengths[round + 1], 1 + round % 2);
    pointers(lengths[round], &c, &current);
    sum += exits(lengths[round + 1]);
  }
  return sum;
}
