/* The data of the generated kernels, and a main that calls each on some inputs and prints a digest of all data. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Indexes lie within REACH of the middle of an array, and rows and columns below SIDE. */
enum { REACH = 700, MIDDLE = 800, LENGTH = 1600, SIDE = 32 };

struct cell { unsigned x, y; };
struct views { unsigned *to, *from; int stride; };

static unsigned g[LENGTH], h[LENGTH], left[LENGTH], right[LENGTH], grid[SIDE][SIDE], *rows[SIDE], *cursor, shared, result;
static unsigned char bytes[4 * LENGTH];
static struct cell cells[LENGTH];
static int order[SIDE], setting, is_first_input = 1;

static void put(unsigned *to, int at, unsigned value) { to[at] = value; }
static unsigned get(const unsigned *from, int at) { return from[at]; }
static void bump(unsigned *at, unsigned by) { *at = *at * 3 + by; }
static int shifted(int at) { return at + setting; }
static int clamped(int at, int most) { return at < most ? at : most; }
static void spread(unsigned *to, int count, unsigned value) {
    while (count-- > 0) *to++ = value;
}
static void offer(unsigned *to, unsigned value, int wanted) {
    if (wanted) *to = value;
}
static void descend(unsigned *to, int count) {
    if (count > 0) descend(to + 1, count - 1), *to += count;
}

#ifdef __cplusplus
#include <algorithm>
#include <vector>

typedef std::vector<unsigned> Vector;
static Vector first(LENGTH), second(LENGTH);
static std::vector<Vector> nested(SIDE, Vector(SIDE));

struct Sheet {
    Vector values = Vector(LENGTH);
    int width = 0;
    unsigned &at(int row, int column) { return values[MIDDLE + row * width + column]; }
};
static Sheet sheet;
#define MORE_PARAMETERS , Vector &u, Vector &w
#define MORE_ARGUMENTS , first, in->sharing ? first : second
#else
#define MORE_PARAMETERS
#define MORE_ARGUMENTS
#endif

struct input { int n, m, lag, flag, sharing; };

#define PARAMETERS int n, int m, int lag, int flag, unsigned *p, unsigned *q, const struct views *s MORE_PARAMETERS
/* Each kernel has a caller of its own, which passes two arrays, or one in two ways. */
#define CALLER(name, kernel, second_array)                                     \
    static void name(const struct input *in) {                                 \
        struct views s = {left + MIDDLE, second_array, in->m};                 \
        kernel(in->n, in->m, in->lag, in->flag, s.to, s.from, &s MORE_ARGUMENTS); \
    }
#define APART right + MIDDLE
#define BY_OPTION in->sharing ? left + MIDDLE + in->sharing - 2 : right + MIDDLE
#define GLOBAL_BY_OPTION in->sharing ? g + MIDDLE + in->sharing - 2 : right + MIDDLE
#define SAME left + MIDDLE

#define UNWATCHED __attribute__((no_sanitize("thread")))

/* Returns a digest of some words, and gives them their first values again. */
UNWATCHED static unsigned renew(unsigned digest, void *memory, size_t size) {
    unsigned *words = (unsigned *)memory;
    for (size_t i = 0; i < size / sizeof *words; i++) {
        digest = digest * 33 + words[i];
        words[i] = (unsigned)(i + size) * 2654435761u >> 8;
    }
    return digest;
}

static unsigned renew_all(const struct input *in) {
    unsigned digest = 0;
#define RENEW(data) digest = renew(digest, &data, sizeof data)
    RENEW(g), RENEW(h), RENEW(left), RENEW(right), RENEW(grid), RENEW(bytes), RENEW(cells), RENEW(shared), RENEW(result);
    for (int i = 0; i < SIDE; i++) {
        order[i] = in->sharing ? i / 3 : i * 5 % SIDE;
        rows[i] = grid[order[i]];
    }
    cursor = in->sharing ? g + MIDDLE + 1 : right + MIDDLE;
    setting = in->lag;
#ifdef __cplusplus
    for (Vector *v : {&first, &second, &sheet.values}) digest = renew(digest, v->data(), sizeof g);
    for (Vector &row : nested) digest = renew(digest, row.data(), sizeof grid[0]);
    sheet.width = in->m;
#endif
    return digest;
}

typedef void (*caller)(const struct input *);

/* Every five arguments are an input. */
static int drive(const caller *callers, int count, int argc, char **argv) {
    for (char **next = argv + 1; next + 5 <= argv + argc; next += 5) {
        const struct input in = {atoi(next[0]), atoi(next[1]), atoi(next[2]), atoi(next[3]), atoi(next[4])};
        renew_all(&in);
        for (int k = 0; k < count; k++) {
            callers[k](&in);
            printf("kernel%d n=%d m=%d lag=%d flag=%d sharing=%d: %u\n", k, in.n, in.m, in.lag, in.flag, in.sharing, renew_all(&in));
        }
        is_first_input = 0;
    }
    return 0;
}
