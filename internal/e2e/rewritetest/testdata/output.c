#include <stdio.h>
#include <stdlib.h>

static unsigned spin(unsigned x, int rounds)
{
    while (rounds-- > 0)
        x = (x ^ x >> 13) * 1274126177u + 1;
    return x;
}

struct stats {
    long sum, squares;
};

int main(int argc, char **argv)
{
    int count = argc > 1 ? 20 * atoi(argv[1]) : 0, verbose = argc > 2, found = 0, best_at = -1;
    unsigned *kept = calloc(count + 1, sizeof *kept), best = 0;
    for (int i = 0; i < count; i++) // rewrite: ordered proved
        printf("%d %u\n", i, spin(i, 4000));

    for (int row = 0; row < count; row++) // rewrite: buffered_output ordered
    {
        for (int column = 0; column < 10; column++)
            putchar('a' + spin(row * column, 500) % 26);
        puts("|");
    }

    for (int i = 0; i < count; i++) // rewrite: own_files
    {
        char name[32];
        snprintf(name, sizeof name, "out-%d", i);
        FILE *file = fopen(name, "w");
        fprintf(file, "%u\n", spin(i, 4000));
        fclose(file);
    }

    for (int i = 0; i < count; i++) // rewrite: ordered
    {
        unsigned score = spin(i, 4000) % 10;
        if (score > best)
        {
            best = score;
            best_at = i;
        }
        if (score % 2)
            kept[found++] = i;
    }

    for (int i = 0; i < 50 * count; i++) // rewrite: batched_results proved
    {
        unsigned draw = spin(i, 30);
        best = best * 31 + draw;
    }

    long total = 0;
    for (int i = 0; i < count; i++) // rewrite: guard guarded
    {
        unsigned first = spin(i, 2000);
        if (verbose)
            printf("half way through %d\n", i);
        total += spin(first, 2000) % 5;
    }

    for (int i = 0; i < count; i++) // rewrite: batched_input
    {
        int seed = rand();
        total += spin(seed, 4000) % 5;
    }

    int bins = 3 + count;
    long *histogram = calloc(bins, sizeof *histogram);
    for (int i = 0; i < 50 * count; i++) // rewrite: array_reduction
        histogram[spin(i, 30) % bins]++;

    struct stats stats = {1, 2};
    for (int i = 0; i < 50 * count; i++) // rewrite: user_reduction
    {
        long x = spin(i, 30) % 100;
        stats.sum += x;
        stats.squares += x * x;
    }

    unsigned *row = malloc(bins * sizeof *row);
    for (int i = 0; i < count; i++) // rewrite: private_copy
    {
        for (int k = 0; k < bins; k++)
            row[k] = spin(i + k, 100);
        for (int k = 0; k < bins; k++)
            total += row[k] % 7 * (row[bins - 1 - k] % 5);
    }
    free(row);

    for (int i = 0; i < count; i++) // rewrite: batched_results
    {
        unsigned value = spin(i, 4000);
        if (i == 50)
        {
            fprintf(stderr, "too many\n");
            exit(3);
        }
        printf("%u\n", value % 10);
    }
    printf("%u %d %d %u %ld %ld %ld %ld\n", best, best_at, found, kept[found / 2], total, histogram[2], stats.sum, stats.squares);
}
