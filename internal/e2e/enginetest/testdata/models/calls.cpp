#include <charconv>
#include <complex>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "guard.h"

int main() {
    std::stringstream text;
    std::string line;
    CHECK(text << S("abc"))
    CHECK(text << (unsigned char *)S("abc"))
    CHECK(text << (void *)S("abc"))
    CHECK(text.write(S("abcdef"), 4))
    CHECK(text.rdbuf()->sputn(S("abc"), 2))
    CHECK(text << *ZERO(std::complex<double>))
    CHECK(std::istringstream("1") >> *OUT(short))
    CHECK(std::istringstream("1") >> *OUT(int))
    CHECK(std::istringstream("1") >> *OUT(unsigned long))
    CHECK(std::istringstream("1") >> *OUT(bool))
    CHECK(std::istringstream("1") >> *OUT(char))
    CHECK(std::istringstream("1") >> *OUT(float))
    CHECK(std::istringstream("1") >> *OUT(double))
    CHECK(std::istringstream("1") >> *OUT(long double))
    CHECK(std::istringstream("(1,2)") >> *OUT(std::complex<float>))
    CHECK(std::istringstream("abc d") >> OUT(char))
    CHECK(std::istringstream("abcdef").read(OUT(char), 4))
    CHECK(std::istringstream("abcdef").readsome(OUT(char), 4))
    CHECK(std::istringstream("abcdef").get(OUT(char), 4))
    CHECK(std::istringstream("abc").get(*OUT(char)))
    CHECK(std::istringstream("abc").getline(OUT(char), 9))
    CHECK((void)std::runtime_error(S("abc")))
    CHECK((void)std::invalid_argument(S("abc")))
    CHECK(std::ofstream file(S("file")))
    CHECK(std::ifstream file; file.open(S("file")))
    CHECK(char *first = OUT(char); std::to_chars(first, first + 9, 1.5))
    CHECK(char *first = S("1.5"); std::from_chars(first, first + 3, *OUT(double)))
}
