// The first use of a static is safe only if it does not matter which iteration makes it.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
static int out[100], made, scale = 1;
static int named(int i) {
    static const std::map<std::string, int> values = {{"0", 5}, {"1", 7}};
    return values.at(std::to_string(i % 2));
}
static int first(int i) { static int argument = i; return argument; }
static int firstLater(int i) { static int argument = std::rand() < 0 ? 0 : i + 1; return argument; }
static int numbered() { static int id = ++made; return id; }
static int scaled() { static int factor = scale * 2; return factor; }
static int drawn() { static int number = std::rand(); return number; }
static int drawnToo() { static int number = std::rand(); return number; }
static int &counter() { static int *count = new int(0); return *count; }
int main() {
    for (int i = 0; i < 100; i++) out[i] = named(i); // expect: parallel
    for (int i = 0; i < 100; i++) out[i] += first(i); // expect: sequential argument
    for (int i = 0; i < 100; i++) out[i] += firstLater(i); // expect: sequential argument
    for (int i = 0; i < 100; i++) out[i] += i > 50 ? numbered() : made; // expect: sequential made
    for (int i = 0; i < 100; i++) { // expect: sequential scale
        if (i == 0) scale = 5;
        out[i] += scaled();
    }
    for (int i = 0; i < 100; i++) out[i] += (i < 50 ? drawn() : drawnToo()) % 10; // expect: sequential rand
    for (int i = 0; i < 100; i++) out[i] += ++counter(); // expect: sequential count|counter
    std::printf("%d %d\n", out[1], out[99]);
}
