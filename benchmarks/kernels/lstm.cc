// One direction of an LSTM. Text b's tokens are the rows from start[b], and `word` gives each
// token's row of `table`, (words, 2, 4 H): the input's share of the gates. H is `units`, rounded up
// to 16.
#include "vectors.h"

static inline Size token(Size start, Size length, Size step, Size is_backward) {
  return start + (is_backward ? length - 1 - step : step);
}

extern "C" void lstm_forward(Size B, Size T, Size units, Size H, Size is_backward,
                             const Size* start, const Size* length, const Size* word,
                             const float* table, const float* recurrent, float* gates, float* cells,
                             float* states) {
  Panels panels(recurrent, units, 4 * H);
  Size before = is_backward ? H : -H;
  Rows rows;
  for (Size step = 0; step < T; step++) {
    rows.clear();
    for (Size b = 0; b < B; b++) {
      if (step >= length[b]) continue;
      Size k = token(start[b], length[b], step, is_backward);
      rows.add(states + k * H + before, table + (word[k] * 2 + is_backward) * 4 * H,
               gates + k * 4 * H);
    }
    if (step) panels.multiply(rows);
    for (Size row = 0; row < rows.size(); row++) {
      float* out = rows.out[row];
      const float* in = step ? out : rows.added[row];
      for (Size j = 0, at = (out - gates) / 4; j < H; j += LANES, at += LANES) {
        Floats enter = AT(out + j) = sigmoid_of(AT(in + j));
        Floats forget = AT(out + H + j) = sigmoid_of(AT(in + H + j));
        Floats fresh = AT(out + 2 * H + j) = tanh_of(AT(in + 2 * H + j));
        Floats leave = AT(out + 3 * H + j) = sigmoid_of(AT(in + 3 * H + j));
        AT(cells + at) = enter * fresh + (step ? forget * AT(cells + at + before) : Floats{});
        AT(states + at) = leave * tanh_of(AT(cells + at));
      }
    }
  }
}

// Each step but a text's first adds a row to `slopes` and `previous`, whose product is the
// recurrent kernel's gradient. `dstates` is overwritten.
extern "C" void lstm_backward(Size B, Size T, Size H, Size is_backward, const Size* start,
                              const Size* length, const Size* word, const float* transposed,
                              const float* gates, const float* cells, const float* states,
                              float* dstates, float* dtable, float* slopes, float* previous) {
  Panels panels(transposed, 4 * H, H);
  Size before = is_backward ? H : -H;
  vector<float> dcells(B * H);
  Rows rows;
  for (Size step = T - 1; step >= 0; step--) {
    rows.clear();
    for (Size b = 0; b < B; b++) {
      if (step >= length[b]) continue;
      Size k = token(start[b], length[b], step, is_backward);
      const float* own = gates + k * 4 * H;
      float* of_word = dtable + (word[k] * 2 + is_backward) * 4 * H;
      for (Size j = 0, at = k * H; j < H; j += LANES, at += LANES) {
        Floats enter = AT(own + j), forget = AT(own + H + j), fresh = AT(own + 2 * H + j),
               leave = AT(own + 3 * H + j);
        Floats squashed = tanh_of(AT(cells + at)), dstate = AT(dstates + at);
        Floats dcell = AT(&dcells[b * H + j]) + dstate * leave * (1.f - squashed * squashed);
        Floats found[4] = {
            dcell * fresh * enter * (1.f - enter),
            step ? dcell * AT(cells + at + before) * forget * (1.f - forget) : Floats{},
            dcell * enter * (1.f - fresh * fresh),
            dstate * squashed * leave * (1.f - leave),
        };
        for (int gate = 0; gate < 4; gate++) {
          AT(of_word + gate * H + j) += found[gate];
          if (step) AT(slopes + gate * H + j) = found[gate];
        }
        AT(&dcells[b * H + j]) = dcell * forget;
      }
      if (!step) continue;
      memcpy(previous, states + k * H + before, 4 * H);
      rows.add(slopes, dstates + k * H + before, dstates + k * H + before);
      slopes += 4 * H, previous += H;
    }
    panels.multiply(rows);
  }
}

extern "C" void hash_rows(Size count, Size width, const Size* rows, const uint32_t* bits,
                          const uint32_t* keys, uint64_t* out) {
  for (Size i = 0; i < count; i++) {
    uint64_t sum = 0;
    for (Size j = 0; j < width; j++) sum += uint64_t(bits[rows[i] * width + j]) * keys[j];
    out[i] = sum;
  }
}
