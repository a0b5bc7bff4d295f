// A stream is the iteration's own only if it is a string stream that the iteration makes.
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>
struct Point { int x, y; };
static std::ostream &operator<<(std::ostream &to, const Point &p) { return to << '(' << p.x << ", " << p.y << ')'; }
static int shown;
static std::ostream &counted(std::ostream &to) { return to << ++shown; }
int main(int argc, char **) {
    std::vector<std::string> text(20);
    for (int i = 0; i < 20; i++) { // expect: parallel
        std::ostringstream out;
        out << "a line that is too long to be stored inline " << Point{i, -i} << std::hex << std::setfill('0') << std::setw(4) << i << std::endl;
        if (argc > 5) out << std::fixed << std::setprecision(2) << i * 0.5 << Point{0, 0};
        text[i] = out.str();
    }
    std::vector<long> words(20);
    for (int i = 0; i < 20; i++) { // expect: parallel
        std::stringstream in(text[i]);
        std::string word, rest;
        in >> word;
        while (std::getline(in, rest, ',')) words[i] += rest.size() + word.size();
    }
    std::ostringstream all;
    for (int i = 0; i < 20; i++) all << Point{i, i}; // expect: sequential all
    for (int i = 0; i < 20; i++) // expect: sequential all
        if (argc > 5) all << i;
    for (int i = 0; i < 20; i++) // expect: sequential stream
        if (argc > 5) std::cout << Point{i, i};
    for (int i = 0; i < 20; i++) { // expect: sequential stream
        std::ofstream file("point.txt");
        file << Point{i, i};
    }
    for (int i = 0; i < 20; i++) { // expect: sequential shown
        std::ostringstream out;
        out << counted;
    }
    std::streambuf *console = std::cout.rdbuf();
    for (int i = 0; i < 3; i++) { // expect: sequential stream|console
        std::ostringstream out;
        out.std::ostream::rdbuf(console);
        out << i;
    }
    std::cout << text[19] << words[7] << all.str() << shown << '\n';
}
