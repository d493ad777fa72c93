"""`python -m tests.bench.same_weights REVISION`: whether it trains the same weights as this code.

Both train each distinct row of `fast` and the methods of `paper` from SHA, on the tests' tiny data.
"""

import io
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from safetensors.numpy import load_file

from tests import tiny

SCRIPT = """
import shutil, sys
from pathlib import Path
from tests import tiny
try:
    from tests.jobs import carry_out, first_job
except ImportError:  # release 0.1.0
    from tests.runs import carry_out, first_job
data, out = map(Path, sys.argv[1:])
for profile in ("fast", "paper"):
    extra = {"shorten.epochs": 3, "profiles.paper.network.output": "abs"}
    for name, row in tiny.project(out, data, profile).experiments.variants.items():
        if profile == "fast" or list(row) in ([], ["method"]):
            run = carry_out(first_job(tiny.project(out, data, profile, extra | row)), targets=())
            shutil.copy(run.folder / "model.safetensors", out / f"{profile}-{name}.safetensors")
"""


def weights(code, data, out):
    tiny.run(code, sys.executable, "-c", SCRIPT, data, out)
    files = {path.stem: load_file(path) for path in out.glob("*.safetensors")}
    return {row: {k: v.tobytes() for k, v in tensors.items()} for row, tensors in files.items()}


def main(revision, scratch):
    archive = subprocess.check_output(["git", "archive", revision], cwd=tiny.ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch / "code", filter="data")
    tiny.shanghaitech(scratch / "data", "A")
    then = weights(scratch / "code", scratch / "data", scratch / "then")
    now = weights(tiny.ROOT, scratch / "data", scratch / "now")
    differing = [row for row in then if then[row] != now.get(row)]
    print(f"{len(then) - len(differing)} of {len(then)} rows have identical weights.")
    sys.exit(f"These differ: {', '.join(differing)}" if differing else 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
