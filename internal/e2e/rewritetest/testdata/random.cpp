#include <cstdio>
#include <cstdlib>
#include <random>

static int walk(int steps) {
    int position = 0;
    while (steps-- > 0)
        position += rand() % 3 - 1;
    return position;
}

static double uniform() {
    static std::mt19937 shared;
    static std::uniform_real_distribution<double> range(0, 1);
    return range(shared);
}

struct Shifter {
    unsigned long long a, b;
    unsigned next() {
        unsigned long long x = a ^ a << 23;
        a = b;
        b = x ^ b ^ x >> 17 ^ b >> 26;
        return (a + b) >> 20;
    }
};

class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}
    int roll() { return 1 + engine_() % 6; }

private:
    std::minstd_rand engine_;
};

int main(int argc, char **argv) {
    const int count = argc > 1 ? 30 * std::atoi(argv[1]) : 0;
    long squares = 0, hits = 0, inside = 0;
    for (int i = 0; i < count; i++) { // rewrite: random_streams
        int end = walk(2000);
        squares += end * end;
    }
    std::mt19937 generator(5);
    for (int i = 0; i < count; i++) // rewrite: random_streams
        while (generator() % 500 != 0)
            hits++;
    for (int i = 0; i < count; i++) // rewrite: random_streams
        for (int k = 0; k < 300; k++)
            inside += uniform() < 0.3;
    Shifter shifter{12345, 678};
    for (int i = 0; i < count; i++) // rewrite: random_streams
        while (shifter.next() % 500 != 0)
            hits++;
    Dice dice(7);
    for (int i = 0; i < count; i++) // rewrite: random_streams
        for (int k = 0; k < 500; k++)
            inside += dice.roll() == 6;
    std::printf("%u %d\n", shifter.next(), dice.roll());
    std::printf("%ld %ld %ld\n", squares, hits, inside);
}
