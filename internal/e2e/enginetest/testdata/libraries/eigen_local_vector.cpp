#include <eigen3/Eigen/Core>
#include <cstdio>
int main(int argc, char **) {
    static double out[200];
    for (int i = 0; i < 200; i++) { // expect: parallel
        Eigen::VectorXd v(10 + argc);
        v.setConstant(i);
        out[i] = v.norm();
    }
    for (int i = 0; i < 200; i++) { // expect: parallel
        Eigen::Vector3d v(i, 1, 2);
        out[i] += v.norm();
    }
    std::printf("%f\n", out[199]);
}
