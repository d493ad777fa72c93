"""Which device and number format to compute with."""

import os
from pathlib import Path

import torch

from ..recipe import Precision
from ..support.errors import UserError
from ..support.threads import core_count

# Faulting in large maps page by page takes a quarter of VGG's time. torch reads this once.
if Path("/sys/kernel/mm/transparent_hugepage").is_dir():
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def list_devices(kind: str = "auto") -> list[torch.device]:
    """Every device of one kind. `auto` prefers CUDA, then MPS, then the CPU."""
    found = {
        "cuda": [torch.device("cuda", index) for index in range(torch.cuda.device_count())],
        "mps": [torch.device("mps")] if torch.backends.mps.is_available() else [],
        "cpu": [torch.device("cpu")],
    }
    devices = next(filter(None, found.values())) if kind == "auto" else found.get(kind)
    if not devices:
        raise UserError(f"device {kind}: this machine has none; use auto or cpu")
    return devices


def uses_bfloat16(device: torch.device, precision: Precision = "auto") -> bool:
    if precision != "auto":
        return precision == "bfloat16"
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def autocast(device: torch.device, precision: Precision) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=uses_bfloat16(device, precision))


def tune(threads: int | None, precision: Precision) -> None:
    """Process-wide settings for training."""
    torch.set_num_threads(threads or core_count())
    torch.set_flush_denormal(True)  # softmax tails are otherwise very slow on a CPU
    allow_tf32(precision)


def allow_tf32(precision: Precision) -> None:
    """A GPU's products then round their factors to ten bits."""
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision != "float32"
