"""Runs one workload on its peers, each in its own process, and prints a JSON line per result."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from common import THREADS

PEERS = {
    "fountain": ["floor", "taichi"],
    "cloth": ["taichi"],
    "mud": ["taichi"],
    "flock": ["taichi"],
    "nbody": ["rebound"],
    "mesh": ["embree"],
    "boxes": ["jolt", "rapier"],
    "sand": ["taichi"],
    "water": ["taichi"],
}


def run(workload: str, peer: str) -> bool:
    script = Path(__file__).with_name(f"{workload}_{peer}.py")
    env = os.environ | {"OMP_NUM_THREADS": str(THREADS), "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-B", script], env=env, capture_output=True, text=True, check=False
    )
    for line in done.stdout.splitlines():
        if line.startswith('{"workload"'):
            print(line, flush=True)
    if done.returncode:
        print(f"{script.name} failed ({done.returncode}):\n{done.stderr}", file=sys.stderr)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=[*PEERS, "all"])
    parser.add_argument("--peer", help="run this peer only")
    args = parser.parse_args()
    chosen = [
        (workload, peer)
        for workload, peers in PEERS.items()
        for peer in peers
        if args.workload in (workload, "all") and args.peer in (peer, None)
    ]
    if not chosen:
        parser.error(f"no such peer for this workload; the peers are {PEERS}")
    failures = sum(not run(*pair) for pair in chosen)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
