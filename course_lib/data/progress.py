"""The one progress bar, which clears itself when the work is done."""

import sys
import threading
from typing import Any

from tqdm import tqdm


def progress(items: Any, unit: str, delay: float = 1, **options: Any) -> tqdm:
    # A notebook paints stderr red, as if something had gone wrong.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    if threading.current_thread() is not threading.main_thread():
        options["disable"] = True  # bars from several threads would garble each other
    return tqdm(items, unit=f" {unit}", delay=delay, leave=False, file=stream, **options)
