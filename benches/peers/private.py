"""Times saddlestep's private methods beside vectorized NumPy, and its accountant beside dp-accounting.

    python benches/peers/private.py target/release/saddlestep [NAME...]

NAME is full, tree, mirror-descent or calibrate; by default all. It needs numpy, scipy and, to
calibrate, dp-accounting. Both sides take the same steps with the same noise on lasso. NumPy is
given its records in memory, untimed; saddlestep makes them as it goes. Planning is untimed on both.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

SIZES = [(1 << 16, 256), (1 << 14, 4096)]
SPARSITY, L = 4, 2.5
rng = np.random.default_rng(1)


def select(x, v, scale, k):
    vertex = np.argmax(np.concatenate([-v, v]) + rng.gumbel(scale=scale, size=2 * len(v)))
    x = x * (1 - 2 / (k + 1))
    x[vertex % len(v)] += (1 if vertex < len(v) else -1) * 2 / (k + 1)
    return x


# The rows are signs, so bounding a record's residual bounds its gradient: two products a step.
def full(a, y, plan):
    x = np.zeros(a.shape[1])
    for k in range(1, plan["steps"] + 1):
        x = select(x, np.clip(a @ x - y, -L, L) @ a / len(y), plan["scales"][0], k)
    return x


def tree(a, y, plan):
    # Generated records are already in random order, which spares NumPy the shuffle.
    steps = range(1, plan["steps"] + 1)
    unit, used = len(y) // sum(k & -k for k in steps), 0
    x, kept = np.zeros(a.shape[1]), {}
    for k in steps:
        j, rows = k - (k & -k), slice(used, used + unit * (k & -k))
        if j == 0:
            v = np.clip(a[rows] @ x - y[rows], -L, L) @ a[rows] / len(y[rows])
        else:
            clamp = min(2 * L, 2 * (1 - j * (j - 1) / (k * (k - 1))))
            v = kept[j][1] + np.clip(a[rows] @ (x - kept[j][0]), -clamp, clamp) @ a[rows] / len(y[rows])
        kept[k], used = (x, v), rows.stop
        x = select(x, v, plan["scales"][k.bit_length() - 1], k)
    return x


def norm_gradient(v, exponent):
    size = np.abs(v)
    top = size.max()
    if top == 0:
        return size
    size /= top
    power = size ** (exponent - 1)
    return np.copysign(power, v) * (top * (power @ size) ** (2 / exponent - 1))


def mirror_descent(a, y, plan):
    (n, d), steps, clip = a.shape, plan["steps"], plan["clip"]
    p, b = 1 + 1 / np.log(d), plan["rate"] * n
    q, sigma, most = p / (p - 1), plan["noise_multiplier"] * clip / b, clip / np.sqrt(d)
    eta = 1 / (d ** (1 / q) * np.sqrt((L**2 + (q - 1) * sigma**2) * (p - 1) * steps))
    u, out = np.zeros(d), np.zeros(d)
    for k in range(1, steps + 1):
        sample = rng.choice(n, rng.binomial(n, plan["rate"]), replace=False)
        rows = a[sample]
        g = np.clip(rows @ u - y[sample], -most, most) @ rows / b + sigma * rng.standard_normal(d)
        t = norm_gradient(u, p) / (p - 1) - eta * g
        primal = lambda nu: (p - 1) * norm_gradient(np.copysign(np.maximum(np.abs(t) - nu, 0), t), q)
        u = primal(0)
        if np.abs(u).sum() > 1:
            top = np.abs(t).max()
            u = primal(brentq(lambda nu: np.abs(primal(nu)).sum() - 1, 0, top, xtol=1e-7 * top))
        out += (u - out) / k
    return out


def best_of(repeats, work):
    """The least time, and the last result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return min(times), result


def saddlestep(binary, algorithm, n, d):
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "s.toml")
        scenario.write_text(f"""
            engine = "pool"
            network = {{ topology = "complete", agents = 1 }}
            problem = {{ kind = "lasso", dim = {d}, records = {n}, sparsity = {SPARSITY} }}
            algorithm = {{ {algorithm} }}
            privacy = {{ epsilon = 1, delta = 1e-6 }}
            measure.every = 0
            output.report = false""")
        subprocess.run([binary, "run", scenario, "--out", Path(folder, "out")], check=True, capture_output=True)
        return json.loads(Path(folder, "out/summary.json").read_text())


def calibrate(binary):
    import dp_accounting as dp

    line = [binary, *"privacy noise --epsilon 1 --rate 0.01 --steps 10000 --delta 1e-6".split()]
    ours, z = best_of(3, lambda: float(subprocess.run(line, check=True, capture_output=True).stdout))
    theirs, their_z = best_of(1, lambda: dp.calibrate_dp_mechanism(
        lambda: dp.pld.PLDAccountant(dp.NeighboringRelation.REPLACE_ONE),
        lambda z: dp.SelfComposedDpEvent(dp.PoissonSampledDpEvent(0.01, dp.GaussianDpEvent(z)), 10000),
        1.0, 1e-6, dp.ExplicitBracketInterval(4, 16), tol=1e-3))
    print(f"calibrate: {ours:.4f} s against {theirs:.4f} s, {theirs / ours:.1f}x; z {z:.4f} and {their_z:.4f}")


def main(binary, *names):
    methods = {
        "full": (full, 'kind = "frank-wolfe"', 1),
        "tree": (tree, 'kind = "frank-wolfe", estimator = "tree"', 5),
        "mirror-descent": (mirror_descent, 'kind = "mirror-descent"', 1),
    }
    chosen = [name for name in methods if name in names or not names]
    for n, d in SIZES if chosen else []:
        best = np.where(np.arange(d) < SPARSITY, 1 / SPARSITY, 0)
        a = rng.integers(2, size=(n, d), dtype=np.int8) * 2.0 - 1
        y = a @ best + rng.choice([-0.5, 0.5], n)
        for name in chosen:
            method, keys, repeats = methods[name]
            runs = [saddlestep(binary, keys, n, d) for _ in range(repeats)]
            ours = min(run["final"]["wall_seconds"] for run in runs)
            theirs, x = best_of(repeats, lambda: method(a, y, runs[0]["privacy"]))
            risks = runs[0]["final"]["excess_risk"], np.sum((x - best) ** 2) / 2
            print(f"{name} {n}x{d}: {ours:.4f} s against {theirs:.4f} s, {theirs / ours:.1f}x;",
                  "excess risk {:.4f} and {:.4f}".format(*risks))
    if "calibrate" in names or not names:
        calibrate(binary)


if __name__ == "__main__":
    main(*sys.argv[1:])
