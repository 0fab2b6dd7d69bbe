// One block of the ConvNet. Its input is (B, M + 2, N + 2, C), with a rim of zeros, and pair b
// fills m[b] by n[b] cells. Its output is laid out alike, with K maps. `taken` says which cell of
// four the pool took.
#include "vectors.h"

typedef uint8_t Bytes __attribute__((vector_size(LANES), aligned(1)));
static const int NONE = 4;

static inline Size cell(Size b, Size i, Size j, Size M, Size N) {
  return (b * (M + 2) + i) * (N + 2) + j;
}

extern "C" void conv_forward(Size B, Size M, Size N, Size C, Size K, const Size* m, const Size* n,
                             const float* x, const float* kernel, const float* bias, float* y,
                             uint8_t* taken) {
  Panels panels(kernel, 9 * C, K);
  Rows rows;
  vector<float> maps((M * N + 120) * K);
  for (Size first = 0, end; first < B; first = end) {
    rows.clear();
    for (end = first; end < B && rows.size() < 120; end++)
      for (Size i = 0; i < m[end]; i++)
        for (Size j = 0; j < n[end]; j++)
          rows.add(x + cell(end, i, j, M, N) * C, bias, &maps[rows.size() * K]);
    panels.multiply(rows, 3, (N + 2) * C);

    const float* own = maps.data();
    for (Size b = first; b < end; own += m[b] * n[b] * K, b++)
      for (Size i = 0; i < m[b]; i += 2)
        for (Size j = 0; j < n[b]; j += 2)
          for (Size k = 0; k < K; k += LANES) {
            Floats best{};
            Ints which = NONE - Ints{};
            for (int d = 0; d < 4; d++) {
              if (i + d / 2 >= m[b] || j + d % 2 >= n[b]) continue;
              Floats value = AT(own + ((i + d / 2) * n[b] + j + d % 2) * K + k);
              which = value > best ? d - Ints{} : which;
              best = value > best ? value : best;
            }
            Size at = cell(b, i / 2 + 1, j / 2 + 1, (M + 1) / 2, (N + 1) / 2) * K + k;
            AT(y + at) = best;
            *(Bytes*)(taken + at) = __builtin_convertvector(which, Bytes);
          }
  }
}

// A weighted sum of a few rows, each named by its offset.
struct Terms {
  struct Term {
    Size offset;
    float weight;
  };
  vector<Term> terms;

  template <int N>
  void add_part(float* out, const float* base) const {
    Floats sums[N];
    UNROLLED for (int v = 0; v < N; v++) sums[v] = AT(out + LANES * v);
    for (const Term& term : terms) {
      const float* row = base + term.offset;
      UNROLLED for (int v = 0; v < N; v++) sums[v] += term.weight * AT(row + LANES * v);
    }
    UNROLLED for (int v = 0; v < N; v++) AT(out + LANES * v) = sums[v];
  }

  // Adds the sum to a 3x3 window of C channels, and forgets the terms.
  void add_to(float* out, Size out_stride, const float* base, Size stride, Size C) {
    for (int run = 0; run < 3 && terms.size(); run++, out += out_stride, base += stride) {
      Size j = 0;
      for (; j + 12 * LANES <= 3 * C; j += 12 * LANES) add_part<12>(out + j, base + j);
      for (; j + 9 * LANES <= 3 * C; j += 9 * LANES) add_part<9>(out + j, base + j);
      for (; j < 3 * C; j += 3 * LANES) add_part<3>(out + j, base + j);
    }
    terms.clear();
  }
};

// After a pool and a ReLU few slopes are left, so each is applied on its own. The kernels are (K, 9
// C).
extern "C" void conv_backward(Size B, Size M, Size N, Size C, Size K, const Size* m, const Size* n,
                              const float* x, const float* kernel, const float* dy,
                              const uint8_t* taken, float* dx, float* dkernel, float* dbias) {
  Size stride = (N + 2) * C, waiting = 0;
  vector<Terms> of_map(K), of_cell(4);
  for (Size b = 0; b < B; b++) {
    for (Size i = 0; i < m[b]; i += 2)
      for (Size j = 0; j < n[b]; j += 2, waiting++) {
        Size at = cell(b, i / 2 + 1, j / 2 + 1, (M + 1) / 2, (N + 1) / 2) * K, windows[4];
        for (int d = 0; d < 4; d++) windows[d] = cell(b, i + d / 2, j + d % 2, M, N) * C;
        for (Size low = 0; low < K; low += LANES) {
          unsigned live = 0;
          for (int q = 0; q < LANES; q++)
            live |= unsigned((dy[at + low + q] != 0) & (taken[at + low + q] != NONE)) << q;
          for (; live; live &= live - 1) {
            Size k = low + __builtin_ctz(live);
            of_cell[taken[at + k]].terms.push_back({k * 9 * C, dy[at + k]});
            of_map[k].terms.push_back({windows[taken[at + k]], dy[at + k]});
            dbias[k] += dy[at + k];
          }
        }
        for (int d = 0; d < 4; d++) of_cell[d].add_to(dx + windows[d], stride, kernel, 3 * C, C);
      }
    if (waiting < 48 && b + 1 < B) continue;
    for (Size k = 0; k < K; k++) of_map[k].add_to(dkernel + k * 9 * C, 3 * C, x, stride, C);
    waiting = 0;
  }
}
