/* Loops of each shape that matters to logging. */
#include <math.h>
#include <setjmp.h>
#include <string.h>

enum { N = 1500 };
typedef struct {
    double x, y;
    char tag;
} Point;

static double a[N], b[N], grid[40][40], total;
static int order[N];
static char text[N];
static Point points[N];
static jmp_buf escape;

static double at(const double *values, int i) { return i < 0 ? total : values[i]; }
static void bump(double *value) { *value += j1(*value); }
static double sum_of(Point p) { return p.x + p.y; }
static Point moved(Point p) { Point q = p; bump(&q.x); return q; }
static int old_style();
__attribute__((weak)) double replaceable(int i) { return a[i]; }
static double fallback(int i) { return i; }
double aliased(int i) __attribute__((weak, alias("fallback")));
__attribute__((noinline)) static double never_inlined(int i) { return b[i]; }

static void shift(double *to, const double *from, int n)
{
    for (int i = 0; i < n; i++) // logged
        to[i] = from[i] * 0.5;
}

static void strides(int n)
{
    for (int i = 0; i < n; i++) { // logged
        a[i] = i % 17;
        order[i] = (i * 7) % n;
        text[i] = (char)i;
    }
    for (int i = 1; i < n - 1; i++) // logged
        a[i] = (a[i - 1] + a[i] + a[i + 1]) / 3;
    for (int i = n - 2; i >= 0; i--) // logged
        b[i + 1] = a[i] + b[i] + a[n / 2];
    for (int i = 0; i < n; i++) // logged
        b[order[i] / 2] += a[n - 1 - i];
    for (int i = 0; i + 8 < n; i += 3) { // logged
        long word;
        memcpy(&word, &text[i], sizeof word);
        text[i + 1] = (char)word;
    }
    for (int j = 0; j < 40; j++)
        for (int i = 1; i < j; i++) // logged
            grid[i][j] += grid[i - 1][j - 1] + grid[j][i];
    for (int trips = 0; trips < 12; trips++) {
        shift(a, b, trips);
        shift(a + trips % 3, a + 1, n - 2);
    }
}

static void calls(int n)
{
    for (int i = 0; i < n; i++) // logged
        b[i] = a[i] + at(a, i - 2) + sqrt(fabs(b[i])) + never_inlined(i);
    for (int round = 0; round < 2; round++)
        for (int i = 1; i < n; i++) { // logged
            points[i] = moved(points[i - 1]);
            total = sum_of(points[i]) * 1e-9;
        }
    for (int i = 0; i < n; i++)
        total += replaceable(i);
    for (int i = 0; i < n; i++)
        total += aliased(i);
    for (int i = 0; i < 12; i++) // logged
        b[i] = expm1(a[i]) + b[i + 1];
    for (int i = 0; i < n; i++) // logged
        total += old_style(i);
}

static int old_style(int i) { return order[i]; }

static int exits(int n)
{
    int i;
    for (int round = 0; round < 30; round++) {
        for (i = 0; i < n; i++) { // logged
            b[i] = a[i];
            if (order[i] == round)
                goto next;
            if (text[i] == 100 - round)
                break;
            if (i % 2)
                continue;
            total += 1;
        }
        a[i] = 1;
    next:;
    }
    if (!setjmp(escape))
        for (int k = 0; k < n; k++) // logged
            if (order[k] > 700)
                longjmp(escape, 1);
    for (int k = 0; k < n; k++) // logged
        if (order[k] == 21)
            return k;
    return -1;
}

double shapes(void)
{
    strides(N);
    calls(N);
    return exits(N) + total;
}
