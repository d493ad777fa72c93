"""Decides which of a dataset's marks are heads."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...support.errors import UserError
from .annotation import Annotation
from .marks import HEAD_WORDS, Mark, as_points, words

PERSON_WORDS = {"person", "persons", "people", "pedestrian", "pedestrians", "human", "body"}
NAMELESS_WORDS = {"object", "item", "default", "class"}
TALLEST_HEAD = 1.7  # median height over width: 1.2 for heads, 2.4 for pedestrians


def with_heads(annotations: list[Annotation], labels: Collection[str]) -> list[Annotation]:
    """Every point is a head, as is a head box's centre. Boxes of people give a count alone.

    `labels` names the marks that are heads, and leaves all others out.
    """
    if not labels:
        heads, people = _box_labels(annotations)
        return [_placed(note, heads, people) if note.marks else note for note in annotations]
    known = {mark.label for note in annotations for mark in note.marks}
    if unknown := set(labels) - known:
        raise UserError(
            f"{annotations[0].file}: nothing is labelled {_listed(unknown)}; "
            f"the labels are {_listed(known) or 'none'}"
        )
    chosen = (replace(n, marks=[m for m in n.marks if m.label in labels]) for n in annotations)
    return [_placed(note, set(labels), set()) for note in chosen]


def _box_labels(annotations: list[Annotation]) -> tuple[set[str], set[str]]:
    """The labels of head boxes, or else those of whole people."""
    files = {}  # where each label was seen
    for note in annotations:
        has_points = any(mark.kind == "point" for mark in note.marks)
        for mark in note.marks:
            # Among points, a shape with another name is a zone or the like.
            if mark.kind in ("box", "region") and (
                not (has_points and mark.label) or words(mark.label) & HEAD_WORDS
            ):
                files[mark.label] = note.file
    labels = set(files)
    heads = {label for label in labels if words(label) & HEAD_WORDS}
    people = {label for label in labels - heads if words(label) & PERSON_WORDS}
    if not (others := labels - heads - people):
        return (heads, set()) if heads else (set(), people)
    if len(labels) == 1 and words(*labels) <= NAMELESS_WORDS | {"face", "faces"}:
        boxes = [m for note in annotations for m in note.marks if m.label in labels and m.width]
        tall = np.median([box.height / box.width for box in boxes] or [1]) > TALLEST_HEAD
        return (set(), labels) if tall else (labels, set())
    raise UserError(
        f"{files[min(others)]}: shapes are labelled {_listed(labels)}, and it is unclear which "
        "are heads. Name each that is with --label, or keep only those and label them head."
    )


def _placed(note: Annotation, heads: set[str], people: set[str]) -> Annotation:
    points = as_points([(mark.x, mark.y) for mark in note.marks if mark.kind == "point"])
    counted = heads if len(points) else heads | people
    shapes = [m for m in note.marks if m.kind in ("box", "region") and m.label in counted]
    if any(shape.kind == "region" for shape in shapes):
        raise UserError(
            f"{note.file}: {note.image} has a crowd region, brush mask or cuboid, which gives no "
            "count. Mark each head with a point or a box."
        )
    centres = [(box.x, box.y) for box in shapes if box.label in heads and not _holds(box, points)]
    points = np.concatenate([points, as_points(centres)])
    unplaced = sum(mark.kind == "somebody" for mark in note.marks)
    unplaced += sum(shape.label in people for shape in shapes)
    if unplaced:
        return replace(note, points=as_points([]), bare_count=len(points) + unplaced)
    return replace(note, points=points)


def _holds(box: Mark, points: np.ndarray) -> bool:
    """A point inside a head's box marks the same head."""
    return bool((abs(points - (box.x, box.y)) * 2 <= (box.width, box.height)).all(axis=1).any())


def _listed(labels: set[str]) -> str:
    return ", ".join(map(repr, sorted(labels)[:20])) + ", ..." * (len(labels) > 20)
