#include <stdio.h>
#include <stdlib.h>

static unsigned spin(unsigned x) {
    for (int round = 0; round < 300; round++)
        x = (x ^ x >> 13) * 1274126177u + 1;
    return x;
}

static long memo[200];

static long remembered(int n) { // refused: memo
    if (n < 2 || memo[n])
        return n < 2 ? n : memo[n];
    return memo[n] = (remembered(n - 1) + remembered(n - 2) + spin(n)) % 1000 + 1;
}

static unsigned bound = 4000;

static void prune(unsigned cost, int depth) { // refused: `bound`
    cost += spin(cost + depth) % 100;
    if (cost >= bound + 400)
        return;
    if (depth == 0) {
        if (cost < bound)
            bound = cost;
        return;
    }
    prune(cost + 1, depth - 1);
    prune(cost + 2, depth - 1);
}

static int next_id;
static unsigned ids[256];

static void number(int node) { // refused: `next_id`
    if (node >= 256)
        return;
    ids[node] = spin(next_id++);
    number(2 * node);
    number(2 * node + 1);
}

static void print(int node) { // refused: order of the calls
    if (node >= 128)
        return;
    print(2 * node);
    printf("%u\n", spin(node) % 10);
    print(2 * node + 1);
}

static void blur(unsigned *cells, int count) { // refused: cells
    if (count < 3) {
        cells[0] = spin(cells[count - 1]);
        return;
    }
    blur(cells, count / 2 + 1);
    blur(cells + count / 2, count - count / 2);
}

static int finds(unsigned key, int depth) { // refused: first result
    if (depth == 0)
        return spin(key) % 5000 == 0;
    for (int k = 0; k < 2; k++)
        if (finds(2 * key + k, depth - 1))
            return 1;
    return 0;
}

static unsigned digest(unsigned key, int depth) { // refused: `hash`
    unsigned hash = spin(key);
    for (int k = 0; k < 2 && depth > 0; k++)
        hash = 31 * hash + digest(2 * key + k, depth - 1);
    return hash;
}

static unsigned chain(int n) { // refused: one further call
    return n == 0 ? 0 : spin(n) + chain(n - 1);
}

static int worn[4];

static long wear(int depth) { // refused: `worn`
    if (depth == 0)
        return spin(worn[0] + worn[3]) % 10;
    long total = 0;
    for (int k = 0; k < 4; k++) {
        worn[k] += 3;
        total += wear(depth - 1);
        worn[k] -= 2;
    }
    return total;
}

int main(void) {
    printf("%ld\n", remembered(199));
    prune(0, 7);
    number(1);
    print(1);
    blur(ids, 200);
    printf("%u %u\n", bound, ids[77]);
    printf("%d\n", finds(1, 8));
    printf("%u\n", digest(1, 7) + ids[0]);
    print(2);
    printf("%u\n", chain(200));
    printf("%ld\n", wear(4));
}
