#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <queue>
#include <vector>

static const int nodes = 120;
static int neighbour(int node, int k) { return (node * (k + 1) + k * k + 1) % nodes; }

static std::vector<int> above, row;

static int common(int seed) {
    above.assign(31, 0);
    row.assign(31, 0);
    for (int i = 0; i < 30; i++) {
        for (int j = 1; j <= 30; j++)
            row[j] = (seed * i + j * j) % 5 == 0 ? above[j - 1] + 1 : std::max(above[j], row[j - 1]);
        std::swap(above, row);
    }
    return above.back();
}

static int length;
static double *samples, *window;

static double smooth(int seed, double *into) {
    for (int k = 0; k < 200; k++)
        into[k] = (seed * k) % 17;
    return into[seed % 200] + into[7];
}

static double smooth_samples(int seed) { return smooth(seed, samples); }
static double smooth_window(int seed) { return smooth(seed, window); }

static void allocate(int size) {
    length = 200 + size;
    samples = new double[length];
    int room = 200 + size;
    window = new double[room];
}

int main(int argc, char **argv) {
    const int size = argc > 1 ? std::atoi(argv[1]) : 0, count = 30 * size;
    long total = 0;
    for (int i = 0; i < count; i++) // rewrite: private_copy
        total += common(i);

    int *last = static_cast<int *>(std::malloc(40 * sizeof(int)));
    int *next = static_cast<int *>(std::malloc(40 * sizeof(int)));
    for (int i = 0; i < count; i++) { // rewrite: private_copy
        for (int k = 0; k < 40; k++)
            last[k] = i * k % 7;
        for (int step = 0; step < 9 + i % 2; step++) {
            for (int k = 0; k < 40; k++)
                next[k] = (last[k] + last[(k + 1) % 40]) % 1000;
            int *swapped = last;
            last = next;
            next = swapped;
        }
        total += last[3];
    }
    std::free(last);
    std::free(next);

    std::vector<int> now(300, 1), then(300);
    for (int step = 0; step < count; step++) { // refused: `now`|`then`
        for (int k = 0; k < 300; k++)
            then[k] = (now[k] * 3 + now[(k + 7) % 300] + k) % 1000;
        now.swap(then);
    }

    std::vector<int> depth(nodes);
    std::queue<int> open;
    for (int start = 0; start < count; start++) { // rewrite: private_copy
        std::fill(depth.begin(), depth.end(), 0);
        open.push(start);
        while (!open.empty()) {
            const int node = open.front();
            open.pop();
            total += depth[node];
            for (int k = 0; k < 3; k++)
                if (depth[neighbour(node, k)] == 0) {
                    depth[neighbour(node, k)] = depth[node] + 1;
                    open.push(neighbour(node, k));
                }
        }
    }

    std::vector<int> pending;
    for (int i = 0; i < count; i++) { // refused: `pending`
        for (int k = 0; k < 100; k++)
            pending.push_back(i + k);
        while (!pending.empty()) {
            if (pending.back() == 140)
                break;
            total += pending.back();
            pending.pop_back();
        }
    }

    std::vector<int> seeded{5, 6, 7};
    for (int i = 0; i < count; i++) { // refused: `seeded`
        for (int k = 0; k < 100; k++)
            seeded.push_back(i + k);
        while (!seeded.empty()) {
            total += seeded.back();
            seeded.pop_back();
        }
    }

    allocate(size);
    double sum = 0;
    for (int i = 0; i < count; i++) // rewrite: private_copy
        sum += smooth_samples(i);
    for (int i = 0; i < count; i++) // refused: `window`
        sum += smooth_window(i);

    std::map<int, double> table;
    for (int i = 0; i < count; i++)
        table[i * i] = i;
    for (auto it = table.begin(); it != table.end(); ++it) // rewrite: counted_loop
        for (int k = 0; k < 300; k++)
            it->second = it->second * 0.5 + k % 3;
    std::printf("%ld %d %g %g\n", total, now[5], sum, table[4]);
}
