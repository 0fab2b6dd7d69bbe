// The similarity cube, (B, M, N, 13). `a` is (B, M, 3, H): the forward, backward and summed views.
// `squares_a` is (B, M, 4): the squared norms of all four views, in the cube's order.
#include "vectors.h"

static const int VIEW[3] = {0, 1, 3}, JOINED = 2;
static const float EPSILON = 1e-12f;

extern "C" void cube_forward(Size B, Size M, Size N, Size H, const Size* m, const Size* n,
                             const float* a, const float* b, const float* squares_a,
                             const float* squares_b, float* cube) {
  for (Size pair = 0; pair < B; pair++)
    for (Size i = pair * M; i < pair * M + m[pair]; i++)
      for (Size j = pair * N; j < pair * N + n[pair]; j++) {
        float dots[4], gaps[4], *out = cube + (i * N + j - pair * N) * 13;
        for (int v = 0; v < 3; v++) {
          Floats dot{}, gap{};
          for (Size k = 0; k < H; k += LANES) {
            Floats x = AT(a + (i * 3 + v) * H + k), y = AT(b + (j * 3 + v) * H + k);
            dot += x * y, gap += (x - y) * (x - y);
          }
          dots[VIEW[v]] = total(dot), gaps[VIEW[v]] = total(gap);
        }
        dots[JOINED] = dots[0] + dots[1], gaps[JOINED] = gaps[0] + gaps[1];
        for (int v = 0; v < 4; v++) {
          out[3 * v] = dots[v] / sqrtf(squares_a[i * 4 + v] + EPSILON) /
                       sqrtf(squares_b[j * 4 + v] + EPSILON);
          out[3 * v + 1] = -sqrtf(std::max(gaps[v], EPSILON));
          out[3 * v + 2] = dots[v];
        }
        out[12] = 1;
      }
}

extern "C" void cube_backward(Size B, Size M, Size N, Size H, const Size* m, const Size* n,
                              const float* a, const float* b, const float* squares_a,
                              const float* squares_b, const float* cube, const float* dcube,
                              float* da, float* db) {
  for (Size pair = 0; pair < B; pair++)
    for (Size i = pair * M; i < pair * M + m[pair]; i++)
      for (Size j = pair * N; j < pair * N + n[pair]; j++) {
        Size at = (i * N + j - pair * N) * 13;
        // A word's slope is made of the other word, of itself, and of their difference.
        float other[4], own_a[4], own_b[4], apart[4];
        for (int v = 0; v < 4; v++, at += 3) {
          float x = squares_a[i * 4 + v] + EPSILON, y = squares_b[j * 4 + v] + EPSILON;
          other[v] = dcube[at + 2] + dcube[at] / sqrtf(x) / sqrtf(y);
          own_a[v] = -dcube[at] * cube[at] / x, own_b[v] = -dcube[at] * cube[at] / y;
          apart[v] = cube[at + 1] < -sqrtf(EPSILON) ? dcube[at + 1] / cube[at + 1] : 0;
        }
        for (float* each : {other, own_a, own_b, apart})
          each[0] += each[JOINED], each[1] += each[JOINED];
        for (int v = 0; v < 3; v++)
          for (Size p = (i * 3 + v) * H, q = (j * 3 + v) * H, end = p + H; p < end;
               p += LANES, q += LANES) {
            Floats x = AT(a + p), y = AT(b + q), push = apart[VIEW[v]] * (x - y);
            AT(da + p) += other[VIEW[v]] * y + own_a[VIEW[v]] * x + push;
            AT(db + q) += other[VIEW[v]] * x + own_b[VIEW[v]] * y - push;
          }
      }
}
