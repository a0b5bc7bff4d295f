#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned spin(unsigned x, int rounds) {
    while (rounds-- > 0)
        x = (x ^ x >> 13) * 1274126177u + 1;
    return x;
}

static long fib(int n) { // rewrite: tasks proved
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static long leaves;

static void walk(unsigned seed, int depth) // rewrite: tasks proved
{
    if (depth == 0) {
        leaves += spin(seed, 200) % 7;
        return;
    }
    walk(2 * seed, depth - 1);
    walk(2 * seed + 1, depth - 1);
}

static void merge_sort(unsigned *keys, unsigned *spare, int low, int high) { // rewrite: tasks observed
    if (high - low > 1) {
        int middle = low + (high - low) / 2, i = low, j = middle;
        merge_sort(keys, spare, low, middle);
        /* The upper half. */
        merge_sort(keys, spare, middle, high);
        for (int k = low; k < high; k++)
            spare[k] = j == high || (i < middle && keys[i] <= keys[j]) ? keys[i++] : keys[j++];
        memcpy(keys + low, spare + low, (high - low) * sizeof *keys);
    }
}

static void quicksort(unsigned *keys, int low, int high, long *swaps) { // rewrite: tasks observed
    int i = low, j = high;
    unsigned pivot = keys[(low + high) / 2];
    while (i <= j) {
        while (keys[i] < pivot)
            i++;
        while (keys[j] > pivot)
            j--;
        if (i <= j) {
            unsigned held = keys[i];
            keys[i++] = keys[j];
            keys[j--] = held;
            ++*swaps;
        }
    }
    if (low < j)
        quicksort(keys, low, j, swaps);
    if (i < high) quicksort(keys, i, high, swaps);
}

struct node {
    struct node *child, *sibling;
    unsigned weight;
    long size;
};

static struct node *grow(int depth, unsigned weight) {
    struct node *node = calloc(1, sizeof *node);
    node->weight = weight;
    for (int k = 0; k < 3 && depth > 0; k++) {
        struct node *child = grow(depth - 1, 3 * weight + k);
        child->sibling = node->child;
        node->child = child;
    }
    return node;
}

static void weigh(struct node *node) { // rewrite: tasks observed
    node->size = spin(node->weight, 400) % 100;
    for (struct node *child = node->child; child; child = child->sibling) {
        weigh(child);
        node->size += child->size;
    }
}

static int negamax(unsigned position, int depth) { // rewrite: tasks proved
    if (depth == 0)
        return (int)(spin(position, 200) % 199) - 99;
    int best = -1000;
    for (int move = 0; move < 4; move++) {
        int score = -negamax(4 * position + move, depth - 1);
        if (score > best)
            best = score;
    }
    return best;
}

int main(int argc, char **argv) {
    int size = argc > 1 ? atoi(argv[1]) : 0, count = 1 + 1500 * size;
    unsigned *keys = calloc(3 * count, sizeof *keys), digest = 0;
    for (int i = 0; i < 2 * count; i++)
        keys[i] = spin(i, 2);
    printf("%ld\n", fib(20 + size));
    walk(1, 7 + size);
    printf("%ld\n", leaves);
    merge_sort(keys, keys + 2 * count, 0, count);
    long swaps = 0;
    printf("%u\n", keys[0]);
    quicksort(keys + count, 0, count - 1, &swaps);
    for (int i = 0; i < 2 * count; i++)
        digest = 31 * digest + keys[i];
    struct node *root = grow(3 + size, 1);
    weigh(root);
    printf("%u %ld %ld\n", digest, swaps, root->size);
    printf("%d\n", negamax(1, 3 + size));
}
