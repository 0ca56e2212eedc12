"""Times saddlestep's engines beside what a user could run instead, in turns, on one machine.

    cargo build --release && python benches/peers/engines.py [threads|pool|frameworks] [AGENTSxDIM]...

Gradient tracking on the quadratic problem over a ring. Prints each side's median rounds per second,
and the ratio to each peer. `threads` needs rustc; `pool` needs numpy, jax and numba. `frameworks`
sets the threads engine beside DISROPT, which needs mpi4py and mpirun, and decent-bench, which needs
Python 3.13; if that is another interpreter, name it in DECENT_BENCH_PYTHON. They only minimize, so
there saddlestep has no y either.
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
SIZES = {
    "threads": ["24x8", "256x8", "1024x8"],
    "pool": ["24x8", "24x100", "1024x8", "100000x8", "2000x3", "1024x9", "5000x17"],
    "frameworks": ["24x100"],
}
TURNS = int(os.environ.get("TURNS", 5))
# These two make OpenBLAS ignore the processor's own kernels.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}


def output(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT).stdout


def saddlestep(engine, agents, dim, rounds, *more, launcher=()):
    """Rounds per second of the round loop."""
    settings = [
        f"rounds={rounds}",
        f"network.agents={agents}",
        f"problem={{ kind = 'quadratic', dim = {dim} }}",
        "algorithm={ kind = 'dgta', eta_x = 0.001, eta_y = 0.1 }",
        "measure={ every = 0 }",
        "output.report=false",
        *more,
    ]
    with tempfile.TemporaryDirectory() as out:
        overrides = (f"--set={setting}" for setting in settings)
        output(*launcher, BINARY, "run", "quadratic", "--quiet", "--engine", engine, "--out", out, *overrides)
        summary = json.loads((Path(out) / "summary.json").read_text())
    assert summary["rounds"] == rounds
    return summary["rounds_per_second"]


def in_turns(sides):
    """The median result of each function, by its name."""
    turns = [[side() for side in sides.values()] for _ in range(TURNS)]
    return dict(zip(sides, map(statistics.median, zip(*turns))))


def peer(*command):
    return lambda: float(output(*command).split()[-1])


def sides(comparison, agents, dim, scratch):
    if comparison == "frameworks":
        size = ["--agents", agents, "--dim", dim, "--rounds"]
        python = os.environ.get("DECENT_BENCH_PYTHON", sys.executable)
        return {
            "saddlestep": lambda: saddlestep("threads", agents, dim, 10_000, "problem.dual_dim=0"),
            "decent-bench": peer(python, HERE / "time_decent_bench.py", *size, 2000),
            "DISROPT": peer(sys.executable, HERE / "time_disropt.py", "--gradient", "numpy", *size, 200),
        }
    if comparison == "threads":
        plain = Path(scratch) / "plain_threads"
        if not plain.exists():
            output("rustc", "-O", "-Ctarget-cpu=native", "--edition=2021", HERE / "plain_threads.rs", "-o", plain)
        rounds, peers = max(200, 50_000 // agents), {"plain threads": [plain]}
    else:
        rounds = max(64, int(8e8 / (agents * (dim * dim + 100))))
        peers = {name: [sys.executable, HERE / "quadratic.py", name] for name in ("jax", "numba")}
    own = {"saddlestep": lambda: saddlestep(comparison, agents, dim, rounds)}
    return own | {name: peer(*command, agents, dim, rounds) for name, command in peers.items()}


if __name__ == "__main__":
    sizes = [argument for argument in sys.argv[1:] if argument not in SIZES]
    with tempfile.TemporaryDirectory() as scratch:
        for comparison in [argument for argument in sys.argv[1:] if argument in SIZES] or SIZES:
            for size in sizes or SIZES[comparison]:
                speeds = in_turns(sides(comparison, *map(int, size.split("x")), scratch))
                own = speeds.pop("saddlestep")
                ratios = (f"{name} {speed:,.0f} ({own / speed:.2f}x)" for name, speed in speeds.items())
                print(f"{comparison:10}{size:>9}  saddlestep {own:,.0f}", *ratios, sep="  ", flush=True)
