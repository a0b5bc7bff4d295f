// What hides a dependency in C++, and the floating-point environment.
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <functional>
#include <iterator>
#include <set>
#include <vector>

constexpr int N = 400;
static int v[N], out[N], last, live;

struct Base {
    virtual ~Base() {}
};
struct Counted : Base {
    ~Counted() override { live--; }
};

static int since_first(int x) {
    static const int first = x;
    return x - first;
}

int main(int argc, char **) {
    std::vector<Base *> objects;
    for (int i = 0; i < N; i++) {
        v[i] = i * 37 % 101;
        objects.push_back(argc > 5 ? new Counted : new Base);
    }
    int most = 50;
    int &alias = last;
    std::vector<std::vector<int>> grid(N, std::vector<int>(2));
    for (int i = 0; i < N; i++) most = std::min({most, v[i], 60}, std::greater<int>()); // expect: sequential most
    for (int i = 0; i < N; i++) { last = v[i]; out[i] = alias; } // expect: sequential alias
    for (int i = 1; i < N; i++) grid[i][0] = v[i] < 0 ? grid[i - 1][0] : v[i]; // expect: sequential grid
    for (int i = 1; i < N; i++) grid[i][0] += v[i] < 0 ? grid[i][1] : v[i]; // expect: parallel
    for (int i = 0; i < N; i++) delete objects[i]; // expect: sequential live
    std::set<int> banned{-1, -2};
    std::vector<int> bad;
    auto negative = [](int x) { return x < 0; };
    for (int i = 0; i < N; i++) out[i] += static_cast<int>(banned.erase(v[i])); // expect: sequential banned
    for (int i = 0; i < N; i++) out[i] += static_cast<int>(banned.count(v[i])); // expect: parallel
    for (int i = 0; i < N; i++) std::copy_if(v + i, v + i + 1, std::back_inserter(bad), negative); // expect: sequential bad
    for (int i = 0; i < N; i++) if (v[i] < 0) out[i] = since_first(i); // expect: sequential first
    std::fesetround(FE_UPWARD);
    for (int i = 0; i < N; i++) out[i] += static_cast<int>(std::lrint(v[i] * 0.25)); // expect: sequential fesetround
    std::printf("%d %d %d %d\n", most, out[N - 1], grid[9][0], live);
}
