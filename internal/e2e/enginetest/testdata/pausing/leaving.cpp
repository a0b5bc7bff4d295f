// The ways in which C++ leaves a paused loop.
#include <algorithm>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

extern "C" void phases();

struct Big {
  double v[5];
};

struct Shape {
  virtual ~Shape() = default;
  virtual Big grown(Big from) const = 0;
};

struct Square : Shape {
  Big grown(Big from) const override {
    from.v[0] += 2;
    return from;
  }
};

static void search(long limit) {
  for (long i = 0;; i++) {
    std::string name = std::to_string(i);
    if (i == limit) throw std::runtime_error(name);
  }
}

int main() {
  phases();
  try {
    search(300000);
  } catch (const std::exception &e) {
    std::puts(e.what());
  }
  std::unique_ptr<Shape> shape = std::make_unique<Square>();
  std::vector<double> sizes(400000);
  for (int i = 0; i < 400000; i++) sizes[i] = shape->grown(Big{{double(i * 7919L % 10007)}}).v[0]; // hot, counted
  std::sort(sizes.begin(), sizes.end());
  std::vector<long> lengths(3000);
  for (int row = 0; row < 3000; row++) { // hot, counted
    std::vector<int> grown;
    for (int i = 0; i < 300; i++) grown.push_back(i + row);
    for (int value : grown) lengths[row] += value;
  }
  std::printf("%g %ld\n", sizes[1234], lengths[77]);
}
