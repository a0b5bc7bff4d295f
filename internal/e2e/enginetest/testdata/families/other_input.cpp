// Library calls that are harmless on this input, and not on another.
#include <algorithm>
#include <bitset>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

constexpr int N = 400;
static int v[N], out[N + 8], table[N][4], level;

static void keys() {
    std::map<int, int> price;
    std::unordered_map<int, int> stock;
    std::vector<std::map<int, int>> own(N);
    for (int i = 0; i < N; i++) price[i] = stock[i] = i % 7;
    for (int i = 0; i < N; i++) out[i] += price[v[i]]; // expect: sequential price
    for (int i = 0; i < N; i++) stock[i] += v[i]; // expect: sequential stock
    for (int i = 0; i < N; i++) out[i] += price.at(v[i]); // expect: parallel
    for (int i = 0; i < N; i++) own[i][v[i]]++; // expect: parallel
    for (int i = 0; i < N; i++) { std::map<int, int> seen; seen[v[i]] = 2; out[i] += seen[v[i]]; } // expect: parallel
}

static unsigned words[N / 32 + 1];
static void mark(unsigned *bits, int at) { bits[at >> 5] |= 1u << (at & 31); }

static void bits() {
    std::vector<bool> flags(N);
    std::bitset<N> set;
    std::vector<std::vector<bool>> rows(N, std::vector<bool>(9));
    for (int i = 0; i < N; i++) if (v[i] == 0) flags[i] = true; // expect: sequential flags
    for (int i = 0; i < N; i++) if (v[i] == 0) set.set(i); // expect: sequential set
    for (int i = 0; i < N; i++) if (v[i] == 0) set[i] = false; // expect: sequential set
    for (int i = 0; i < N; i++) if (v[i] == 0) words[i / 32] |= 1u << i % 32; // expect: parallel reduction(|:words)
    for (int i = 0; i < N; i++) if (v[i] == 0) mark(words, i); // expect: sequential words
    for (int i = 0; i < N; i++) if (v[i] == 0) table[i / 4][i % 4] = 1; // expect: parallel
    for (int i = 0; i < N; i += 2) if (v[i] > 9) out[i / 2] += 1; // expect: parallel
    for (int i = 0; i < N; i++) if (i % 2 == 0) out[i / 2] += 1; // expect: parallel
    for (int i = 0; i < N; i++) out[i] += flags[i] + set[i]; // expect: parallel
    for (int i = 0; i < N; i++) rows[i][v[i] % 9] = true; // expect: parallel
    for (int i = 0; i < N; i++) { std::bitset<8> own; own.set(v[i] % 8); out[i] += static_cast<int>(own.count()); } // expect: parallel
}

static void parseAll(const std::vector<std::string> &texts) {
    for (int i = 0; i < N; i++) out[i] += std::stoi(texts[i]); // expect: sequential stoi
}

static void failures() {
    const std::vector<std::string> texts(N, "12");
    const std::vector<int> known(101, 3);
    try {
        for (int i = 0; i < N; i++) out[i] += known.at(v[i]); // expect: sequential at
    } catch (const std::out_of_range &) {
        out[0] = -1;
    }
    try {
        parseAll(texts);
    } catch (const std::exception &) {
        std::puts("skipping the list");
    }
    try {
        for (int i = 0; i < N; i++) out[i] += known.at(v[i]); // expect: parallel
    } catch (const std::exception &e) {
        std::puts(e.what());
        std::exit(1);
    }
    try {
        for (int i = 0; i < N; i++) try { out[i] += known.at(v[i]); } catch (const std::out_of_range &) { out[i] = 0; } // expect: parallel
        for (int i = 0; i < N; i++) out[i] += known[v[i]]; // expect: parallel
    } catch (...) {
        out[0] = -1;
    }
}

