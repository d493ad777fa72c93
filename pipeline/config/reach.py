"""Which rows a changed setting reaches, so that none fails to take effect in silence."""

from collections.abc import Iterator
from typing import Any

from ..support.errors import UserError
from .experiments import SHARED, Experiments
from .settings import Settings, flattened


def shortfalls(settings: Settings, before: Settings, experiments: Experiments) -> Iterator[str]:
    """A sentence on each setting that differs from `before`, and leaves some row as it was."""

    def recipes(of: Settings) -> dict[str, list[Any]]:
        rows = {name: experiments.settings_of(name, of) for name in experiments.variants}
        return {name: [s.recipe(role, 0).used() for role in of.sources] for name, s in rows.items()}

    now, old = recipes(settings), flattened(before.model_dump())
    for name, value in flattened(settings.model_dump()).items():
        if name.split(".")[0] in (*SHARED, "method") or ".resources." in name or ".scenes." in name:
            continue
        if old.get(name, value) == value:
            continue
        try:
            then = recipes(settings.overridden({name: old[name]}, ""))
        except UserError:  # the old value does not go with another change
            continue
        missed = [row for row in now if now[row] == then[row]]
        if len(missed) == len(now):
            yield f"{name} has no effect in profile {settings.profile}"
        elif 2 * len(missed) > len(now):
            yield f"{name} reaches only {', '.join(row for row in now if row not in missed)}"
        elif missed:
            yield f"{name} does not reach {', '.join(missed)}, which set their own or use none"
