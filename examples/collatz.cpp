// The start below a limit that takes the most Collatz steps to reach 1.
// Usage: collatz [LIMIT]
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

static int count_steps(std::uint64_t n)
{
    int steps = 0;
    while (n > 1) {
        n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        steps++;
    }
    return steps;
}

int main(int argc, char **argv)
{
    const long limit = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 10000;
    if (limit < 2) {
        std::fputs("the limit must be at least 2\n", stderr);
        return 1;
    }
    std::vector<int> steps(limit);
    for (long start = 1; start < limit; start++)
        steps[start] = count_steps(start);

    long best = 1;
    for (long start = 1; start < limit; start++)
        if (steps[start] > steps[best])
            best = start;
    std::printf("%ld takes %d steps\n", best, steps[best]);
    return 0;
}
