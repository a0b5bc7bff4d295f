/* A detached task needs the real OpenMP library, so ThreadSanitizer decides. */
#include <omp.h>

int main(void) {
    int x = 0;
#pragma omp parallel // clean
#pragma omp single
    {
        omp_event_handle_t event;
#pragma omp task detach(event) shared(x)
        x = 1;
        omp_fulfill_event(event);
    }
    return x - 1;
}
