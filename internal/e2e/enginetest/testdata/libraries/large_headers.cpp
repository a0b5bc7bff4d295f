// The larger standard headers, each used on an iteration's own data.
#include <algorithm>
#include <any>
#include <bitset>
#include <charconv>
#include <chrono>
#include <complex>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <random>
#include <regex>
#include <string_view>
#include <tuple>
#include <valarray>
#include <variant>
#define N 24
static long out[N];
int main() {
    for (int i = 0; i < N; i++) { // expect: parallel
        std::mt19937_64 engine(i);
        std::vector<int> v(40);
        for (int &x : v) x = std::uniform_int_distribution<int>(0, 99)(engine);
        std::shuffle(v.begin(), v.end(), engine);
        std::stable_sort(v.begin(), v.end());
        std::sort(v.begin(), v.end());
        out[i] = v[7] + (std::normal_distribution<double>()(engine) > 0);
    }
    for (int i = 0; i < N; i++) { // expect: parallel
        std::variant<int, std::string> either = i;
        if (i % 2) either = std::string(i, 'x');
        std::optional<std::tuple<int, std::string>> maybe = std::tuple(i, "text");
        std::any anything = i;
        std::function<int(int)> twice = [i](int x) { return 2 * x + i; };
        out[i] += either.index() + std::get<0>(*maybe) + twice(*std::any_cast<int>(&anything));
    }
    for (int i = 0; i < N; i++) { // expect: parallel
        char text[40];
        auto end = std::to_chars(text, text + sizeof text, i * 0.25).ptr;
        int whole = 0;
        std::from_chars(text, end, whole);
        std::valarray<double> row(i + 1.0, 8);
        out[i] += whole + std::string_view(text, end - text).size() + std::bitset<64>(i).count() + long((row * row).sum()) +
                  long(std::abs(std::exp(std::complex<double>(1, i)))) + std::chrono::seconds(std::chrono::minutes(i)).count();
    }
    const std::regex pair("([a-z]+)=([0-9]+)");
    for (int i = 0; i < N; i++) { // expect: parallel
        std::string line = "set size=" + std::to_string(i);
        std::smatch match;
        if (std::regex_search(line, match, pair)) out[i] += std::stoi(match[2]);
        out[i] += std::regex_replace(line, pair, "$2").size();
    }
    for (int i = 0; i < N; i++) // expect: sequential exists|status
        out[i] += std::filesystem::exists(std::filesystem::path("no such folder") / std::to_string(i));
    std::printf("%ld %ld\n", out[3], out[N - 1]);
}
