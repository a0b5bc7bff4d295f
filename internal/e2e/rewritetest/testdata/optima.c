#include <stdio.h>
#include <stdlib.h>

static int items, weight[24], value[24];

static int pack(int item, int room) { // rewrite: tasks proved
    if (item == items || room == 0)
        return 0;
    int without = pack(item + 1, room);
    if (weight[item] > room)
        return without;
    int with = value[item] + pack(item + 1, room - weight[item]);
    return without > with ? without : with;
}

static int towns, shortest = 1 << 30, used[12];

static void tour(int at, int depth, int length) { // rewrite: tasks observed
    if (depth == towns) {
        if (length < shortest)
            shortest = length;
        return;
    }
    for (int next = 0; next < towns; next++)
        if (!used[next]) {
            used[next] = 1;
            tour(next, depth + 1, length + (at * 7 + next * 13) % 17);
            used[next] = 0;
        }
}

static void swap(int *a, int *b) {
    int held = *a;
    *a = *b;
    *b = held;
}

static void permute(int *order, int count, int at, int *most) { // rewrite: tasks observed
    if (at == count) {
        int score = 0;
        for (int i = 1; i < count; i++)
            score += order[i] * order[i - 1] % 11;
        if (*most < score)
            *most = score;
        return;
    }
    for (int i = at; i < count; i++) {
        swap(&order[at], &order[i]);
        permute(order, count, at + 1, most);
        swap(&order[at], &order[i]);
    }
}

int main(int argc, char **argv) {
    int size = argc > 1 ? atoi(argv[1]) : 0, order[10], most = -1;
    for (int k = 0; k < 24; k++)
        weight[k] = 3 + k % 5, value[k] = k * 7 % 11, order[k % 10] = k % 10;
    items = 14 + size;
    printf("%d\n", pack(0, 50));
    towns = 6 + size;
    tour(0, 0, 0);
    printf("%d\n", shortest);
    permute(order, 6 + size, 0, &most);
    printf("%d %d\n", most, order[1]);
}
