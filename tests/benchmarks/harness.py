"""Timing for the benchmarks: both sides in one run, interleaved, by their medians.

A module `bench_<name>.py` defines `run()`, which yields a `race(...)` per comparison, and may
define `scale()`, which yields a `footprint(...)` per size. To run one module:

    python -m tests.benchmarks <name>
"""

import json
import statistics
import subprocess
import sys
from time import perf_counter


def timed(call):
    began = perf_counter()
    result = call()
    return perf_counter() - began, result


def race(work, ours, peer_name, peer, *, agree, repeats=5, scale=1.0):
    """Time two calls without arguments. The first call of each, which compiles, stands apart.

    `agree(our_result, peer_result)` must hold. `scale` multiplies the peer's time, for a peer
    that is given a smaller part of the same work.
    """
    our_first, our_result = timed(ours)
    peer_first, peer_result = timed(peer)
    if not agree(our_result, peer_result):
        raise AssertionError(f"{work}: our answer and that of {peer_name} differ.")
    pairs = [(timed(ours)[0], timed(peer)[0] * scale) for _ in range(repeats)]
    our_time, peer_time = (statistics.median(side) for side in zip(*pairs, strict=True))
    return {
        "work": work,
        "peer": peer_name,
        "ours (ms)": 1000 * our_time,
        "peer (ms)": 1000 * peer_time,
        "lead": peer_time / our_time,
        "our first call (ms)": 1000 * our_first,
        "peer's first call (ms)": 1000 * peer_first,
    }


def footprint(work, setup, statement):
    """Time of `statement`, and peak memory of a fresh process that runs `setup` and then it."""
    program = (
        f"import time\n{setup}\nbegan = time.perf_counter()\n{statement}\n"
        "took = time.perf_counter() - began\n"
        "status = dict(line.split(':', 1) for line in open('/proc/self/status'))\n"
        "print([took, int(status['VmHWM'].split()[0]) / 1024])"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, megabytes = json.loads(done.stdout.splitlines()[-1])
    return {"work": work, "time (s)": seconds, "peak memory (MB)": megabytes}
