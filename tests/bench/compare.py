"""`make bench`: the product beside the plain baseline, written to reports/benchmarks.json.

Each side has a process of its own. They take turns, and each keeps its best time.
"""

import argparse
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

from pipeline.model.devices import uses_bfloat16
from pipeline.support.files import write_json
from pipeline.support.threads import core_count
from tests import tiny
from tests.bench import counting, workloads

SIDES, HEADS_PER_SAMPLE = ("baseline", "ours"), 1000
CPU, GPU = torch.device("cpu"), torch.device("cuda")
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


class Report(dict):
    def __init__(self):
        hardware = {
            "cpu": torch.cpu.get_capabilities().get("cpu_name", platform.processor()),
            "cores": core_count(),
            "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
            "torch": torch.__version__,
        }
        super().__init__(hardware=hardware | {"not_measured": {}})

    def add(self, name, unit, baseline, ours):
        self[name] = counting.row(unit, baseline, ours)
        print(name, self[name], flush=True)

    def skip(self, name, reason):
        self["hardware"]["not_measured"][name] = reason
        print(f"{name}: not measured, since {reason}", flush=True)


def measure_cpu(report):
    has_bfloat16 = uses_bfloat16(CPU)
    report["hardware"]["float32_gflops"] = gigaflops(torch.float32)
    report["hardware"]["bfloat16_gflops"] = gigaflops(torch.bfloat16) if has_bfloat16 else None
    seconds, memory = compare(workloads.train_step, "float32", CPU)
    report.add("train_step_fp32", "s", *seconds)
    if has_bfloat16:
        seconds, memory = compare(workloads.train_step, "bfloat16", CPU)
        report.add("train_step", "s", *seconds)
    else:
        report.skip("train_step", "this CPU has no bfloat16")
    report.add("train_memory", "GB", *memory)
    report.add("inference", "s", *compare(workloads.inference, CPU, turns=5)[0])
    if workloads.benchmark("sha"):
        sampled, ours = compare(workloads.density, HEADS_PER_SAMPLE)[0]
        report.add("density", "s", sampled * HEADS_PER_SAMPLE, ours)
    else:
        report.skip("density", "ShanghaiTech is neither in data/raw nor in $DGCC_DATA")


def measure_gpu(report):
    if not torch.cuda.is_available():
        return report.skip("train_step_cuda", "there is no GPU")
    for name, precision in {"train_step_cuda": "auto", "train_step_cuda_fp32": "tf32"}.items():
        report.add(name, "s", *compare(workloads.train_step, precision, GPU, turns=10)[0])
    report.add("inference_cuda", "s", *compare(workloads.inference, GPU, turns=10)[0])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--gpu", action="store_true", help="the GPU alone, to benchmarks-gpu.json")
    report, gpu_only = Report(), parser.parse_args().gpu
    if not gpu_only:
        measure_cpu(report)
    measure_gpu(report)
    write_json(tiny.ROOT / f"reports/benchmarks{'-gpu' * gpu_only}.json", report)


if __name__ == "__main__":
    main()
