#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned spin(unsigned x) {
    for (int round = 0; round < 3000; round++)
        x = (x ^ x >> 13) * 1274126177u + 1;
    return x;
}

static unsigned digits[16];

static unsigned scramble(unsigned x) {
    for (int k = 0; k < 16; k++)
        digits[k] = x >> 2 * k & 3;
    return spin(digits[x % 16] + digits[3] + x);
}

struct item {
    struct item *next;
    unsigned value;
};

int main(int argc, char **argv) {
    int count = argc > 1 ? 40 * atoi(argv[1]) : 0, number = 0, value;
    char line[64];
    while (number < 100 && fgets(line, sizeof line, stdin)) { // rewrite: batched_input batched_results private_copy
        number++;
        if (line[0] == '7') {
            fprintf(stderr, "skipped %s", line);
            continue;
        }
        unsigned result = scramble((unsigned)atoi(line));
        printf("%d: %u\n", number, result);
    }
    long total = 0;
    while (scanf("%d", &value) == 1) // rewrite: batched_input
        total += spin(value) % 100;

    struct item *list = NULL;
    for (int i = 0; i < count; i++) {
        struct item *item = malloc(sizeof *item);
        *item = (struct item){list, i};
        list = item;
    }
    for (struct item *item = list; item != NULL; item = item->next) // rewrite: counted_loop
        item->value = spin(item->value);
    int i = 0;
    while (i < count) { // rewrite: counted_loop
        total += spin(i) % 7;
        i++;
    }
    printf("%ld %u %d\n", total, list ? list->value : 0, i);
}
