"""An exported model, on ONNX Runtime."""

import functools
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime

from ...images.cells import fill_in_tiles, grid_of
from ...support.errors import UserError
from ...support.threads import core_count, ordered_map
from ..onnx_file import FORMAT_KEY, FORMAT_VERSION, INPUT, OUTPUT, Description

CPU = "CPUExecutionProvider"
PROVIDERS = {"cuda": "CUDAExecutionProvider", "cpu": CPU}  # `auto` takes the first it finds
# A graph cannot make the runtime open another file without one of these words.
OUTSIDE_REFERENCES = (b"location", b"EPContext")


def provider_for(device: str) -> str | None:
    available = onnxruntime.get_available_providers()
    wanted = PROVIDERS.values() if device == "auto" else [PROVIDERS.get(device)]
    return next((provider for provider in wanted if provider in available), None)


class OnnxRuntime:
    """`content` stands in for the bytes of `path`."""

    def __init__(self, path: Path, device: str, content: bytes | None = None) -> None:
        if not (provider := provider_for(device)):
            raise UserError(
                f"device {device}: the installed ONNX Runtime has none. Use auto or cpu, use a "
                ".safetensors model, or for cuda replace onnxruntime with onnxruntime-gpu."
            )
        self.path, self.cores = path, _usable_cores()
        self.is_on_cpu, self.threads = provider == CPU, self.cores  # threads for each image
        content = path.read_bytes() if content is None else content
        self._session = functools.cache(functools.partial(_session, content, provider))
        with self._damage_explained():
            if any(word in content for word in OUTSIDE_REFERENCES):
                raise ValueError("it refers to other files")
            metadata = self._session(self.threads).get_modelmeta().custom_metadata_map
            if int(metadata.get(FORMAT_KEY, 0)) > FORMAT_VERSION:
                raise UserError(f"{path}: written by a newer dgcc; upgrade to read it")
            self.about = Description.from_metadata(metadata)
        if device != "auto" and provider not in self._session(self.threads).get_providers():
            raise UserError(f"device {device}: ONNX Runtime could not start it; use auto or cpu")

    def heads(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 [H, W, 3] to heads in each cell, [h, w]."""
        about = self.about
        cells = np.empty(grid_of(pixels.shape, about.cell), np.float32)
        fill_in_tiles(cells, self._run, pixels, about.cell, about.window, about.reach)
        return cells

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], most: int
    ) -> Generator[Result, None, None]:
        return ordered_map(work, items, min(self.cores, most), self._sharing_cores)

    @contextmanager
    def _sharing_cores(self, workers: int) -> Iterator[None]:
        """One image per core is faster than every core on each image."""
        self.threads = self.cores // workers if self.is_on_cpu else self.cores
        try:
            self._session(self.threads)  # once, before the workers ask for it
            yield
        finally:
            self.threads = self.cores

    def _run(self, pixels: np.ndarray) -> np.ndarray:
        with self._damage_explained():
            (heads,) = self._session(self.threads).run([OUTPUT], {INPUT: pixels})
            if heads.shape != grid_of(pixels.shape, self.about.cell):
                raise ValueError(f"it gives {heads.shape} cells for {pixels.shape} pixels")
        return heads

    @contextmanager
    def _damage_explained(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no other base
            if "alloc" in str(error):
                raise UserError(f"{self.path}: out of memory. Lower --megapixels.") from error
            raise UserError(
                f"{self.path}: damaged, or not a dgcc model ({str(error).strip()}). Copy it "
                "again, or make one with `dgcc export`."
            ) from error


def _usable_cores() -> int:
    """OMP_NUM_THREADS caps them, as it does for torch."""
    cap = os.environ.get("OMP_NUM_THREADS", "")
    return min(core_count(), int(cap)) if cap.isdecimal() and int(cap) else core_count()


def _session(content: bytes, provider: str, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it would keep a block for every size of photo
    options.log_severity_level = 4  # errors arrive as exceptions too
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle between photos
    providers = [*dict.fromkeys([provider, CPU])]
    return onnxruntime.InferenceSession(content, options, providers, enable_fallback=False)
