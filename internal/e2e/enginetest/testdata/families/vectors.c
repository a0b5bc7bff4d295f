/* A variable of a vector type can be private, but no clause adds its lanes up or steps them. */
#include <stdio.h>

#define N 400

typedef int Lanes __attribute__((vector_size(16)));

static Lanes a[N], b[N];

int main(void)
{
    Lanes t, sum = {0}, last = {0}, at = {0, 1, 2, 3}, part = {0};
    for (int i = 0; i < N; i++) { // expect: parallel private(t)
        t = (Lanes){i, 1, 2, 3};
        a[i] = t * t;
    }
    for (int i = 0; i < N; i++) // expect: sequential sum
        sum += a[i];
    for (int i = 0; i < N; i++) { // expect: parallel lastprivate(last)
        last = a[i] + 1;
        b[i] = last;
    }
    for (int i = 0; i < N; i++) { // expect: sequential at
        b[i] += at;
        at += 1;
    }
    for (int i = 0; i < N; i++) { // expect: sequential part
        part[i % 4] = i;
        a[i] = part;
    }
    printf("%d %d %d %d\n", sum[0], last[0], b[5][1], a[9][0]);
    return 0;
}
