#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int verbose;

static unsigned spin(unsigned x) {
    for (int round = 0; round < 600; round++)
        x = (x ^ x >> 13) * 1274126177u + 1;
    if (verbose)
        printf("spun %u\n", x % 10);
    return x;
}

static int find(int limit) {
    for (int i = 0; i < limit; i++) { // rewrite: batched_results guard
        if (spin(i) % 64 == 7)
            return i;
    }
    return -1;
}

static unsigned marks[2000];

static int mark_until_found(int limit) {
    for (int i = 0; i < limit; i++) { // refused: `return`
        marks[i] = spin(i);
        if (marks[i] % 1024 == 7)
            return i;
    }
    return -1;
}

static unsigned add_fields(char *row) {
    unsigned sum = 0;
    for (char *field = strtok(row, "0\n"); field; field = strtok(NULL, "0\n"))
        sum += spin(atoi(field));
    return sum;
}

static int copy_lines(void) {
    char line[512];
    for (int number = 0; number < 150 && fgets(line, sizeof line, stdin); number++) { // rewrite: batched_input batched_results guard private_copy
        char *first = strtok(line, "5\n");
        char *second = strtok(NULL, "\n");
        if (!first)
            continue;
        unsigned value = spin(atoi(first));
        printf("%s %s %u\n", first, second ? second : "-", value);
    }
    return 0;
}

int main(int argc, char **argv) {
    int size = argc > 1 ? atoi(argv[1]) : 0;
    verbose = size == 2;
    printf("%d %d\n", find(300 * size), mark_until_found(100 * size));
    copy_lines();

    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) // rewrite: batched_input batched_results guard private_copy
        printf("%u\n", add_fields(line));
    free(line);

    char words[] = "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20";
    strtok(words, " ");
    for (int i = 0; i < 8; i++) // refused: strtok
        for (int k = 0; k < 2; k++)
            marks[i] += spin(atoi(strtok(NULL, " ")));

    for (int i = 0; i < 200 * size; i++) { // rewrite: batched_results guard
        unsigned value = spin(i + marks[1]);
        if (i == 450) {
            fprintf(stderr, "too many\n");
            return 3;
        }
        marks[i + 2] = value;
        printf("%u\n", value % 100);
    }
    return 0;
}
