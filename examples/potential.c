// The electric potential of scattered charges on a square grid.
// Usage: potential [GRID_SIZE]
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHARGES = 500, MAX_SIZE = 10000 };

static struct {
    double x, y, strength;
} charges[CHARGES];

static unsigned seed = 1;

static double next_random(void)
{
    seed = seed * 1664525u + 1013904223u;
    return (seed >> 8) / 16777216.0;
}

static double potential_at(double x, double y)
{
    double sum = 0;
    for (int c = 0; c < CHARGES; c++) {
        double dx = x - charges[c].x, dy = y - charges[c].y;
        sum += charges[c].strength / sqrt(dx * dx + dy * dy + 0.001);
    }
    return sum;
}

int main(int argc, char **argv)
{
    long size = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    if (size < 1 || size > MAX_SIZE) {
        fprintf(stderr, "the grid size must be from 1 to %d\n", MAX_SIZE);
        return 1;
    }
    for (int c = 0; c < CHARGES; c++) {
        charges[c].x = next_random();
        charges[c].y = next_random();
        charges[c].strength = next_random() - 0.5;
    }

    double step = 1.0 / (double)size, energy = 0, peak = 0;
    for (int row = 0; row < size; row++) {
        for (int column = 0; column < size; column++) {
            double value = potential_at(column * step, row * step);
            energy += value * value * step * step;
            if (value > peak)
                peak = value;
        }
    }
    printf("energy %.6g, peak %.6g\n", energy, peak);
    return 0;
}
