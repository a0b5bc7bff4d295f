// Every standard container, nested and with string keys. The analysis must end, with a verdict on each loop.
#include <array>
#include <cstdio>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <queue>
#include <set>
#include <stack>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>
using std::string;
struct Record { string name; std::vector<string> tags; std::map<string, double> scores; };
static string key(int i) { return "a key that is too long to be stored inline " + std::to_string(i % 13); }
int main() {
    std::map<string, std::map<string, std::vector<Record>>> tree;
    std::unordered_map<string, std::unordered_map<string, std::list<string>>> hashed;
    std::multimap<string, std::deque<std::set<string>>> repeated;
    std::unordered_multimap<string, std::unordered_set<string>> bags;
    for (int i = 0; i < 40; i++) // expect: sequential tree
        tree[key(i)][key(i / 2)].push_back({key(i), {key(1), key(2)}, {{key(i), i * 0.5}}});
    for (int i = 0; i < 40; i++) // expect: sequential hashed
        hashed[key(i)][key(i / 3)].push_back(key(i));
    for (int i = 0; i < 40; i++) { // expect: sequential repeated
        repeated.emplace(key(i), std::deque<std::set<string>>(2, {key(i), key(i + 1)}));
        bags.emplace(key(i), std::unordered_set<string>{key(i)});
    }
    auto copy = tree;
    copy.erase(key(3));
    long found = 0;
    for (int i = 0; i < 40; i++) // expect: parallel reduction(+:found)
        found += tree.at(key(i)).size() + hashed.find(key(i))->second.count(key(2)) + repeated.count(key(i)) + bags.count(key(i)) + copy.count(key(i));
    std::vector<long> sizes(40);
    for (int i = 0; i < 40; i++) { // expect: parallel
        std::map<string, std::vector<string>> groups;
        std::multiset<string> sorted;
        std::unordered_multiset<string> seen;
        std::forward_list<std::array<string, 2>> pairs;
        std::priority_queue<std::pair<string, int>> heap;
        std::stack<string> stack;
        std::queue<std::list<string>> queue;
        for (int k = 0; k <= i % 7; k++) {
            groups[key(k % 3)].push_back(key(k));
            sorted.insert(key(k));
            seen.insert(key(k));
            pairs.push_front({key(k), key(i)});
            heap.emplace(key(k), k);
            stack.push(key(k));
            queue.push({key(k), key(i)});
        }
        heap.pop();
        queue.front().sort();
        sizes[i] = groups.size() + sorted.size() + seen.size() + pairs.front()[1].size() + heap.size() + stack.size() + queue.size();
    }
    std::printf("%ld %ld\n", found, sizes[39]);
}
