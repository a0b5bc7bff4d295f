#include <stdio.h>
#include <stdlib.h>

static unsigned spin(unsigned x) {
    for (int round = 0; round < 3000; round++)
        x = (x ^ x >> 13) * 1274126177u + 1;
    return x;
}

int main(void) {
    unsigned best = 0, *carried = calloc(8, sizeof *carried), *last = calloc(8, sizeof *last), total = 0;
    for (int i = 0; i < 40; i++) { // refused: `best`
        unsigned score = spin(i + best);
        if (score > best)
            best = score;
    }
    for (int i = 0; i < 40; i++) { // refused: `carried`
        carried[i % 8] = spin(carried[(i + 1) % 8] + i);
        total += carried[i % 8];
    }
    for (int i = 0; i < 40; i++) { // refused: `last`
        for (int k = 0; k < 8; k++)
            last[k] = spin(i + k);
        total += last[i % 8];
    }
    for (int i = 0; i < 40; i++) { // refused: file
        FILE *log = fopen("out-log", "a");
        for (int k = 0; k < 4; k++)
            fprintf(log, "%u\n", spin(i + k));
        fclose(log);
    }
    int value;
    while (scanf("%d", &value) == 1) // refused: scanf
        if (spin(value) % 2 && scanf("%d", &value) == 1)
            total += spin(value);
    for (int i = 0; i < 40; i++) // refused: rand
        for (int k = 0; k < 4; k++)
            total += spin(rand());
    printf("%u %u %u\n", best, total, last[3]);
}
