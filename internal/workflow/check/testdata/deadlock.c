#include <omp.h>

int main(void) {
    int x = 0;
#pragma omp parallel // fault deadlock
    if (omp_get_thread_num() == 0) {
#pragma omp barrier
    }
#pragma omp parallel // not_run
    x++;
    return x;
}
