/* Only the lanes that a mask selects are touched. */
#include <stdio.h>
#define ROWS 40
static float cells[ROWS * 5 + 8];
#ifdef __x86_64__
#include <immintrin.h>
__attribute__((target("avx"))) static void twice(float *at, int lanes) {
    static const int ones[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    __m256i mask = _mm256_loadu_si256((const __m256i *)(ones + 8 - lanes));
    __m256 values = _mm256_maskload_ps(at, mask);
    _mm256_maskstore_ps(at, mask, _mm256_add_ps(values, values));
}
#else
static void twice(float *at, int lanes) {
    while (lanes-- > 0) at[lanes] *= 2;
}
#endif
int main(void) {
    for (int i = 0; i < ROWS * 5; i++) cells[i] = i;
    for (int row = 0; row < ROWS; row++) twice(cells + 5 * row, 5); // expect: parallel
    for (int row = 0; row < ROWS; row++) twice(cells + 5 * row, 6); // expect: sequential cells
    printf("%.0f %.0f\n", cells[5], cells[7]);
    return 0;
}
