"""Photos as they arrive in a request, and as the page shows them."""

import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from fastapi import Request, Response
from PIL import Image

from ..counting.crowd import Crowd
from ..counting.overlays import draw_heatmap
from ..images.decoding import (
    IMAGE_SUFFIXES,
    decode_smaller,
    opened,
    read_pixels,
    to_pixels,
    upright_size,
)
from ..images.scaling import cap_area
from ..support.errors import UserError

SHOWN, THUMBNAIL = 16, 0.03  # megapixels; phones refuse to draw more than the first
IN_MEMORY = 10**6  # bytes of an upload; the rest waits on the disk


@asynccontextmanager
async def uploaded(request: Request) -> AsyncIterator[BinaryIO]:
    """The request's body, or the one file of its form."""
    if request.headers.get("content-type", "").startswith("multipart/form-data"):
        async with request.form(max_files=1) as form:
            files = [part.file for part in form.values() if not isinstance(part, str)]
            if not files:
                raise UserError("The form holds no file. Send one, as in curl -F photo=@a.jpg")
            yield files[0]
    else:
        with SpooledTemporaryFile(IN_MEMORY) as file:
            async for chunk in request.stream():
                file.write(chunk)
            yield cast(BinaryIO, file)


def require_photo(file: BinaryIO, name: str, whole: bool) -> None:
    """Pillow opens more than photos: it would hand PostScript to Ghostscript."""
    file.seek(0)
    with opened(file, name) as image:
        if image.format not in map(Image.registered_extensions().get, IMAGE_SUFFIXES):
            raise UserError(f"{name}: {image.format} is no format for photos. Save it as JPEG.")
        if whole:
            decode_smaller(image, (1, 1))
            image.load()
    file.seek(0)


def picture(photo: Path, megapixels: float) -> Response:
    """Upright, and as JPEG whatever the file's format."""
    with opened(photo) as image:
        size = cap_area(upright_size(image), megapixels)
        decode_smaller(image, size)
        return _as_jpeg(Image.fromarray(to_pixels(image, size)), "private, max-age=86400")


def heatmap(photo: Path, crowd: Crowd) -> Response:
    pixels = read_pixels(photo, crowd.pixels.shape[1::-1])
    return _as_jpeg(draw_heatmap(pixels, crowd.density), "no-store")


def _as_jpeg(image: Image.Image, caching: str) -> Response:
    image.save(content := io.BytesIO(), "JPEG", quality=90)
    return Response(content.getvalue(), headers={"Cache-Control": caching}, media_type="image/jpeg")
