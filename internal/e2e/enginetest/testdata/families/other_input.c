/* Paths that this input does not take, and that reach into another iteration's data. */
#include <stdio.h>
#include <string.h>

#define N 300

static int v[N], out[N + 1], other[N + 1], flat[4 * N + 8], grid[N + 1][4];

static void aliased(int *to, const int *from)
{
    for (int i = 1; i < N; i++) to[i] = v[i] < 0 ? from[i - 1] : i; // expect: guarded
    for (int i = 1; i < N; i++) to[i] += v[i] < 0 ? from[i - 1] : from[i]; // expect: guarded
    for (int i = 1; i < N; i++) to[i] += v[i] < 0 ? 2 * from[i] : from[i]; // expect: guarded
}

static void apart(int *to, const int *from)
{
    for (int i = 1; i < N; i++) to[i] += v[i] < 0 ? from[i - 1] : i; // expect: parallel
}

static int *target, *source;
struct pair { int *to, *from; };

static void held(const struct pair *same, const struct pair *distinct)
{
    for (int i = 1; i < N; i++) target[i] += v[i] < 0 ? source[i - 1] : i; // expect: guarded
    for (int i = 1; i < N; i++) same->to[i] += v[i] < 0 ? same->from[i - 1] : i; // expect: sequential same
    for (int i = 1; i < N; i++) distinct->to[i] += v[i] < 0 ? distinct->from[i - 1] : i; // expect: parallel
}

static void in_turns(void)
{
    int *now = out, *next = other;
    for (int step = 0; step < 3; step++) {
        for (int i = 1; i < N; i++) next[i] = v[i] < 0 ? now[i - 1] : now[i] + 1; // expect: parallel
        int *old = now;
        now = next;
        next = old;
    }
}

static void rows(int width)
{
    const int *same = out;
    for (int i = 1; i < N; i++) out[i] += v[i] < 0 ? same[i - 1] : i; // expect: sequential out|same
    for (int i = 0; i < N; i++) if (v[i] < 0) for (int k = 0; k < 4; k++) flat[4 * i + k] = i; // expect: parallel
    for (int i = 0; i < N; i++) if (v[i] < 0) for (int k = 0; k < 6; k++) flat[4 * i + k] = i; // expect: sequential flat
    for (int i = 0; i < N; i++) if (v[i] < 0) for (int k = 0; k <= 4; k++) flat[4 * i + k] = i; // expect: sequential flat
    for (int i = 0; i < N; i++) if (v[i] < 0) for (int k = 0; k < width; k++) flat[width * i + k] = i; // expect: parallel
    for (int i = 0; i < N; i++) if (v[i] < 0) for (int k = 0; k <= width; k++) flat[width * i + k] = i; // expect: sequential flat
    for (int i = 0; i < N; i++) if (v[i] < 0) for (int k = 0; k < 2 * width; k++) flat[width * i + k] = i; // expect: sequential flat
    for (int i = 0; i < 4; i++) if (v[i] < 0) for (int k = 0; k < N; k++) grid[k][i] = i; // expect: parallel
}

static void scratch(void)
{
    int part[8] = {0}, whole[8] = {0};
    for (int i = 0; i < N; i++) { // expect: sequential part
        for (int k = 0; k <= v[i] % 8; k++) part[k] = i;
        out[i] += v[i] < 0 ? part[7] : part[0];
    }
    for (int i = 0; i < N; i++) { // expect: parallel firstprivate(whole)
        for (int k = 0; k < 8; k++) whole[k] = i + k;
        out[i] += v[i] < 0 ? whole[7] : whole[0];
    }
}

int main(int argc, char **argv)
{
    for (int i = 0; i < N; i++)
        v[i] = i * 37 % 101;
    aliased(out, out);
    apart(other, out);
    target = source = out;
    held(&(struct pair){out, out}, &(struct pair){other, out});
    in_turns();
    rows(3 + argc);
    scratch();
    printf("%d %d %d %d %d\n", out[7], other[N - 1], flat[5], grid[1][1], argv[argc] == NULL);
    return 0;
}
