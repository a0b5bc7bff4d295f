#include <stdio.h>
#include <stdlib.h>

#define MOST 12

static int column[MOST], rising[2 * MOST], falling[2 * MOST];
static long solutions;
static int side;

static void place(int row) { // rewrite: tasks observed
    if (row == side) {
        solutions++;
        return;
    }
    for (int c = 0; c < side; c++) {
        if (column[c] || rising[row + c] || falling[row - c + side])
            continue;
        column[c] = rising[row + c] = falling[row - c + side] = 1;
        place(row + 1);
        column[c] = rising[row + c] = falling[row - c + side] = 0;
    }
}

static int is_safe(const char *queens, int row) {
    for (int r = 0; r < row; r++)
        if (queens[r] == queens[row] || abs(queens[r] - queens[row]) == row - r)
            return 0;
    return 1;
}

static void count_queens(int n, int row, char *queens, int *found) { // rewrite: tasks observed
    int c, below;
    *found = row == n;
    for (c = 0; c < n && row < n; c++) {
        queens[row] = (char)c;
        if (is_safe(queens, row)) {
            count_queens(n, row + 1, queens, &below);
            *found += below;
        }
    }
}

static long orders(int *used, int depth, int last) { // rewrite: tasks observed
    long found = depth == 7;
    for (int next = 0; next < 7; next++) {
        if (used[next] || abs(next - last) == 1)
            continue;
        used[next] = 1;
        found += orders(used, depth + 1, next);
        used[next] = 0;
    }
    return found;
}

static long squares(int cells[5][5], int at) { // rewrite: tasks observed
    if (at == 15)
        return 1;
    long found = 0;
    for (int value = 1; value <= 5; value++) {
        int fits = 1;
        for (int k = 0; k < 5; k++)
            fits = fits && cells[at / 5][k] != value && cells[k][at % 5] != value;
        if (!fits)
            continue;
        cells[at / 5][at % 5] = value;
        found += squares(cells, at + 1);
        cells[at / 5][at % 5] = 0;
    }
    return found;
}

typedef struct {
    unsigned char seen[8][8];
    long steps;
} Grid;

static void mark(Grid *grid, int x, int y, int value) { grid->seen[x][y] = (unsigned char)value; }

static long wander(Grid *grid, int x, int y, int left) { // rewrite: tasks observed
    if (x < 0 || y < 0 || x > 7 || y > 7 || grid->seen[x][y])
        return 0;
    grid->steps++;
    if (left == 0)
        return 1;
    mark(grid, x, y, 1);
    long ways = wander(grid, x + 1, y, left - 1);
    ways += wander(grid, x - 1, y, left - 1);
    ways += wander(grid, x, y + 1, left - 1) + wander(grid, x, y - 1, left - 1);
    mark(grid, x, y, 0);
    return ways;
}

int main(int argc, char **argv) {
    int size = argc > 1 ? atoi(argv[1]) : 0, found;
    side = 6 + size;
    place(0);
    printf("%ld\n", solutions);
    int n = 7 + size;
    char *queens = malloc(n);
    count_queens(n, 0, queens, &found);
    printf("%d\n", found);
    int used[MOST] = {0};
    printf("%ld\n", orders(used, 0, size));
    int cells[5][5] = {{1, 2, 3, 4, 5}};
    printf("%ld\n", squares(cells, 5));
    Grid grid = {{{0}}, 0};
    long ways = wander(&grid, 3, 3, 7 + size);
    printf("%ld %ld\n", ways, grid.steps);
}
