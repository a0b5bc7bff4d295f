#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <vector>

static unsigned spin(unsigned x) {
    for (int round = 0; round < 200; round++)
        x = (x ^ x >> 13) * 1274126177u + 1;
    return x;
}

static unsigned chain(unsigned x, int length) {
    while (length-- > 0)
        x = spin(x);
    return x;
}

static void fill(std::vector<unsigned> &values, unsigned x) {
    for (unsigned &value : values)
        value = x = spin(x);
}

int main(int argc, char **argv) {
    const int count = argc > 1 ? 200 * std::atoi(argv[1]) : 0;
    std::vector<unsigned> a(count), b(count), c, odd;
    fill(a, 1); // rewrite: tasks
    fill(b, 2);
    std::puts("filled");
    const unsigned low = chain(1, count); // rewrite: tasks proved
    std::printf("%u\n", chain(2, count));
    std::puts("chained");
    unsigned middle = chain(low, count); // refused: needs the result
    std::printf("%u\n", chain(middle, count));

    std::for_each(a.begin(), a.end(), [](unsigned &value) { value = spin(value); }); // rewrite: counted_loop proved
    std::puts("each");
    std::transform(a.begin(), a.end(), b.begin(), std::back_inserter(c), // rewrite: counted_loop
                   [low](unsigned x, unsigned y) { return spin(x + y + low); });
    std::puts("transformed");
    std::copy_if(c.data(), c.data() + count, std::back_inserter(odd), [](unsigned x) { return spin(x) >> 31; }); // rewrite: counted_loop
    std::printf("%zu %u\n", odd.size(), odd.empty() ? 0 : odd.back());
    std::printf("%ld\n", std::count_if(b.begin(), b.end(), [](unsigned x) { return spin(x) % 3 == 0; })); // rewrite: counted_loop proved
    std::puts("counted");
    long sum = std::accumulate(a.begin(), a.end(), 5L, [](long total, unsigned x) { // rewrite: counted_loop proved
        return total + spin(x) % 100;
    });
    std::puts("added");
    long hash = std::accumulate(a.begin(), a.end(), 5L, [](long total, unsigned x) { return (3 * total + spin(x)) % 1009; }); // refused: added up
    std::puts("hashed");
    unsigned last = 0;
    std::for_each(b.begin(), b.end(), [&](unsigned x) { last = spin(x + last); }); // refused: last
    std::puts("carried");
    std::transform(a.begin(), a.end(), b.begin(), [last](unsigned x) mutable { return spin(x + last++); }); // refused: its own state
    std::printf("%ld %ld %u %u\n", sum, hash, last, count ? b.back() : 0);
}
