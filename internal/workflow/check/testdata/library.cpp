// What the C++ library makes safe, and what it does not.
#include <algorithm>
#include <atomic>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

struct Tally {
    long hits = 0;
    void count(int n) {
#pragma omp parallel for // fault race hits
        for (int i = 0; i < n; i++) hits += i;
    }
};

struct Best { int value = -1, at = -1; };
#pragma omp declare reduction(best : Best : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out) initializer(omp_priv = Best())

static const std::vector<int> &squares() {
    static const std::vector<int> table{0, 1, 4, 9};
    return table;
}

// As its buffer grows, the shared library calls methods of std::string that this unit defines too.
static std::string chart(int id) {
    std::ostringstream text;
    for (int i = 0; i < 30; i++) text << "<p y='" << 0.01 * i * id << "'/>";
    return text.str();
}

int main() {
    const int n = 40;
    std::vector<int> values(n, 1), all, weights(n, 2);
    std::map<int, int> seen;
    std::ostringstream log;
    std::mutex guard;
    std::atomic<int> done{0};
    auto shared = std::make_shared<int>(3);
    Best best;
    int top = 0;
#pragma omp parallel for reduction(best : best) // clean
    for (int i = 0; i < n; i++) {
        auto copy = shared;
        std::ostringstream line;
        line << i << ' ' << 0.5 * squares()[i % 4] << std::endl;
        std::cout << line.str() + std::to_string(*copy) << std::endl;
        if (i > best.value) best = {i, i};
        done++;
        std::lock_guard<std::mutex> held(guard);
        seen[i % 7]++;
    }
#pragma omp parallel // clean
    {
        std::vector<int> own;
        std::string word;
#pragma omp for nowait
        for (int i = 0; i < n; i++) {
            static thread_local std::vector<int> buffer;
            buffer.assign(i + 1, i);
            std::istringstream text("a-word-that-is-too-long-for-a-small-string b");
            std::getline(text, word, ' ');
            own.push_back(buffer.back() + word[20]);
        }
#pragma omp critical
        all.insert(all.end(), own.begin(), own.end());
    }
#pragma omp parallel for schedule(dynamic) // clean
    for (int i = 0; i < n; i++) {
        const std::string name = "chart" + std::to_string(i);
        weights[i] = 2 + (chart(i) == name);
    }
#pragma omp parallel for // fault race all
    for (int i = 0; i < n; i++) all.push_back(i);
#pragma omp parallel for // fault race seen
    for (int i = 0; i < n; i++) seen[i]++;
#pragma omp parallel for // fault race log
    for (int i = 0; i < n; i++) log << i;
#pragma omp parallel for // fault race top => parallel for reduction(max:top)
    for (int i = 0; i < n; i++) top = std::max(top, values[i]);
#pragma omp parallel for private(weights) // fault unset_copy weights => parallel for firstprivate(weights)
    for (int i = 0; i < n; i++) values[i] = weights.empty() ? 0 : weights[i];
    Tally().count(top + 9);
}
