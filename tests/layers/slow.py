"""The papers' equations in NumPy, one word and one cell at a time, with no padding anywhere."""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm(sequence, kernel, recurrent, bias):
    h = c = np.zeros(len(recurrent))
    states = []
    for x in sequence:
        i, f, g, o = np.split(x @ kernel + h @ recurrent + bias, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        states.append(h)
    return np.array(states)


def bilstm(sequence, weights):
    return lstm(sequence, *weights[:3]), lstm(sequence[::-1], *weights[3:])[::-1]


def cube(a, b):
    def views(state):
        forward, backward = np.split(state, 2)
        return forward, backward, state, forward + backward

    cells = np.ones((len(a), len(b), 13))
    for i, j in np.ndindex(len(a), len(b)):
        for view, (x, y) in enumerate(zip(views(a[i]), views(b[j]), strict=True)):
            cosine = x @ y / (np.linalg.norm(x) * np.linalg.norm(y))
            cells[i, j, 3 * view : 3 * view + 3] = cosine, -np.linalg.norm(x - y), x @ y
    return cells


def greedy(scores):
    taken = np.zeros(scores.shape, bool)
    for i, j in sorted(np.ndindex(scores.shape), key=lambda cell: (-scores[cell], cell)):
        taken[i, j] = not taken[i].any() and not taken[:, j].any()
    return taken


def focus(cells):
    taken = greedy(cells[..., 9]) | greedy(cells[..., 10])
    focused = cells * np.where(taken, 1, 0.1)[..., None]
    focused[..., 12] = 1
    return focused, taken


def conv_block(maps, kernel, bias):
    m, n = maps.shape[:2]
    framed = np.pad(maps, [(1, 1), (1, 1), (0, 0)])
    active = np.zeros((m, n, len(bias)))
    for i, j in np.ndindex(m, n):
        active[i, j] = np.maximum(np.tensordot(framed[i : i + 3, j : j + 3], kernel, 3) + bias, 0)
    return np.array(
        [
            [active[i : i + 2, j : j + 2].max(axis=(0, 1)) for j in range(0, n, 2)]
            for i in range(0, m, 2)
        ]
    )


def cross_entropy(logits, target):
    return np.log(np.exp(logits).sum()) - logits[target]
