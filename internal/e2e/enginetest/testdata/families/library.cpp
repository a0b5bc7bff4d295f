// The standard library, classes, lambdas, templates and exceptions.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <deque>
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

constexpr int kCount = 120;
static std::vector<int> in(kCount), out(kCount);
namespace tally { long sum; }

static void show() {
    unsigned h = 0;
    for (int x : out)
        h = h * 31 + static_cast<unsigned>(x);
    std::printf("%u\n", h);
}

static void containers() {
    std::vector<std::vector<int>> rows(kCount);
    std::vector<std::string> words(kCount);
    std::vector<int> rare, scratch(4), once;
    std::deque<int> queue(kCount, 2);
    std::map<int, int> counts;
    std::unordered_map<std::string, int> index{{"1", 5}, {"2", 7}};
    std::set<int> distinct;
    std::string joined, letters(kCount, 'a');
    std::array<int, 4> window;
    for (int i = 0; i < kCount; i++) rows[i].push_back(in[i]); // expect: parallel
    for (int i = 0; i < kCount; i++) if (in[i] < 0) rows[i].push_back(0); // expect: parallel
    for (int i = 0; i < kCount; i++) words[i] = std::to_string(in[i]) + " apples and more pears"; // expect: parallel
    for (auto &word : words) word += '!'; // expect: parallel
    for (int i = 0; i < kCount; i++) out[i] = std::stoi(words[i]); // expect: parallel
    for (int i = 0; i < kCount; i++) letters[i] = static_cast<char>('a' + in[i] % 26); // expect: parallel
    for (auto it = queue.begin(); it != queue.end(); ++it) *it *= 2; // expect: parallel
    for (auto it = out.rbegin(); it < out.rend(); it += 2) *it += 1; // expect: parallel
    for (int i = 0; i < kCount; i++) out.at(i) += static_cast<int>(index.count(words[i].substr(0, 1))); // expect: parallel
    for (int i = 0; i < kCount; i++) { std::set<int> own{i, in[i], 3}; std::list<int> l(own.begin(), own.end()); out[i] += l.back(); } // expect: parallel
    for (int i = 0; i < kCount; i++) { auto p = std::make_unique<int>(in[i]); out[i] += *p; } // expect: parallel
    for (int i = 0; i < kCount; i++) { window.fill(in[i]); out[i] += std::accumulate(window.begin(), window.end(), 0); } // expect: parallel private(window)
    for (int i = 0; i < kCount; i++) { std::mt19937 own(i); out[i] += std::uniform_int_distribution<int>(0, 9)(own); } // expect: parallel
    for (int i = 0; i < kCount; i++) out[i] += static_cast<int>(std::abs(std::complex<double>(i, 1) * std::complex<double>(2, in[i]))); // expect: parallel
    for (int i = 0; i < kCount / 2; i++) std::swap(out[i], out[kCount - 1 - i]); // expect: parallel
    for (int i = 0; i < kCount; i++) joined += letters[i]; // expect: sequential joined
    for (int i = 0; i < kCount; i++) counts[in[i] % 5]++; // expect: sequential counts
    for (int i = 0; i < kCount; i++) distinct.insert(i); // expect: sequential distinct
    for (int i = 0; i < kCount; i++) if (in[i] < 0) rare.push_back(i); // expect: sequential rare
    for (int i = 0; i < kCount; i++) if (in[i] + i == 0) once.push_back(i); // expect: sequential once
    for (int i = 0; i < kCount; i++) { scratch[0] = in[i]; out[i] += scratch[0]; } // expect: sequential scratch
    for (int i = 0; i < kCount; i++) if (in[i] < 0) std::cout << i << '\n'; // expect: sequential cout
    for (auto &[key, count] : counts) count += key; // expect: sequential iterator
    std::mt19937 shared(1);
    for (int i = 0; i < kCount; i++) out[i] += static_cast<int>(shared() % 3); // expect: sequential shared
    std::printf("%s %s %d %d\n", words[9].c_str(), joined.c_str(), counts[2], queue[5]);
    show();
}

struct Meter {
    long total = 0, spelled = 0, hidden = 0;
    int peak = 0, scale = 2;
    int scaled(int x) const { return x * scale; }
    void add(int x) { hidden += x; }
    void run(double &mean) {
        for (int x : in) { total += scaled(x); peak = std::max(peak, x); } // expect: parallel reduction(+:total) reduction(max:peak)
        for (int x : in) mean += x * 0.5; // expect: parallel reduction(+:mean)
        for (int x : in) this->spelled += x; // expect: sequential spelled
        for (int x : in) { hidden += 1; add(x); } // expect: sequential hidden
    }
};

