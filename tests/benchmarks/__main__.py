"""Run the benchmarks and print Markdown tables: python -m tests.benchmarks [NAME ...]"""

import importlib
import itertools
import os
import sys
from pathlib import Path

# One thread each. The libraries read these as they are imported.
os.environ |= {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
    "TQDM_DISABLE": "1",
}


def cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return str(value)


def print_tables(rows):
    for columns, group in itertools.groupby(rows, key=tuple):
        print("\n| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
        for row in group:
            print("| " + " | ".join(map(cell, row.values())) + " |", flush=True)


everything = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
for name in sys.argv[1:] or everything:
    module = importlib.import_module(f"tests.benchmarks.bench_{name}")
    print(f"\n## {name}")
    print_tables(module.run())
    if hasattr(module, "scale"):
        print_tables(module.scale())
