import gc

import pytest


@pytest.fixture(autouse=True)
def without_gc_callbacks():
    """Hypothesis leaves one, and the exception that stops an endless loop could land inside it."""
    callbacks = gc.callbacks[:]
    gc.callbacks.clear()
    yield
    gc.callbacks[:] = callbacks