static void algorithms() {
    const std::vector<int> none;
    int found = 0, copy[N] = {};
    for (int i = 0; i < N; i++) if (v[i] < 0) std::fill(out + i, out + i + 3, 0); // expect: sequential out
    for (int i = 0; i < N; i++) if (v[i] < 0) std::copy_n(v, 3, &out[i]); // expect: sequential out
    for (int i = 0; i < N; i++) out[i] = v[i] < 0 ? std::accumulate(out + i, out + i + 3, 0) : out[i] + 1; // expect: sequential out
    for (int i = 0; i < N; i++) if (v[i] < 0) std::fill(table[i], table[i] + 4, 0); // expect: parallel
    for (int i = 0; i < N; i++) if (v[i] < 0) std::swap(out[i], copy[i]); // expect: parallel
    for (int i = 0; i < N; i++) std::for_each(none.begin(), none.end(), [&](int x) { found = x + i; }); // expect: sequential found
    for (int i = 1; i < N; i++) out[i] += static_cast<int>(std::count_if(none.begin(), none.end(), [&](int x) { return x < out[i - 1]; })); // expect: sequential out
    for (int i = 0; i < N; i++) if (v[i] < 0) std::for_each(v, v + 2, [&](int x) { found = x + i; }); // expect: sequential found
    for (int i = 0; i < N; i++) { int sum = 0; std::for_each(none.begin(), none.end(), [&](int x) { sum += x; }); out[i] += sum; } // expect: parallel
    std::printf("%d %d\n", found, copy[3]);
}

static void idle() {
    std::vector<int> roomy(N), pair{1, 2}, none(v[0]);
    std::vector<std::vector<int>> rows(N);
    for (int i = 0; i < N; i++) roomy.resize(std::max<size_t>(roomy.size(), v[i])); // expect: sequential roomy
    for (int i = 0; i < N; i++) { roomy.reserve(v[i]); out[i] += roomy[i]; } // expect: sequential roomy
    for (int i = 0; i < N; i++) { std::replace(pair.begin(), pair.end(), -v[i] - 1, i); out[i] += pair[0]; } // expect: sequential pair
    for (int i = 0; i < N; i++) { std::sort(none.begin(), none.end()); out[i]++; } // expect: sequential none
    for (int i = 0; i < N; i++) std::fill_n(out, v[i] < 0, i); // expect: sequential out
    for (int i = 0; i < N; i++) { std::sort(rows[i].begin(), rows[i].end()); rows[i].reserve(0); } // expect: parallel
    for (int i = 0; i < N; i++) { std::vector<int> own(pair); own.insert(own.end(), pair.begin(), pair.end()); out[i] += own[3]; } // expect: parallel
    for (int i = 0; i < N; i++) out[i] += *std::lower_bound(pair.begin(), pair.end(), v[i] % 3) + *std::max_element(pair.begin(), pair.end()); // expect: parallel
    for (int i = 0; i < N; i++) std::copy(pair.begin(), pair.end(), table[i]); // expect: parallel
    for (int i = 0; i < N; i++) rows[i] = pair; // expect: parallel
}

static int raised(int x, int by = level) { return x + by; }
struct Stamp { int at = level; };

static void defaults() {
    for (int i = 0; i < N; i++) { level = v[i]; out[i] += raised(i); } // expect: sequential level
    for (int i = 0; i < N; i++) { level = v[i]; out[i] += raised(level); } // expect: sequential level
    for (int i = 0; i < N; i++) { level = v[i]; Stamp s{}; out[i] += s.at; } // expect: sequential level
    for (int i = 0; i < N; i++) { level = v[i]; out[i] += raised(i, level); } // expect: parallel private(level)
}

#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define BIN(i) bins[v[i] % 4]
static int total, peak, bins[4];

static void spellings() {
    for (int i = 0; i < N; i++) total = total + 2 * v[i]; // expect: parallel reduction(+:total)
    for (int i = 0; i < N; i++) if (v[i] > peak) peak = v[i]; // expect: parallel reduction(max:peak)
    for (int i = 0; i < N; i++) peak = std::max(peak, v[i] + 1); // expect: parallel reduction(max:peak)
    for (int i = 0; i < N; i++) peak = std::max({peak, v[i] + 2, 3}); // expect: parallel reduction(max:peak)
    for (int i = 0; i < N; i++) peak = LARGER(peak, v[i] + 3); // expect: parallel reduction(max:peak)
    for (int i = 0; i < N; i++) { bins[0]++; BIN(i) += 2; } // expect: parallel reduction(+:bins)
    std::printf("%d %d %d\n", total, peak, bins[0]);
}

int main() try {
    for (int i = 0; i < N; i++)
        v[i] = i * 37 % 101;
    keys();
    bits();
    failures();
    algorithms();
    idle();
    defaults();
    spellings();
    std::printf("%d %u %d\n", std::accumulate(out, out + N, 0), words[3], table[25][1]);
} catch (const std::exception &e) {
    std::puts(e.what());
    return 1;
}
