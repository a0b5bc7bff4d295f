// Atomics and mutexes make an update safe, but only some updates give the same result in any order.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>
#define N 200
struct Statistics {
    std::mutex lock;
    long sum = 0, last = 0;
    int least = 1000, most = 0;
    void add(int x) {
        std::lock_guard<std::mutex> hold(lock);
        sum += x;
        if (x < least) least = x;
        most = std::max(most, x);
    }
    void mix(int x) { std::lock_guard<std::mutex> hold(lock); last = last * 3 % 1001 + x; }
    long total() { std::lock_guard<std::mutex> hold(lock); return sum; }
};
static long out[N];
int main(int argc, char **) {
    std::atomic<int> next{0}, bits{0};
    std::atomic<bool> found{false};
    for (int i = 0; i < N; i++) { // expect: parallel
        next.fetch_add(i, std::memory_order_relaxed);
        if (argc > 5) next -= 2;
        bits |= 1 << i % 5;
        if (i % 7 == 3) found = true;
    }
    for (int i = 0; i < N; i++) out[i] = next++; // expect: sequential next
    for (int i = 0; i < N; i++) { ++next; out[i] += next.load(); } // expect: sequential next
    for (int i = 0; i < N; i++) { ++next; if (argc > 5) out[i] = next; } // expect: sequential next
    for (int i = 0; i < N; i++) { next += i; next ^= 5; } // expect: sequential next
    for (int i = 0; i < N; i++) next = i; // expect: sequential next

    Statistics statistics;
    for (int i = 0; i < N; i++) statistics.add(i * 37 % 101); // expect: parallel
    for (int i = 0; i < N; i++) statistics.mix(i); // expect: sequential statistics|last
    for (int i = 0; i < N; i++) { statistics.add(i); out[i] += statistics.total(); } // expect: sequential statistics|sum

    std::mutex lock, other;
    std::map<std::string, int> counts;
    std::map<int, int> firsts;
    std::set<int> seen;
    std::unordered_set<int> hashed;
    std::vector<int> list;
    for (int i = 0; i < N; i++) { // expect: parallel
        std::string key = std::to_string(i % 9);
        std::unique_lock<std::mutex> hold(lock);
        counts[key] += i;
    }
    for (int i = 0; i < N; i++) { std::scoped_lock hold(lock); list.push_back(i); } // expect: sequential list
    for (int i = 0; i < N; i++) { std::scoped_lock hold(lock); hashed.insert(i); } // expect: sequential hashed
    for (int i = 0; i < N; i++) { std::scoped_lock hold(lock); firsts.insert({i % 9, i}); } // expect: sequential firsts
    for (int i = 0; i < N; i++) { std::scoped_lock hold(lock); firsts[i % 9] = i; } // expect: sequential firsts
    for (int i = 0; i < N; i++) { std::scoped_lock hold(lock); out[i] += seen.insert(i % 9).second; } // expect: sequential seen
    for (int i = 0; i < N; i++) { std::scoped_lock hold(lock); seen.insert(i); out[i] += seen.size(); } // expect: sequential seen
    for (int i = 0; i < N; i++) { std::scoped_lock hold(i % 2 ? lock : other); seen.insert(-i); } // expect: sequential seen
    for (int i = 0; i < N; i++) { lock.lock(); lock.unlock(); seen.insert(N + i); } // expect: sequential seen
    for (int i = 0; i < N; i++) { // expect: sequential mutex
        std::scoped_lock first(i % 2 ? lock : other);
        std::scoped_lock second(i % 2 ? other : lock);
    }
    auto shared = std::make_shared<int>(3);
    std::vector<std::shared_ptr<int>> owners(N);
    for (int i = 0; i < N; i++) { owners[i] = shared; out[i] += shared.use_count(); } // expect: sequential shared|owners
    for (int i = 0; i < N; i++) // expect: parallel
        if (argc > 5) out[i] += *std::shared_ptr<int>(shared);
    std::recursive_mutex again;
    std::scoped_lock around(again);
    for (int i = 0; i < N; i++) { std::scoped_lock hold(again); out[i]++; } // expect: sequential mutex
    std::printf("%d %d %d %ld %ld %d %d %d %d %zu %ld\n", next.load(), bits.load(), found.load(), statistics.sum, statistics.last,
                statistics.least, statistics.most, counts["3"], firsts[3] + list[9], seen.size(), out[N - 1]);
}
