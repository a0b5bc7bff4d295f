#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

static unsigned stretch(unsigned key) {
    for (int round = 0; round < 600; round++)
        key = (key ^ key >> 13) * 1274126177u + 1;
    return key;
}

static int tried;

static bool passes(unsigned key) {
    tried++;
    return stretch(key) % 8 == 1;
}

static void gather(std::size_t wanted) {
    std::vector<unsigned> keys;
    for (unsigned key = 0; keys.size() < wanted; key++) // rewrite: batched_results
        if (stretch(key) % 8 == 1)
            keys.push_back(key);
    for (unsigned key = 0; keys.size() < 2 * wanted; key++) // refused: keys
        if (passes(key))
            keys.push_back(key);
    for (unsigned key = 0; keys.size() < 3 * wanted; key++) // refused: keys
        if (stretch(key + keys.size()) % 8 == 1)
            keys.push_back(key);
    std::cout << (keys.empty() ? 0 : keys.back()) << ' ' << tried << '\n';
}

static void skip_and_stop(int limit) {
    int at, skipped = 0;
    for (at = 0; at < limit; at++) { // refused: `break`
        if (at % 7 == 0) {
            skipped++;
            continue;
        }
        if (stretch(at) % 2048 == 5)
            break;
    }
    std::cout << at << ' ' << skipped << '\n';

    unsigned state = 1;
    at = 0;
    while (at++ < limit) { // rewrite: batched_input batched_results
        state = state * 69069u + at;
        if (stretch(state + at) % 2048 == 5)
            break;
    }
    std::cout << at << ' ' << state << '\n';
}

static void repeat(int times) {
    int at = 0, odd = 0;
    do { // rewrite: batched_results counted_loop
        const unsigned value = stretch(at);
        if (value % 3 == 0)
            continue;
        std::cout << value % 10;
    } while (++at < times);
    do { // refused: odd
        const unsigned value = stretch(odd + times);
        odd += value % 2 + 1;
    } while (odd < times);
    std::cout << ' ' << at << ' ' << odd << '\n';
}

static bool write_rows(int rows, int failing) {
    unsigned *row = new unsigned[20];
    for (int y = 0; y < rows; y++) { // rewrite: kept_failure ordered private_copy
        const std::string name = "the row with the number " + std::to_string(y);
        for (int x = 0; x < 20; x++)
            row[x] = stretch(x + y * 20);
        if (y == failing + int(row[0] % 2)) {
            std::cerr << "cannot write " << name << '\n';
            delete[] row;
            return false;
        }
        std::cout << row[y % 20] % 10 << std::flush;
    }
    delete[] row;
    return true;
}

static int failing_row(int rows, int failing) {
    unsigned *row = new unsigned[20];
    for (int y = 0; y < rows; y++) { // refused: `return`
        for (int x = 0; x < 20; x++)
            row[x] = stretch(x + y * 20);
        if (y == failing) {
            std::cerr << "cannot write\n";
            return y;
        }
        std::cout << row[y % 20] % 10 << std::flush;
    }
    delete[] row;
    return -1;
}

int main(int argc, char **argv) {
    const int size = argc > 1 ? std::atoi(argv[1]) : 0;
    gather(200 * size);
    skip_and_stop(2500 * size);
    repeat(1024 * size);
    std::cout << write_rows(40 * size, 70) << failing_row(40 * size, 70) << '\n';
}
