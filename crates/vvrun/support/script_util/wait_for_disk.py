"""Waits for a shared file system."""

import os
import time


def wait_for_disk(filename: str, timeout: float = 30.0, dt: float = 1.0) -> bool:
    """Looks for a path every `dt` seconds. It is an error if it has not appeared in time."""
    end = time.monotonic() + timeout
    while not os.path.exists(filename):
        left = end - time.monotonic()
        if left <= 0:
            raise FileNotFoundError(f"{filename} did not appear within {timeout} s")
        time.sleep(min(dt, left))
    return True
