"""`make bench`: the product beside the plain baseline, written to reports/benchmarks.json.

Each side has a process of its own. They take turns, and each keeps its best time.
"""

import multiprocessing
import os
import platform
import resource
import sys
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

import torch

from pipeline.devices import core_count, uses_bfloat16
from pipeline.files import write_json
from tests import tiny
from tests.bench import workloads

SIDES, HEADS_PER_SAMPLE = ("baseline", "ours"), 1000
CPU = torch.device("cpu")
_work = None


def _set_up(workload, side, *arguments):
    global _work
    if side == "baseline":
        os.environ["THP_MEM_ALLOC_ENABLE"] = "0"  # torch's default, which the product changes
    _work = workload(side, *arguments)


def _time_once():
    """Seconds, and the process's peak memory so far in GB."""
    started = time.perf_counter()
    _work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.perf_counter() - started, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def compare(workload, *arguments, turns=2):
    """Each side's best seconds, and each side's peak memory."""
    context = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        pools = [
            stack.enter_context(
                ProcessPoolExecutor(1, context, _set_up, (workload, side, *arguments))
            )
            for side in SIDES
        ]
        rounds = torch.tensor(
            [[p.submit(_time_once).result() for p in pools] for _ in range(turns)]
        )
    return rounds[..., 0].amin(dim=0).tolist(), rounds[..., 1].amax(dim=0).tolist()


def gigaflops(dtype):
    a = torch.randn(2048, 2048, dtype=dtype)
    return round(2 * 2048**3 / min(timeit.repeat(lambda: a @ a, number=1, repeat=10)) / 1e9)


def main():
    has_bfloat16, has_cuda = uses_bfloat16(CPU), torch.cuda.is_available()
    hardware = {
        "cpu": torch.cpu.get_capabilities().get("cpu_name", platform.processor()),
        "cores": core_count(),
        "float32_gflops": gigaflops(torch.float32),
        "bfloat16_gflops": gigaflops(torch.bfloat16) if has_bfloat16 else None,
        "gpu": torch.cuda.get_device_name() if has_cuda else None,
        "torch": torch.__version__,
    }
    report = {"hardware": hardware | {"not_measured": {}}}

    def add(name, unit, baseline, ours):
        ratio = round(baseline / ours, 2)
        report[name] = {
            "baseline": round(baseline, 3),
            "ours": round(ours, 3),
            "ratio": ratio,
            "unit": unit,
        }
        print(name, report[name], flush=True)

    def skip(name, reason):
        report["hardware"]["not_measured"][name] = reason
        print(f"{name}: not measured, since {reason}", flush=True)

    seconds, memory = compare(workloads.train_step, "float32", CPU)
    add("train_step_fp32", "s", *seconds)
    if has_bfloat16:
        seconds, memory = compare(workloads.train_step, "bfloat16", CPU)
        add("train_step", "s", *seconds)
    else:
        skip("train_step", "this CPU has no bfloat16")
    add("train_memory", "GB", *memory)
    add("inference", "s", *compare(workloads.inference, turns=5)[0])
    if workloads.benchmark("sha"):
        sampled, ours = compare(workloads.density, HEADS_PER_SAMPLE)[0]
        add("density", "s", sampled * HEADS_PER_SAMPLE, ours)
    else:
        skip("density", "ShanghaiTech is neither in data/raw nor in $DGCC_DATA")
    if has_cuda:
        add("train_step_cuda", "s", *compare(workloads.train_step, "auto", torch.device("cuda"))[0])
    else:
        skip("train_step_cuda", "there is no GPU")
    write_json(tiny.ROOT / "reports/benchmarks.json", report)


if __name__ == "__main__":
    main()
