/* A dot product that stays in the L1 cache, unrolled UNROLL times with one partial sum for each copy.
   The work is the same at every factor: more sums hide the latency of the addition, until registers run out. */
#include <stdio.h>

enum { LENGTH = 2048, PASSES = 40000 };
static float a[LENGTH], b[LENGTH];

__attribute__((noipa)) static float dot(const float *x, const float *y) {
  float sums[UNROLL] = {0}, total = 0;
  for (int i = 0; i < LENGTH; i += UNROLL)
#pragma GCC unroll 64
    for (int k = 0; k < UNROLL; k++) sums[k] += x[i + k] * y[i + k];
#pragma GCC unroll 64
  for (int k = 0; k < UNROLL; k++) total += sums[k];
  return total;
}

int main(void) {
  double total = 0;
  for (int i = 0; i < LENGTH; i++) a[i] = i % 7, b[i] = i % 5;
  for (int pass = 0; pass < PASSES; pass++) total += dot(a, b);
  printf("%.0f\n", total);
}