static void reductions() {
    Meter meter;
    double mean = 0, low = 1e9;
    long captured = 0, aliased = 0, &alias = aliased;
    int high = 0;
    meter.run(mean);
    for (int x : in) low = std::min(x * 0.5, low); // expect: parallel reduction(min:low)
    for (int x : in) high = std::max(std::max(high, x), 3); // expect: parallel reduction(max:high)
    for (int x : in) high = std::max({high, x + 1, 2 * x}); // expect: parallel reduction(max:high)
    for (int x : in) tally::sum += x; // expect: parallel reduction(+:tally::sum)
    for (int x : in) { aliased += x; alias += 1; } // expect: sequential aliased|alias
    for (int x : in) meter.total += x; // expect: sequential meter
    [&] {
        for (int x : in) captured += x; // expect: parallel reduction(+:captured)
    }();
    std::printf("%ld %ld %ld %d %g %g %d %ld %ld %ld\n", meter.total, meter.spelled, meter.hidden, meter.peak, mean, low, high, tally::sum, aliased, captured);
}

struct Rule { virtual ~Rule() = default; virtual int apply(int x) const = 0; virtual int undo(int x) const = 0; };
struct Double : Rule { int apply(int x) const override { return 2 * x; } int undo(int x) const override { return x / 2; } };
struct Logged : Rule { int apply(int x) const override { return x; } int undo(int x) const override { std::puts("undo"); return x; } };
struct Problem : std::runtime_error { using std::runtime_error::runtime_error; };

static int half(int x) { if (x % 2) throw Problem("odd"); return x / 2; }
static int positive(int x) { if (x < 0) throw std::invalid_argument("negative"); return x; }
static int lookup(int i) { static const std::vector<int> table(9, 4); return table[i % 9]; }

template <int Lag> void shift() {
    for (int i = Lag; i < kCount; i++) out[i] += out[i - Lag] % 3; // expect: sequential out
}
template <class T> T sumOf(const std::vector<T> &values) {
    T sum = 0;
    for (const T &value : values) sum += value; // expect: parallel reduction(+:sum)
    return sum;
}

static void calls(bool never) {
    std::unique_ptr<Rule> rule = never ? std::unique_ptr<Rule>(new Logged) : std::unique_ptr<Rule>(new Double);
    const std::function<int(int)> triple = [](int x) { return 3 * x; };
    int offset = 3, last = 0, hits = 0;
    auto add = [&](int x) { return x + offset; };
    auto readLast = [&] { return last; };
    for (int i = 0; i < kCount; i++) out[i] += rule->apply(i) + triple(i) + add(i); // expect: parallel
    for (int i = 0; i < kCount; i++) out[i] += rule->undo(i); // expect: sequential puts
    for (int i = 0; i < kCount; i++) { last = in[i]; out[i] += readLast(); } // expect: sequential last
    for (int i = 0; i < kCount; i++) std::for_each(in.begin(), in.begin() + 3, [&](int x) { if (x < 0) hits = i; }); // expect: sequential hits
    lookup(0);
    for (int i = 0; i < kCount; i++) out[i] += lookup(i); // expect: parallel
    for (int i = 0; i < kCount; i++) try { out[i] += half(in[i]); } catch (const std::exception &e) { out[i] -= e.what()[0]; } // expect: parallel
    for (int i = 0; i < kCount; i++) try { if (in[i] % 2) throw 1; out[i]++; } catch (...) { out[i]--; } // expect: parallel
    for (int i = 0; i < kCount; i++) out[i] += positive(in[i]); // expect: sequential throw
    for (int i = 0; i < kCount; i++) try { out[i] += positive(in[i]); } catch (const Problem &) { out[i]--; } // expect: sequential throw
    for (int i = 0; i < kCount; i++) { if (in[i] < 0) throw Problem("negative"); out[i]++; } // expect: sequential throw
    try {
        for (int i = 0; i < 2 * kCount; i++) out.at(i)++; // expect: sequential at
    } catch (const std::out_of_range &) {
        hits++;
    }
    shift<0>();
    if (never)
        shift<1>();
    std::printf("%d %g %d\n", sumOf(in), sumOf(std::vector<double>(9, 0.5)), hits);
    show();
}

int main(int argc, char **) {
    for (int i = 0; i < kCount; i++)
        in[i] = i * 37 % 101;
    containers();
    reductions();
    calls(argc > 9);
}
