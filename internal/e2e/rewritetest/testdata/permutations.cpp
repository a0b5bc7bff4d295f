#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

static unsigned cost(const std::vector<int> &order) {
    unsigned sum = 0;
    for (int round = 0; round < 100; round++)
        for (int city : order)
            sum = (sum ^ sum >> 13) * 1274126177u + city;
    return sum;
}

struct Candidate {
    std::vector<int> order;
    unsigned cost = ~0u;
};

int main(int argc, char **argv) {
    const int size = argc > 1 ? std::atoi(argv[1]) : 0;
    std::vector<int> order(5 + size), cheapest;
    std::iota(order.begin(), order.end(), 0);
    unsigned lowest = ~0u;
    do { // rewrite: batched_results counted_loop
        const unsigned value = cost(order);
        std::string label = "tour number " + std::to_string(value);
        if (value < lowest) {
            lowest = value;
            cheapest = order;
            std::cout << label << '\n';
        }
    } while (std::next_permutation(order.begin(), order.end()));
    std::cout << cheapest[0] << ' ' << order[1] << '\n';

    Candidate best;
    for (int i = 0; i < 300 * size; i++) { // rewrite: batched_results
        Candidate next;
        next.order.assign(6, i);
        next.cost = cost(next.order);
        if (next.cost < best.cost)
            best = std::move(next);
    }
    std::cout << best.cost << ' ' << best.order.size() << '\n';
}
