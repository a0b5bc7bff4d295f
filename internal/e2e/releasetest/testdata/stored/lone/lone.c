#include "lone.h"
int a[100];
int main(void) {
  int n = 0; 
  #pragma omp parallel for
  for (int i = 0; i < N; i++) a[i] = i; // café
  return n;
}
