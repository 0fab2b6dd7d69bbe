#include "vectors.h"

// Turns each row of logits into the slope of its cross-entropy, which goes into `losses`.
extern "C" void softmax(Size rows, Size width, float* z, const float* bias, const Size* wanted,
                        float* losses, float* dbias) {
  Size whole = width / LANES * LANES;
  for (Size i = 0; i < rows; i++, z += width) {
    Floats tops = all(-1e30f), sums{};
    float top = -1e30f, sum = 0;
    for (Size j = 0; j < whole; j += LANES) {
      Floats value = AT(z + j) += AT(bias + j);
      tops = value > tops ? value : tops;
    }
    for (Size j = whole; j < width; j++) top = std::max(top, z[j] += bias[j]);
    for (int j = 0; j < LANES; j++) top = std::max(top, tops[j]);
    for (Size j = 0; j < whole; j += LANES) sums += AT(z + j) = exp_of(AT(z + j) - top);
    for (Size j = whole; j < width; j++) sum += z[j] = expf(z[j] - top);
    float share = 1 / (sum + total(sums));
    for (Size j = 0; j < width; j++) dbias[j] += z[j] *= share;
    losses[i] = -logf(z[wanted[i]] + 1e-30f);
    z[wanted[i]] -= 1, dbias[wanted[i]] -= 1;
  }
}
