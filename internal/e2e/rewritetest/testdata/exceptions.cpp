#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

static unsigned spin(unsigned x) {
    for (int round = 0; round < 600; round++)
        x = (x ^ x >> 13) * 1274126177u + 1;
    return x;
}

static unsigned checked(int x) {
    if (x % 150 == 149)
        throw std::domain_error("bad " + std::to_string(x));
    return spin(x);
}

static void reportEach(int count) {
    int failures = 0;
    for (int i = 0; i < count; i++) { // rewrite: batched_results kept_exception
        try {
            const unsigned value = checked(7 * i);
            std::cout << i << ' ' << value << '\n';
        } catch (const std::exception &error) {
            std::cerr << i << ": " << error.what() << '\n';
            failures++;
        }
    }
    std::cout << failures << " failed\n";
}

static void printAll(const std::vector<int> &values) {
    for (int value : values) { // rewrite: batched_results kept_exception
        const unsigned result = checked(value);
        std::cout << result << '\n';
    }
}

static void fillUntilBad(std::vector<unsigned> &results) {
    for (std::size_t i = 0; i < results.size(); i++) // refused: throw
        results[i] = checked(static_cast<int>(i));
}

static unsigned long addUp(int count) {
    unsigned long sum = 0;
    for (int i = 0; i < count; i++) { // rewrite: kept_exception
        if (i == 290)
            throw std::length_error("too long");
        sum += checked(i / 2 + 10);
    }
    return sum;
}

int main(int argc, char **argv) try {
    const int count = argc > 1 ? 100 * std::atoi(argv[1]) : 0;
    reportEach(count);
    std::vector<int> values(count);
    std::vector<unsigned> results(count);
    for (int i = 0; i < count; i++)
        values[i] = i;
    try {
        printAll(values);
    } catch (const std::domain_error &error) {
        std::cout << "stopped: " << error.what() << '\n';
    }
    try {
        fillUntilBad(results);
    } catch (const std::domain_error &) {
        std::cout << results.back() << '\n';
    }
    std::cout << addUp(count) << '\n';
} catch (const std::exception &error) {
    std::cout << "failed: " << error.what() << '\n';
    return 1;
}
