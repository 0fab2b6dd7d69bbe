// What the kernels share: vectors of floats, and a matrix product over scattered rows.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

using std::vector;
typedef int64_t Size;

// A vector is one register, and a panel is as wide as leaves six rows of sums in registers.
#ifdef __AVX512F__
constexpr int LANES = 16, PANEL = 4 * LANES;
#else
constexpr int LANES = 8, PANEL = 2 * LANES;
#endif
typedef float Floats __attribute__((vector_size(4 * LANES), aligned(4)));
typedef int Ints __attribute__((vector_size(4 * LANES), aligned(4)));

#define AT(pointer) (*(Floats*)(pointer))
#define UNROLLED _Pragma("GCC unroll 12")

static inline Floats all(float x) { return x - Floats{}; }

static inline float total(Floats x) {
  float sum = 0;
  for (int i = 0; i < LANES; i++) sum += x[i];
  return sum;
}

// 2^n exp(rest), where adding 1.5 * 2^23 rounds n into the low bits.
static inline Floats exp_of(Floats x) {
  x = x < -80.f ? all(-80.f) : x;
  x = x > 80.f ? all(80.f) : x;
  Ints n = (Ints)(x * 1.44269504089f + 12582912.f) - 0x4B400000;
  Floats k = __builtin_convertvector(n, Floats), rest = x - k * 0.693359375f + k * 2.12194440e-4f;
  Floats series = all(1.f / 5040);
  for (float term : {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, .5f, 1.f, 1.f})
    series = term + rest * series;
  return (Floats)((Ints)series + (n << 23));
}

static inline Floats sigmoid_of(Floats x) { return 1.f / (1.f + exp_of(-x)); }

static inline Floats tanh_of(Floats x) {
  Floats s = x * x, near_zero = x * (1.f + s * (-1.f / 3 + s * (2.f / 15 + s * (-17.f / 315))));
  return s < 0.01f ? near_zero : 1.f - 2.f / (1.f + exp_of(x + x));
}

// For each row of a product: its left factor, what is added to it, and where it goes.
struct Rows {
  vector<const float*> left, added;
  vector<float*> out;

  void add(const float* from, const float* plus, float* to) {
    left.push_back(from), added.push_back(plus), out.push_back(to);
  }
  void clear() { left.clear(), added.clear(), out.clear(); }
  Size size() const { return out.size(); }
};

// A right factor, copied once into panels. Its width is a multiple of 16.
class Panels {
 public:
  Panels(const float* matrix, Size height, Size width)
      : store(height * width + 16), height(height), width(width) {
    panels = (float*)(((uintptr_t)store.data() + 63) & ~uintptr_t(63));
    for (Size column = 0; column < width; column += PANEL) {
      Size own = std::min<Size>(PANEL, width - column);
      for (Size i = 0; i < height; i++)
        memcpy(panels + column * height + i * own, matrix + i * width + column, 4 * own);
    }
  }

  // A left factor may lie in several runs, `stride` apart, as a window of an image does.
  void multiply(const Rows& rows, Size runs = 1, Size stride = 0) const {
    for (Size low = 0; low < rows.size(); low += 96)
      for (Size column = 0; column < width; column += PANEL)
        for (Size row = low; row < std::min(low + 96, rows.size()); row += 6)
          switch (std::min<Size>(PANEL, width - column) / LANES) {
            case 1:
              tile<1>(rows, row, column, runs, stride);
              break;
            case 2:
              tile<2>(rows, row, column, runs, stride);
              break;
            case 3:
              tile<3>(rows, row, column, runs, stride);
              break;
            default:
              tile<4>(rows, row, column, runs, stride);
          }
  }

 private:
  vector<float> store;
  float* panels;
  Size height, width;

  // Six rows of N vectors stay in registers.
  template <int N>
  void tile(const Rows& rows, Size first, Size column, Size runs, Size stride) const {
    Floats sums[6][N];
    const float *left[6], *right = panels + column * height;
    UNROLLED for (int r = 0; r < 6; r++) {
      Size row = std::min(first + r, rows.size() - 1);
      left[r] = rows.left[row];
      UNROLLED for (int v = 0; v < N; v++) sums[r][v] = AT(rows.added[row] + column + LANES * v);
    }
    for (Size run = 0; run < runs; run++)
      for (Size i = run * stride, end = i + height / runs; i < end; i++, right += LANES * N) {
        UNROLLED for (int r = 0; r < 6; r++) {
          UNROLLED for (int v = 0; v < N; v++) sums[r][v] += left[r][i] * AT(right + LANES * v);
        }
      }
    UNROLLED for (int r = 0; r < 6; r++) {
      if (first + r >= rows.size()) break;
      float* out = rows.out[first + r] + column;
      UNROLLED for (int v = 0; v < N; v++) AT(out + LANES * v) = sums[r][v];
    }
  }
};
