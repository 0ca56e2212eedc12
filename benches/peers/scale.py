"""Times saddlestep beside itself: one core and two, `pool` and two ranks, and two sizes of torus.

    cargo build --release --features mpi && python benches/peers/scale.py

Prints medians of turns. Needs mpirun, taskset and 3 GiB of memory.
"""

import resource

from engines import in_turns, saddlestep

MPIRUN = "mpirun --allow-run-as-root -n 2 --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo".split()
MLP = [
    "problem={ kind = 'robust', model = 'mlp', hidden = 128, gamma = 5, solve_steps = 0 }",
    "data.dataset=digits",
]

if __name__ == "__main__":
    for name, case in [("quadratic 24x100", (24, 100, 20_000)), ("mlp on the digits", (24, 1, 600, *MLP))]:
        one, two, ranks = in_turns(
            {
                "one core": lambda: saddlestep("pool", *case, launcher=["taskset", "-c", "0"]),
                "two cores": lambda: saddlestep("pool", *case, "workers=2"),
                "two ranks": lambda: saddlestep("mpi", *case, launcher=MPIRUN),
            }
        ).values()
        print(f"{name}: two cores {two / one:.2f}x one; two ranks {ranks / two:.2f}x two cores", flush=True)

    def nanoseconds(agents, rounds):
        return lambda: 1e9 / agents / saddlestep("pool", agents, 8, rounds, "network.topology=torus")

    small, large = in_turns({"small": nanoseconds(100_000, 500), "large": nanoseconds(1_000_000, 100)}).values()
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    print(f"torus, ns an agent and round: {small:.1f} at 100,000, {large:.1f} at 1,000,000 ({large / small:.2f}x); {peak:.2f} GiB")
