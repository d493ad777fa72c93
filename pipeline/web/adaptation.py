"""Adapts the model in a process of its own, which gives its memory back and can be stopped."""

import multiprocessing
import re
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from fastapi import HTTPException

from ..datasets.folder import Labelled
from ..support.errors import UserError
from ..support.extras import needing_the_extra
from ..support.files import read_json, write_json
from ..support.outputs import check_outputs, printable
from .album import Album

FOLDER, VERSION = "dgcc-models", 1
DIED = "Adapting ended early, perhaps for lack of memory. The terminal may say more."


class Adaptation:
    """Each run starts from the given model, and writes a new file with its outcome beside it."""

    def __init__(self, album: Album, base: Path | None, **options: Any) -> None:
        self._album, self._base, self._options = album, base, options
        self._lock = threading.Lock()
        self._process: BaseProcess | None = None
        self._share, self._error = 0.0, ""
        self._origin = {"version": VERSION, "base": base and str(base.resolve())}
        self._outcome: dict[str, Any] | None = None
        self._model: Path | None = None
        for model in map(self._numbered, self._numbers()):  # the newest from this base
            with suppress(UserError, OSError, ValueError, AttributeError):
                outcome = read_json(album.inside(model.with_suffix(".json")))
                if outcome.items() >= self._origin.items():
                    self._model, self._outcome = model, outcome

    def model(self) -> Path:
        if not (self._model and self._model.is_file()):
            raise HTTPException(404, "There is no adapted model. Adapt one in the page.")
        return self._album.inside(self._model)

    def status(self) -> dict[str, Any]:
        with self._lock:
            outcome = self._outcome and self._outcome | {"file": printable(str(self._model))}
            share = self._share if self._process else None
            return {"share": share, "error": printable(self._error), "outcome": outcome}

    def start(self) -> None:
        with self._lock:
            if self._process:
                raise HTTPException(409, "The model is being adapted already.")
            if not (frames := self._album.labelled()):
                raise UserError("Confirm at least one photo first.")
            out = self._album.inside(self._numbered(max(self._numbers(), default=0) + 1))
            check_outputs([out], [])
            context = multiprocessing.get_context("spawn")
            news, sender = context.Pipe(duplex=False)
            with sender:
                work = sender, frames, out, self._base
                process = context.Process(target=_adapt, args=work, kwargs=self._options)
                process.start()
            self._process, self._share, self._error = process, 0, ""
        threading.Thread(target=self._follow, args=(process, news, out), daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            process.terminate()

    def _follow(self, process: BaseProcess, news: Connection, out: Path) -> None:
        """The process sends shares, and then an outcome or an error's message."""
        ending: Any = DIED
        with news, suppress(EOFError):
            while isinstance(message := news.recv(), float):
                self._share = message
            ending = message
        process.join()
        with self._lock:
            if process is not self._process:  # it was stopped
                return
            self._process = None
            if isinstance(ending, str):
                self._error = ending
                return
            for check in ending["checks"]:
                check["name"] = self._album.name(check.pop("path"))
            self._model, self._outcome = out, self._origin | ending
            write_json(out.with_suffix(".json"), self._outcome)

    def _numbered(self, number: int) -> Path:
        return self._album.folder / FOLDER / f"adapted-{number}.safetensors"

    def _numbers(self) -> list[int]:
        files = filter(self._album.holds, (self._album.folder / FOLDER).glob("*"))
        found = (re.fullmatch(r"adapted-(\d+)\.safetensors", file.name) for file in files)
        return sorted(int(match[1]) for match in found if match)


def _adapt(
    sender: Connection, frames: Labelled, out: Path, base: Path | None, **options: Any
) -> None:
    """If the server dies, the next report fails and ends this process too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which stops this
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that scratch files go
    try:
        with needing_the_extra("Adapting"):
            from ..adapting.adapt import adapt
        outcome = adapt(
            frames, out, base, report=lambda share: sender.send(float(share)), **options
        )
    except BrokenPipeError:
        return
    except (UserError, OSError) as error:
        return sender.send(str(error))
    checks = [
        {"path": c.path, "truth": int(c.truth), "before": float(c.before), "after": float(c.after)}
        for c in outcome.checks
    ]
    sender.send({"trained": outcome.trained, "summary": outcome.summary, "checks": checks})
