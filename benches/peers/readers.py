"""Times saddlestep's readers beside pandas, scikit-learn and NetworkX, and its set-up at two sizes.

    cargo build --release
    python benches/peers/readers.py [--only NAME ...] [--folder DIR]

"read" is `Source::load` in a process that has read the file before, as is the peer's time.
"set-up" is the whole of `saddlestep check`, from the start of the process, and is what stands beside
NetworkX. Each is the least of three timings, but NetworkX is timed once.
Needs numpy, pandas, scikit-learn and networkx.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

ROOT = Path(__file__).resolve().parents[2]
RANDOM = np.random.default_rng(0)
ON_DATA = "network = {{ topology = 'ring', agents = 4 }}\ndata.file = '{}'\nproblem = {{ kind = 'robust', model = 'softmax', gamma = 5 }}"
ON_GRAPH = "network.file = '{}'\nproblem = {{ kind = 'quadratic', dim = 1, dual_dim = 1 }}"
REST = "\nrounds = 1\nengine = 'pool'\nalgorithm = { kind = 'dgta', eta_x = 0.01 }"


def labelled(features):
    return pd.DataFrame(features).add_prefix("x").assign(label=RANDOM.integers(0, 3, len(features)))


def pixels(rows):
    return RANDOM.integers(0, 256, (rows, 784)) * (RANDOM.random((rows, 784)) < 0.2)


def graph(size):
    return nx.circulant_graph(size, [1, 7, 50, 333])


def as_r_writes(path, frame):
    frame.rename(index=str).astype({"label": str}).to_csv(path, quoting=csv.QUOTE_NONNUMERIC)


def as_libsvm(path, features):
    dump_svmlight_file(features, RANDOM.integers(0, 3, len(features)), str(path))


# Each file's peer, and its writer at 1 or 10 times the size.
FILES = {
    "floats.csv": (pd.read_csv, lambda path, n: labelled(RANDOM.normal(size=(2000 * n, 50))).to_csv(path)),
    "short.csv": (pd.read_csv, lambda path, n: labelled(RANDOM.random((40000 * n, 5)).round(3)).to_csv(path)),
    "pixels.csv": (pd.read_csv, lambda path, n: labelled(pixels(600 * n)).to_csv(path, index=False)),
    "quoted.csv": (pd.read_csv, lambda path, n: as_r_writes(path, labelled(RANDOM.random((10000 * n, 20)).round(4)))),
    "pixels.svm": (load_svmlight_file, lambda path, n: as_libsvm(path, pixels(600 * n))),
    "graph.txt": (nx.read_edgelist, lambda path, n: nx.write_edgelist(graph(10000 * n), path, data=False)),
    "graph.gml": (nx.read_gml, lambda path, n: nx.write_gml(graph(4000 * n), path)),
    "graph.graphml": (nx.read_graphml, lambda path, n: nx.write_graphml(graph(4000 * n), path)),
}


def least(work, times=3):
    def seconds():
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return min(seconds() for _ in range(times))


def build_bench():
    command = ["cargo", "bench", "--bench", "readers", "--no-run", "--message-format=json"]
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    return next(m["executable"] for m in messages if m.get("target", {}).get("name") == "readers")


def measure(path, peer, arguments):
    scenario = path.with_name(path.name + ".toml")
    is_graph = "-graph." in path.name
    scenario.write_text((ON_GRAPH if is_graph else ON_DATA).format(path.name) + REST)
    check = [arguments.binary, "check", scenario]
    set_up = least(lambda: subprocess.run(check, check=True, stdout=subprocess.DEVNULL))
    line = f"{path.name:18}{path.stat().st_size / 1e6:6.1f} MB  set-up {1e3 * set_up:6.1f} ms"
    ours = set_up
    if not is_graph:
        ours = float(subprocess.check_output([arguments.bench], env=os.environ | {"TIME_FILE": str(path)}))
        line += f"  read {1e3 * ours:6.1f} ms"
    theirs = least(lambda: peer(str(path)), 1 if is_graph else 3)
    print(f"{line}  {peer.__name__} {1e3 * theirs:6.1f} ms  {theirs / ours:.1f}x", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--binary", default=ROOT / "target/release/saddlestep")
    parser.add_argument("--bench", help="the `readers` benchmark, if it is already built")
    parser.add_argument("--only", nargs="+", choices=FILES, default=FILES)
    parser.add_argument("--folder", type=Path, help="where to keep the files between runs")
    arguments = parser.parse_args()
    arguments.bench = arguments.bench or build_bench()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.only:
            peer, write = FILES[name]
            for times in (1, 10):
                path = Path(arguments.folder or scratch, f"{times}x-{name}")
                if not path.exists():
                    write(path, times)
                measure(path, peer, arguments)


if __name__ == "__main__":
    main()
