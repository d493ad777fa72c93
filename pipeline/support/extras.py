"""The plain install counts. Everything else needs the `train` extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from .errors import UserError


@contextmanager
def needing_the_extra(subject: str) -> Iterator[None]:
    """Turns a missing package into a message about `subject`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"{subject} needs {error.name}, which comes with the `train` extra. "
            "In a checkout of dgcc, run: pip install '.[train]'"
        ) from error
