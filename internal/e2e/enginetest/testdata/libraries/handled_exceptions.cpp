#include <cstdio>
#include <exception>
#include <stdexcept>
static int code() {
    try { throw; } catch (const std::range_error &) { return 34; } catch (...) { return 1; }
}
static int out[50];
int main() {
    for (int i = 0; i < 50; i++) { // expect: parallel
        try {
            if (i % 3 == 0) throw std::range_error("too far");
        } catch (...) {
            out[i] = code();
        }
    }
    try {
        throw 1;
    } catch (...) {
        for (int i = 0; i < 50; i++) out[i] += std::current_exception() != nullptr; // expect: sequential exception
    }
    std::printf("%d %d\n", out[3], out[4]);
}
