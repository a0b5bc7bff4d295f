// A frequency sweep, which also prints the response at the highest frequency.
#include <complex>
#include <iostream>
#include <vector>
int main() {
    std::vector<double> gain(400);
    std::complex<double> response;
    for (int f = 0; f < 400; ++f) { // expect: parallel firstprivate(response) lastprivate(response)
        response = 1.0 / std::complex<double>(1, f / 100.0);
        gain[f] = std::norm(response);
    }
    std::cout << gain[100] << ' ' << response << '\n';
}
