#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <vector>

static unsigned spin(unsigned x, int rounds) {
  while (rounds-- > 0) x = (x ^ x >> 13) * 1274126177u + 1;
  return x;
}

struct Tree {
  unsigned value = 0;
  std::unique_ptr<Tree> left, right;

  long total() const { // rewrite: tasks proved
    return spin(value, 400) % 10 + (left ? left->total() : 0) + (right ? right->total() : 0);
  }
};

std::unique_ptr<Tree> build(unsigned seed, int depth) { // rewrite: tasks
  auto tree = std::make_unique<Tree>();
  tree->value = spin(seed, 400);
  if (depth > 0) {
    tree->left = build(2 * seed, depth - 1);
    tree->right = build(2 * seed + 1, depth - 1);
  }
  return tree;
}

class Tours {
 public:
  explicit Tours(int towns) : visited_(towns) {}
  void extend(int town, int left);
  long count() const { return count_; }

 private:
  std::vector<char> visited_;
  long count_ = 0;
};

void Tours::extend(int town, int left) { // rewrite: tasks observed
  if (left == 0) {
    count_ += spin(town, 100) % 3;
    return;
  }
  for (std::size_t next = 0; next < visited_.size(); ++next)
    if (!visited_[next]) {
      visited_[next] = true;
      extend(next, left - 1);
      visited_[next] = false;
    }
}

template <typename T>
T longest(std::vector<T> &path, int depth) { // rewrite: tasks observed
  if (depth == 0) return spin(path.back() + path.front(), 300) % 1000;
  T best = 0;
  for (T step : {1, 5, 7}) {
    path.push_back(path.back() * 3 + step);
    best = std::max(best, longest(path, depth - 1));
    path.pop_back();
  }
  return best;
}

struct Position {
  unsigned cells[4];
  void play(int move) { cells[move] = spin(cells[(move + 1) % 4] + move, 200); }
};

long perft(const Position &position, int depth) { // rewrite: tasks proved
  if (depth == 0) return position.cells[0] % 5;
  long nodes = 0;
  for (int move = 0; move < 4; move++) {
    Position next = position;
    next.play(move);
    nodes += perft(next, depth - 1);
  }
  return nodes;
}

void search(unsigned seed, int depth, unsigned &least) { // rewrite: tasks proved
  if (depth == 0) {
    least = std::min(least, spin(seed, 300));
    return;
  }
  search(2 * seed, depth - 1, least);
  search(2 * seed + 1, depth - 1, least);
}

struct Census {
  long weight = 0;
  int height = 0;
};

Census survey(unsigned seed, int depth) { // rewrite: tasks
  Census all;
  all.weight = spin(seed, 300) % 100;
  for (unsigned child = 0; child < 3 && depth > 0; child++) {
    Census part = survey(3 * seed + child, depth - 1);
    all.weight += part.weight;
    all.height = std::max(all.height, part.height + 1);
  }
  return all;
}

int main(int argc, char **argv) {
  const int size = argc > 1 ? std::atoi(argv[1]) : 0;
  const auto tree = build(1, 6 + size);
  std::cout << tree->total() << '\n';
  Tours tours(5 + size);
  tours.extend(0, 5);
  std::cout << tours.count() << '\n';
  std::vector<long> path{1};
  std::cout << longest(path, 4 + size) << '\n';
  std::cout << path.size() << '\n';
  std::cout << perft({{1, 2, 3, 4}}, 3 + size) << '\n';
  unsigned least = ~0u;
  search(1, 7 + size, least);
  const Census census = survey(1, 4 + size);
  std::cout << least << ' ' << census.weight << ' ' << census.height << '\n';
}
