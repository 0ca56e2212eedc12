"""Times the robust CNN in saddlestep and in PyTorch, side by side.

    cargo build --release
    SADDLESTEP_DATA=... python benches/peers/cnn.py [--agents N] [--batches 1 32 500]

Both run DSGTA on MNIST over a ring, taking turns. Prints the median samples per second of each
round loop, without set-up or measures. Needs numpy and a CPU build of torch.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCENARIO = """
rounds = {rounds}
network = {{ topology = "ring", agents = {agents} }}
problem = {{ kind = "robust", model = "cnn", gamma = 0.4, solve_steps = 0, measure_test_records = 1 }}
data = {{ dataset = "mnist" }}
algorithm = {{ kind = "dsgta", batch = {batch}, eta_x = 0.01, eta_y = 0.01 }}
measure = {{ every = 0 }}
output = {{ report = false }}
"""


def saddlestep(binary, agents, batch, rounds):
    with tempfile.TemporaryDirectory() as folder:
        scenario, out = Path(folder, "cnn.toml"), Path(folder, "out")
        scenario.write_text(SCENARIO.format(agents=agents, batch=batch, rounds=rounds))
        subprocess.run([binary, "run", scenario, "--out", out, "--quiet"], check=True, stdout=subprocess.DEVNULL)
        return agents * batch * json.loads((out / "summary.json").read_text())["rounds_per_second"]


def pytorch(agents, batch, rounds):
    command = [sys.executable, HERE / "robust_cnn.py", *map(str, (agents, batch, rounds))]
    return float(subprocess.check_output(command))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--binary", default=HERE.parent.parent / "target" / "release" / "saddlestep")
    parser.add_argument("--agents", type=int, default=24)
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 32, 500])
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    print("batch  saddlestep  PyTorch  ratio")
    for batch in args.batches:
        size = args.agents, batch, max(1, 8000 // (args.agents * (batch + 10)))
        pairs = [(saddlestep(args.binary, *size), pytorch(*size)) for _ in range(args.repeats)]
        ours, theirs = map(statistics.median, zip(*pairs))
        print(f"{batch:5}  {ours:10.0f}  {theirs:7.0f}  {ours / theirs:5.2f}", flush=True)


if __name__ == "__main__":
    main()
