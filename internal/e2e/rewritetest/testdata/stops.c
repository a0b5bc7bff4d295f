#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned stretch(unsigned key) {
    for (int round = 0; round < 600; round++) { // refused: ^[^-]*$
        key ^= key >> 13;
        key *= 1274126177u;
        key += round;
    }
    return key;
}

static int find_pin(int limit, unsigned wanted) {
    int pin;
    for (pin = 0; pin < limit; pin++) { // rewrite: batched_results
        if (stretch(pin) == wanted)
            break;
    }
    return pin;
}

static void list_until(int limit) {
    int i;
    unsigned value;
    for (i = 0; i < limit; i++) { // rewrite: batched_results
        value = stretch(i);
        printf("%u\n", value % 10);
        if (value % 4096 == 7)
            break;
    }
}

static unsigned sum_until(int limit) {
    unsigned last = 0;
    int i;
    for (i = 0; i < limit; i++) { // refused: `break`
        unsigned value = stretch(i);
        if (value % 4096 == 7)
            break;
        last = stretch(value);
    }
    return last + i;
}

static void count_down(int left) {
    do { // rewrite: batched_results counted_loop
        if (stretch(left) % 2 && stretch(left + 1) % 3)
            printf("%d\n", left);
    } while (--left > 0);
    printf("%d\n", left);
}

static void settle(unsigned seed) {
    unsigned value;
    do { // refused: .
        value = stretch(seed++);
        printf("%u\n", value % 10);
    } while (value % 64 != 3);
    printf("%u\n", seed);
}

static void list_first(int wanted) {
    int found = 0, key = 5;
    while (found < wanted) { // rewrite: batched_results counted_loop
        if (stretch(key) % 8 == 1) {
            printf("%d\n", key);
            found++;
        }
        key += 2;
    }
    printf("%d\n", key);

    while (found < 3 * wanted) { // rewrite: batched_input batched_results
        key++;
        if (key % 3 == 0)
            continue;
        if (stretch(key) % 8 == 1)
            found++;
    }
    printf("%d\n", key);

    for (key = 0; key < 9000 && found < 5 * wanted; key++) // rewrite: batched_results
        found += stretch(key) % 8 == 1;
    printf("%d %d\n", key, found);
}

struct link {
    unsigned key;
    struct link *next;
};

static void search_without_bound(int count) {
    static struct link links[20000];
    for (int i = 0; i < 19999; i++)
        links[i] = (struct link){i, links + i + 1};
    unsigned last = stretch(count);
    struct link *at = links;
    for (;; at = at->next) // refused: `break`
        if (stretch(at->key) == last)
            break;
    for (int i = 0, found = 0; found < 1; i++) // refused: found
        found += stretch(links[i].key) == last;
    for (int i = 0, found = 0; i < 20000 && found < 1; i++) // rewrite: batched_results
        found += stretch(links[i].key) == last;
    int i;
    for (i = 0;; i++) // refused: `break`
        if (stretch(links[i].key) == last)
            break;
    for (i = 0;; i++) // rewrite: batched_results
        if (stretch(i) == last)
            break;
    printf("%u %d\n", at->key, i);
}

typedef struct {
    int width;
    unsigned *row;
} Canvas;

static void shade(Canvas *canvas, int y) {
    for (int x = 0; x < canvas->width; x++)
        canvas->row[x] = stretch(x * 977 + y) + (unsigned)sqrt(y);
}

static int render(int height, const char *mode) {
    Canvas canvas;
    canvas.width = 20;
    canvas.row = malloc(canvas.width * sizeof *canvas.row);
    FILE *out = fopen("/dev/null", mode);
    printf("%d\n", canvas.width);
    for (int y = 0; y < height; y++) { // rewrite: kept_failure ordered private_copy
        shade(&canvas, y);
        printf("%u\n", canvas.row[3]);
        if (y > 30 && fwrite(canvas.row, 4, 20, out) != 20) {
            perror("write");
            fclose(out);
            return -1;
        }
        printf("%u\n", canvas.row[7]);
    }
    free(canvas.row);
    fclose(out);
    return 0;
}

static void measure_files(int count) {
    for (int i = 0; i < count; i++) { // rewrite: batched_results own_files
        char name[32];
        snprintf(name, sizeof name, i < 300 ? "out-%d" : "absent/%d", i);
        FILE *file = fopen(name, "w");
        if (!file) {
            perror(name);
            continue;
        }
        unsigned value = stretch(i);
        fprintf(file, "%u\n", value);
        fclose(file);
        printf("%u\n", value % 10);
    }
}

static void keep_best(int tries) {
    unsigned *best = NULL;
    for (int i = 0; i < tries; i++) { // rewrite: ordered
        unsigned *tour = malloc(30 * sizeof *tour);
        for (int k = 0; k < 30; k++)
            tour[k] = stretch(i * 30 + k);
        if (!best || tour[0] < best[0]) {
            free(best);
            best = tour;
        } else {
            free(tour);
        }
    }
    printf("%u\n", best ? best[9] : 0);
    free(best);
}

static void refine_best(int tries) {
    unsigned *best = calloc(30, sizeof *best);
    for (int i = 0; i < tries; i++) { // refused: best
        unsigned *tour = malloc(30 * sizeof *tour);
        for (int k = 0; k < 30; k++)
            tour[k] = stretch(i + best[k]);
        if (tour[0] > best[0]) {
            free(best);
            best = tour;
        } else {
            free(tour);
        }
    }
    printf("%u\n", best[9]);
    free(best);
}

int main(int argc, char **argv) {
    int size = argc > 1 ? atoi(argv[1]) : 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d %d\n", find_pin(3000 * size, stretch(2900)), find_pin(2048 * size, 1));
    list_until(1500 * size);
    printf("%u\n", sum_until(1000 * size));
    count_down(1024 * size);
    settle(size);
    list_first(300 * size);
    search_without_bound(500 * size);
    printf("%d\n", render(40 * size, size == 2 ? "r" : "w"));
    measure_files(110 * size);
    keep_best(50 * size);
    refine_best(50 * size);
    return 0;
}
