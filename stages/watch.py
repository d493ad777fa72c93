"""Leaves a new stamp whenever DVC sees a dataset of `data.own` change, so that `density` reruns."""

import sys
import time
from pathlib import Path

if __name__ == "__main__":
    Path(sys.argv[1]).write_text(f"{time.time_ns()}\n")
