#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <sstream>
#include <string>
#include <typeinfo>
struct Shape { virtual ~Shape() = default; };
struct Circle : Shape {};
static bool verbose() { return std::getenv("VERBOSE") != nullptr; } // effects: reads=environ
static void move(const char *from) { std::rename(from, "no such file either"); } // effects: reads=from io
static void describe(std::ostream &out, int n) { out << "n=" << n; } // effects: writes=out reads=out
static void print(std::ostream &out, int n) { out << "n=" << n; } // effects: io
static void next(std::istream &in, std::string &line, int &n) { std::getline(in, line); in >> n; } // effects: writes=in,line,n reads=in,line
static char *cut(char *text, char **rest) { return strtok_r(text, ",", rest); } // effects: writes=text,rest reads=text,rest
static bool isCircle(Shape *shape) { return dynamic_cast<Circle *>(shape) && typeid(*shape) == typeid(Circle); } // effects: reads=shape
int main() {
    std::stringstream buffer("first\n12 ");
    std::string line;
    char text[] = "a,b", *rest;
    int n = 0;
    Circle circle;
    next(buffer, line, n);
    describe(buffer, n);
    print(std::cout, n);
    move("no such file");
    return verbose() + !cut(text, &rest) + !isCircle(&circle) > 1;
}
