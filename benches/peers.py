"""Times saddlestep beside what a user could run instead, in turns, on one machine.

    cargo build --release --features mpi
    python benches/peers.py [COMPARISON...]

With no name, it runs them all. Each is a script in benches/peers, which says what it needs and
takes further options. One that fails is named at the end, and does not stop the rest.
"""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMPARISONS = {
    "threads": ["engines.py", "threads"],
    "pool": ["engines.py", "pool"],
    "frameworks": ["engines.py", "frameworks"],
    "scale": ["scale.py"],
    "robust": ["robust.py"],
    "cnn": ["cnn.py"],
    "private": ["private.py", HERE.parent / "target" / "release" / "saddlestep"],
    "readers": ["readers.py"],
}

if __name__ == "__main__":
    names = sys.argv[1:] or list(COMPARISONS)
    if not set(names) <= set(COMPARISONS):
        sys.exit(f"the comparisons are {', '.join(COMPARISONS)}")
    failed = []
    for name in names:
        print(f"\n== {name}", flush=True)
        script, *arguments = COMPARISONS[name]
        if subprocess.run([sys.executable, HERE / "peers" / script, *arguments]).returncode:
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
