// Each map's maximum over a word's windows, which are the rows start[w] to start[w + 1] of x,
// (windows, D).
#include "vectors.h"

extern "C" void maxima_forward(Size words, Size longest, Size D, Size K, const Size* start,
                               const float* x, const float* kernel, const float* bias, float* y,
                               int* taken) {
  Panels panels(kernel, D, K);
  Rows rows;
  vector<float> maps((60 + longest) * K);
  for (Size first = 0, end; first < words; first = end) {
    for (end = first; end < words && start[end] - start[first] < 60;) end++;
    rows.clear();
    for (Size row = start[first]; row < start[end]; row++)
      rows.add(x + row * D, bias, &maps[rows.size() * K]);
    panels.multiply(rows);
    for (Size w = first; w < end; w++)
      for (Size k = 0; k < K; k += LANES) {
        Floats best = all(-1e4f);
        Ints which = -1 - Ints{};
        for (Size row = start[w]; row < start[w + 1]; row++) {
          Floats value = AT(rows.out[row - start[first]] + k);
          which = value > best ? int(row) - Ints{} : which;
          best = value > best ? value : best;
        }
        AT(y + w * K + k) = best;
        *(Ints*)(taken + w * K + k) = which;
      }
  }
}

// The kernels are (K, D), and map k reads the first reach[k] values of a window.
extern "C" void maxima_backward(Size words, Size D, Size K, const Size* reach, const float* x,
                                const float* kernel, const float* dy, const int* taken, float* dx,
                                float* dkernel) {
  for (Size low = 0; low < K; low += 32)
    for (Size w = 0; w < words; w++)
      for (Size k = low; k < std::min(K, low + 32); k++) {
        float slope = dy[w * K + k];
        Size row = taken[w * K + k];
        if (slope == 0 || row < 0) continue;
        for (Size j = 0; j < reach[k]; j += LANES) {
          AT(dx + row * D + j) += slope * AT(kernel + k * D + j);
          AT(dkernel + k * D + j) += slope * AT(x + row * D + j);
        }
      }
}
