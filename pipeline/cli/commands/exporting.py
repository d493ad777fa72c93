"""The command that turns a trained model into an ONNX file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Encoder


def export(
    model: Annotated[Path, Argument(help="A .safetensors model.")],
    out: Annotated[Path, Option(help="The .onnx file to write.")],
    int8: Annotated[
        bool, Option("--int8", help="Matrix products in 8 bits: smaller, and faster on a CPU.")
    ] = False,
    encoder: Encoder = None,
) -> None:
    """Write a model as one ONNX file, which counts without torch."""
    from ...counting.export import writing
    from ...support.outputs import printable

    writing.export(model, out, int8, encoder)
    print(printable(f"Wrote {out}, {out.stat().st_size / 1e6:.1f} MB"))
