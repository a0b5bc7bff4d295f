// Constructors of the library read a buffer that the loop filled.
#include <cstdio>
#include <cstring>
#include <fstream>
#include <stdexcept>
static long out[100];
int main() {
    char message[32] = "", path[32] = "";
    for (int i = 0; i < 100; i++) { // expect: sequential message
        std::snprintf(message, sizeof message, "step %d", i);
        out[i] = std::strlen(message);
    }
    std::puts(std::runtime_error(message).what());
    for (int i = 0; i < 100; i++) { // expect: sequential path
        std::snprintf(path, sizeof path, "out%d.txt", i);
        out[i] += std::strlen(path);
    }
    std::ofstream file(path);
    std::printf("%d %ld\n", std::remove("out99.txt"), out[50]);
}
