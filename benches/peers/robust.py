"""Times the robust linear classifiers on `pool` beside the same recurrence in JAX, in turns.

    cargo build --release && SADDLESTEP_DATA=... python benches/peers/robust.py [CASE]...

A case is a9a or mnist, with -full or -16 for the batch. SADDLESTEP_DATA holds libsvm/a9a and mnist/.
Gradient tracking over a ring of 24, in double precision, without measures, set-up or compilation.
Prints each side's median rounds per second and their ratio. At full batch, both must reach the same x.
Needs numpy, jax and scikit-learn.
"""

import gzip
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from engines import BINARY, TURNS, output

AGENTS, GAMMA, ETA_X = 24, 20.0, 0.05
# The rounds of one turn.
CASES = {"a9a-full": 100, "a9a-16": 10_000, "mnist-full": 6, "mnist-16": 500}


def load(name, scratch):
    """Each agent's records and one-hot targets, and the settings that give saddlestep the same."""
    folder = Path(os.environ["SADDLESTEP_DATA"])
    if name == "a9a":
        from sklearn.datasets import load_svmlight_file

        # JAX needs equal shares.
        lines, file = (folder / "libsvm" / "a9a").read_text().splitlines(True), Path(scratch) / "a9a"
        file.write_text("".join(lines[: len(lines) // AGENTS * AGENTS]))
        records, labels = load_svmlight_file(file)
        records, targets = records.toarray(), (labels > 0)[:, None].astype(float)
        model, source = "logistic", f"file = '{file}'"
    else:
        images, labels = (
            np.frombuffer(gzip.open(folder / "mnist" / f"train-{part}-ubyte.gz").read(), np.uint8, offset=header)
            for part, header in (("images-idx3", 16), ("labels-idx1", 8))
        )
        records, targets = images.reshape(len(labels), -1) / 255, np.eye(10)[labels]
        model, source = "softmax", "dataset = 'mnist'"
    settings = [
        f"problem={{ kind = 'robust', model = '{model}', gamma = {GAMMA} }}",
        f"data={{ {source}, partition = 'contiguous' }}",
    ]
    return [array.reshape(AGENTS, -1, array.shape[1]) for array in (records, targets)], settings


def with_jax(data, batch, rounds):
    """A function that runs the rounds, and returns their speed and the agents' x."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    (_, count, width), classes = data[0].shape, data[1].shape[2]
    agent = np.arange(AGENTS)[:, None]

    def mix(v):
        return (jnp.roll(v, 1, 0) + v + jnp.roll(v, -1, 0)) / 3

    def gradients(x, y, records, targets):
        """The gradient in x, and the default step in y, which is half the way to R Wᵀ/2γ."""
        if classes == 1:
            residuals = jax.nn.sigmoid(jnp.einsum("nmd,nd->nm", y, x)) - targets[..., 0]
            h, pull = jnp.einsum("nm,nmd->nd", residuals, y), residuals[..., None] * x[:, None]
        else:
            weights, biases = x[:, :width], x[:, width:]
            residuals = jax.nn.softmax(y @ weights + biases) - targets
            # This order is faster than yᵀR, and no slower than automatic differentiation.
            h = jnp.concatenate([(residuals.mT @ y).mT, residuals.sum(1, keepdims=True)], 1)
            pull = jnp.einsum("nmc,ndc->nmd", residuals, weights)
        return h / y.shape[1], pull / (4 * GAMMA) - (y - records) / 2

    def ascend(x, y, data, drawn):
        if batch is None:
            h, step = gradients(x, y, *data)
            return h, y + step
        h, step = gradients(x, y[agent, drawn], *(array[agent, drawn] for array in data))
        return h, y.at[agent, drawn].add(step, mode="promise_in_bounds")

    def loop(state, data, draws):
        def one_round(number, state):
            x, y, g, h = state
            x = mix(x - ETA_X * g)
            h_next, y = ascend(x, y, data, draws[number + 1])
            return x, y, mix(g + h_next - h), h_next

        return jax.lax.fori_loop(0, rounds, one_round, state)

    @jax.jit
    def start(data, draws):
        x = jnp.zeros((AGENTS, width) if classes == 1 else (AGENTS, width + 1, classes))
        h, y = ascend(x, data[0], data, draws[0])
        return x, y, h, h + 0

    # The draws are made beforehand, and not timed.
    draws = np.random.default_rng(0).integers(count, size=(rounds + 1, AGENTS, batch or 1), dtype=np.int32)
    given = jax.device_put((data, draws))
    compiled = jax.jit(loop, donate_argnums=0).lower(jax.eval_shape(start, *given), *given).compile()

    def run():
        state = jax.block_until_ready(start(*given))
        began = time.perf_counter()
        x = jax.block_until_ready(compiled(state, *given))[0]
        return rounds / (time.perf_counter() - began), np.asarray(x).reshape(AGENTS, -1)

    return run


def saddlestep(settings, batch, rounds):
    method = "kind = 'dgta'" if batch is None else f"kind = 'dsgta', batch = {batch}"
    settings = [
        *settings,
        f"rounds={rounds}",
        f"network={{ topology = 'ring', agents = {AGENTS} }}",
        f"algorithm={{ {method}, eta_x = {ETA_X} }}",
        "measure={ every = 0 }",
        "output.report=false",
    ]
    with tempfile.TemporaryDirectory() as out:
        overrides = (f"--set={setting}" for setting in settings)
        output(BINARY, "run", "quickstart", "--quiet", "--engine", "pool", "--out", out, *overrides)
        summary = json.loads((Path(out) / "summary.json").read_text())
        x = np.load(Path(out) / "final.npz")["x"]
    assert summary["rounds"] == rounds
    return summary["rounds_per_second"], x


def compare(case):
    """Prints one case's line, and returns the ratio."""
    name, batch = case.split("-")
    batch, rounds = None if batch == "full" else int(batch), CASES[case]
    with tempfile.TemporaryDirectory() as scratch:
        data, settings = load(name, scratch)
        peer = with_jax(data, batch, rounds)
        turns = [(saddlestep(settings, batch, rounds), peer()) for _ in range(TURNS)]
    ours, theirs = (statistics.median(speed for speed, _ in side) for side in zip(*turns))
    (_, x), (_, expected) = turns[0]
    gap = np.abs(x - expected).max() / np.abs(expected).max()
    # Mini-batches differ in their draws.
    assert batch or gap < 1e-12, f"x differs by {gap}"
    same = "" if batch else f"  x within {gap:.0e}"
    print(f"robust  {case:>10}  saddlestep {ours:,.1f}  jax {theirs:,.1f}  {ours / theirs:.2f}x{same}", flush=True)
    return ours / theirs


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        compare(case)
