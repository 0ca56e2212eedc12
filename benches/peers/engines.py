"""Times saddlestep's engines beside what a user could run instead, in turns, on one machine.

    cargo build --release && python benches/peers/engines.py [threads|pool] [AGENTSxDIM]...

DGTA on the quadratic problem over a ring. Prints each side's median rounds per second, and the
ratio to the best peer. Needs rustc for `threads`, and numpy, jax and numba for `pool`.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BINARY = os.environ.get("SADDLESTEP", HERE.parent.parent / "target" / "release" / "saddlestep")
SIZES = {"threads": ["24x8", "256x8", "1024x8"], "pool": ["24x8", "24x100", "1024x8", "100000x8"]}
TURNS = int(os.environ.get("TURNS", 5))
# These two make OpenBLAS ignore the processor's own kernels.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}


def output(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, env=ENVIRONMENT).stdout


def saddlestep(engine, agents, dim, rounds):
    settings = [
        f"rounds={rounds}",
        f"network.agents={agents}",
        f"problem={{ kind = 'quadratic', dim = {dim} }}",
        "algorithm={ kind = 'dgta', eta_x = 0.001, eta_y = 0.1 }",
        "measure={ every = 0 }",
        "output.report=false",
    ]
    with tempfile.TemporaryDirectory() as out:
        output(BINARY, "run", "quadratic", "--engine", engine, "--out", out, *(f"--set={s}" for s in settings))
        summary = json.loads((Path(out) / "summary.json").read_text())
    assert summary["rounds"] == rounds
    return summary["rounds_per_second"]


def compare(engine, size, scratch):
    agents, dim = map(int, size.split("x"))
    if engine == "threads":
        plain = Path(scratch) / "plain_threads"
        if not plain.exists():
            output("rustc", "-O", "-Ctarget-cpu=native", "--edition=2021", HERE / "plain_threads.rs", "-o", plain)
        rounds, peers = max(200, 50_000 // agents), {"plain threads": [plain]}
    else:
        rounds = max(64, int(8e8 / (agents * (dim * dim + 100))))
        peers = {name: [sys.executable, HERE / "quadratic.py", name] for name in ("jax", "numba")}
    speeds = {name: [] for name in ("saddlestep", *peers)}
    for _ in range(TURNS):
        speeds["saddlestep"].append(saddlestep(engine, agents, dim, rounds))
        for name, command in peers.items():
            speeds[name].append(float(output(*command, agents, dim, rounds)))
    medians = {name: statistics.median(values) for name, values in speeds.items()}
    ratio = medians["saddlestep"] / max(medians[name] for name in peers)
    print(f"{engine:8}{size:>10} ", *(f"{name} {speed:,.0f} " for name, speed in medians.items()), f"{ratio:.2f}x", flush=True)


if __name__ == "__main__":
    sizes = [argument for argument in sys.argv[1:] if argument not in SIZES]
    with tempfile.TemporaryDirectory() as scratch:
        for engine in [argument for argument in sys.argv[1:] if argument in SIZES] or SIZES:
            for size in sizes or SIZES[engine]:
                compare(engine, size, scratch)
