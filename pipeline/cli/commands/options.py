"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Model = Annotated[
    Path | None, Option(help="An .onnx or .safetensors model; by default the shipped one.")
]
Encoder = Annotated[
    Path | None,
    Option(help="A folder with the encoder's model.safetensors.", envvar="DGCC_ENCODER"),
]
Megapixels = Annotated[
    float | None,
    Option(help="Scale larger photos down to this area; by default the model's cap."),
]
Quick = Annotated[
    bool, Option("--quick", help="Count a smaller copy: faster, but it misses more small heads.")
]
Device = Annotated[str, Option(help="auto, cuda, mps or cpu.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
