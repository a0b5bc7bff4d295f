#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

static unsigned spin(unsigned x, int rounds) {
    while (rounds-- > 0) x = (x ^ x >> 13) * 1274126177u + 1;
    return x;
}

struct Work {
    unsigned *keys, *sums;
};

static Work *new_work(int size) { return new Work{new unsigned[size], new unsigned[size]}; }

static void delete_work(Work *work) {
    delete[] work->keys;
    delete[] work->sums;
    delete work;
}

static unsigned solve(Work *work, int size, unsigned seed) {
    for (int k = 0; k < size; k++) work->keys[k] = spin(seed + k, 50);
    for (int k = 0; k < size; k++) work->sums[k] = work->keys[k] % 9 + (k ? work->sums[k - 1] : 0);
    return work->sums[size - 1];
}

#define ROWS 12
static unsigned (*grid)[4] = (unsigned (*)[4])malloc(sizeof(unsigned) * ROWS * 4);

static unsigned fold(unsigned cells[][4], int rows) { return rows ? cells[rows - 1][rows % 4] ^ fold(cells, rows - 1) : 0; }

struct Force {
    long x = 1, y = 2;
    void operator+=(const Force &other) { x += other.x, y += other.y; }
};

static unsigned shade(unsigned x) {
    struct Range {
        Range(unsigned low, unsigned high) : low(low), high(high) {}
        unsigned low, high;
    };
    const std::vector<unsigned> steps{x % 3, 5};
    static const Range range(spin(1, 1) % 5, 200);
    return std::clamp(spin(x + steps[0], 500) % 256, range.low, range.high);
}

int main(int argc, char **argv) {
    const int count = argc > 1 ? 20 * std::atoi(argv[1]) : 0, size = 30 + count;
    long total = 0;
    Work *work = new_work(size);
    for (int i = 0; i < count; i++) // rewrite: private_copy
        total += solve(work, size, i);
    delete_work(work);

    for (int i = 0; i < count; i++) { // rewrite: private_copy
        for (int k = 0; k < 4 * ROWS; k++) grid[k / 4][k % 4] = spin(i + k, 40);
        total += fold(grid, ROWS);
    }

    std::vector<Force> forces(count);
    for (int i = 0; i < count; i++) // rewrite: array_reduction
        for (int j = i + 1; j < count; j++) {
            const Force push{spin(i * j, 100) % 9, i - j};
            forces[i] += push;
            forces[j] += push;
        }

    int found = 0;
    for (unsigned n = 1;; n += 2) { // rewrite: batched_results observed
        if (spin(n, 500) % 40 == 0) {
            std::printf("%u\n", n);
            if (++found > count) break;
        }
    }
    for (int i = 0; i < 1000; i++) { // refused: break
        total += spin(i, 500) % 3;
        if (spin(i, 200) % 30 == 0) break;
        total -= spin(total, 900) % 2;
    }
    for (int i = 0; i < 20 * count; i++) // rewrite: batched_results
        std::printf("%u ", shade(i));
    std::printf("%ld %ld\n", total, count ? forces[count / 2].x : 0);
}
