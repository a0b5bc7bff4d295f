#include <complex>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <string>
#include <vector>

static unsigned spin(unsigned x, int rounds) {
    while (rounds-- > 0) x = (x ^ x >> 13) * 1274126177u + 1;
    return x;
}

class Smoother {
public:
    long run(int count) {
        long total = 0;
        for (int i = 0; i < count; ++i) // rewrite: private_copy
            total += middleOf(i);
        return total;
    }

private:
    unsigned middleOf(int seed) {
        window.clear();
        for (int k = 0; k < 9; ++k) window.push_back(spin(seed + k, 300) % 100);
        return window[4] + window.size();
    }
    std::vector<unsigned> window;
};

int main(int argc, char **argv) {
    const int count = argc > 1 ? 20 * std::atoi(argv[1]) : 0;
    std::map<std::string, unsigned> byName;
    std::string line;
    while (std::getline(std::cin, line)) { // rewrite: batched_input ordered
        const unsigned hash = spin(line.size() + line[0], 4000);
        byName[line.substr(0, 2)] += hash % 100;
    }
    for (auto &[name, value] : byName) // rewrite: counted_loop
        value = spin(value + name.size(), 2000);

    std::vector<std::pair<int, int>> pairs;
    for (int i = 0; i < count; ++i) // rewrite: collect ordered
        for (int j = 0; j < count; ++j)
            if (spin(i * count + j, 300) % 7 == 0) pairs.emplace_back(i, j);

    unsigned least = ~0u;
    int leastI = -1, leastJ = -1;
    for (int i = 0; i < count; ++i) { // rewrite: ordered user_reduction
        for (int j = 0; j < count; ++j) {
            const unsigned distance = spin(i * count + j, 300) % 50;
            if (distance < least) {
                least = distance;
                leastI = i;
                leastJ = j;
            }
        }
    }

    std::cout << std::hex;
    for (int y = 0; y < count; ++y) { // rewrite: buffered_output ordered
        std::cerr << "row " << y << '\n';
        for (int x = 0; x < 8; ++x) std::cout << std::setw(3) << spin(x * y, 600) % 256;
        std::cout << '\n';
    }

    std::complex<double> sum = 1;
    for (int i = 0; i < 50 * count; ++i) // rewrite: user_reduction
        sum += std::complex<double>(spin(i, 20) % 8, i % 3);

    std::vector<unsigned> scratch(32), results(count);
    std::list<std::string> labels;
    for (int i = 0; i < count; ++i) { // rewrite: ordered private_copy
        for (unsigned k = 0; k < scratch.size(); ++k) scratch[k] = spin(i + k, 200);
        results[i] = scratch[scratch[0] % 32];
        labels.push_back(std::to_string(results[i]));
    }

    for (const auto &entry : byName) std::cout << entry.first << entry.second << ' ';
    for (const auto &pair : pairs) std::cout << pair.first << pair.second << ' ';
    for (const auto &label : labels) std::cout << label << ' ';
    std::cout << least << leastI << leastJ << sum << Smoother().run(count) << '\n';
}
