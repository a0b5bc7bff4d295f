/* C passes a large struct straight from where it is stored, with no load in sight. */
#include <complex.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define N 200

typedef struct {
    double x, y, z;
} Point;

static Point p[N], q[N], origin;
static double w[N + 1];
static long double complex z[N];

static double sum(Point a) { return (a.x + a.y + a.z) / 4 + 1; }
static double (*volatile chosen)(Point) = sum;

static double first_of(int count, ...)
{
    va_list rest;
    va_start(rest, count);
    Point a = va_arg(rest, Point);
    va_end(rest);
    return a.x / 2 + count;
}

static double scribble(Point a)
{
    a.x += a.y;
    return a.x;
}

int main(int argc, char **argv)
{
    (void)argv;
    double (*measure)(Point) = chosen;
    Point scratch = {1, 2, 3};
    for (int i = 1; i < N; i++) p[i].x = sum(p[i - 1]); // expect: sequential p
    for (int i = 0; i < N - 1; i++) p[i].y = sum(p[i + 1]); // expect: sequential p
    for (int i = 1; i < N; i++) p[i].z = measure(p[i - 1]); // expect: sequential p
    for (int i = 1; i < N; i++) q[i].x = first_of(1, q[i - 1]); // expect: sequential q
    for (int i = 1; i < N; i++) z[i] = cabsl(z[i - 1]) + 1; // expect: sequential z
    for (int i = 1; i < N; i++) q[i].y = argc > 5 ? sum(q[i - 1]) : i; // expect: sequential q
    for (int i = 1; i < N; i++) { Point t = {0}; if (argc > 5) t = q[i - 1]; q[i].y = t.y + i; } // expect: sequential q
    for (int i = 0; i < N; i++) { double two[2] = {0}; if (argc > 5) memcpy(two, &w[i], sizeof two); w[i] = two[1] + i; } // expect: sequential w
    for (int i = 0; i < N; i++) { w[i] = i; if (argc > 5) memset(&w[i], 0, 2 * sizeof *w); } // expect: sequential w
    for (int i = 0; i < N; i++) { w[i] = i; if (argc > 5) memset(&w[i], 0, (size_t)argc); } // expect: guarded
    for (int i = 0; i < N; i++) { Point t = {0}; if (argc > 5) t = q[i]; q[i].y = t.y + i; } // expect: parallel
    for (int i = 0; i < N; i++) { q[i].z += sum(scratch); scratch.x = i; } // expect: sequential scratch
    for (int i = 0; i < N; i++) { origin.x += p[i].x; q[i].z += sum(origin); } // expect: sequential origin
    for (int i = 0; i < N; i++) q[i].z += sum(p[i]) + scribble(origin); // expect: parallel
    for (int i = 0; i < N; i++) p[i].x = sum(p[i]); // expect: parallel
    Point last;
    for (int i = 0; i < N; i++) { last = p[i]; q[i].x += sum(last); } // expect: parallel lastprivate(last)
    printf("%g %g %g %g %Lg\n", sum(p[N - 1]), sum(p[3]), sum(q[N - 1]), sum(last), creall(z[N - 1]));
    return 0;
}
