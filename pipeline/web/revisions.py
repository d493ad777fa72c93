"""Keeps one window from overwriting what another has saved."""

import threading
from collections.abc import Callable
from typing import Any

from fastapi import HTTPException
from pydantic import BaseModel

from ..support.files import digest

_saving = threading.Lock()


class Revised[Value](BaseModel):
    value: Value | None
    revision: str  # of the saved value that this one is, or replaces


def revised(value: Any) -> dict[str, Any]:
    plain = value.model_dump() if isinstance(value, BaseModel) else value
    return {"value": plain, "revision": digest(plain)}


def save(change: Revised, read: Callable[[], Any], write: Callable[[Any], None]) -> dict[str, str]:
    """A change that is sent twice, because its answer was lost, is no conflict."""
    revision = revised(change.value)["revision"]
    with _saving:
        if revised(read())["revision"] not in (change.revision, revision):
            raise HTTPException(409, "This was changed in another window.")
        write(change.value)
    return {"revision": revision}
