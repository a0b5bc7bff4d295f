// Logged loops with accessors, temporaries, exceptions and a second thread.
#include <algorithm>
#include <array>
#include <cstdio>
#include <list>
#include <memory>
#include <pthread.h>
#include <vector>

extern "C" double shapes();

struct Vec {
    double x, y, z;
    Vec(double x, double y, double z) : x(x), y(y), z(z) {}
    Vec operator+(const Vec &o) const { return {x + o.x, y + o.y, z + o.z}; }
};

struct Field {
    std::vector<double> values = std::vector<double>(700, 1.5);
    double &operator()(int i) { return values[i]; }
};

static double weigh(const int &i) { return i * 0.5; }

static void *elsewhere(void *result) {
    for (int i = 0; i < 9000; i++) // logged
        *static_cast<double *>(result) += weigh(i);
    return nullptr;
}

long settling();
extern "C" int strides();

int main() {
    std::printf("%ld\n", settling() + strides());
    std::vector<Vec> path(300, Vec(1, 2, 3));
    Vec sum(0, 0, 0);
    for (Vec &v : path) // logged
        v = sum = sum + v;
    auto field = std::make_unique<Field>();
    double peak = 0;
    auto smooth = [&](int i) { (*field)(i) += (*field)(i - 1) / 2; };
    for (int i = 1; i < 700; i++) { // logged
        smooth(i);
        peak = std::max(peak, (*field)(i) + i);
    }
    std::list<int> chain(50, 2);
    for (int &link : chain) // logged
        link += static_cast<int>(peak);
    try {
        for (std::size_t i = 0; i < path.size(); i++) // logged
            if (path[i].x > 100)
                throw i;
    } catch (std::size_t found) {
        peak += found;
    }
    double other = 0;
    pthread_t thread;
    pthread_create(&thread, nullptr, elsewhere, &other);
    pthread_join(thread, nullptr);
    std::printf("%g %g %g %d %g\n", shapes(), sum.z, peak, chain.back(), other);
}
