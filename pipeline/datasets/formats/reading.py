"""Recognises annotation files, and chooses among the kinds that a folder holds."""

import csv
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ...support.errors import UserError
from ...support.extras import needing_the_extra
from ...support.files import read_json
from ..matching import ImageIndex
from .annotation import Annotation, Unrecognised
from .coco import read_coco
from .cvat import read_cvat
from .label_studio import read_records, read_task
from .labelme import read_labelme
from .marks import UNCORRECTED, are_uncorrected, as_points
from .spreadsheet import read_counts, read_csv
from .text import TextReader
from .via import read_via, read_via3
from .voc import read_voc

FORMATS = (
    "MATLAB, JHU-Crowd++, Pascal VOC, YOLO, COCO, CVAT, LabelMe, Label Studio, VIA, and CSV with "
    "the columns image,x,y or image,xmin,ymin,xmax,ymax or image,count"
)
ANNOTATION_SUFFIXES = frozenset([".mat", ".xml", ".json", ".csv", ".tsv", ".txt"])

Reader = Callable[[Path, ImageIndex], Iterable[Annotation]]


def read_annotations(
    files: list[Path], images: ImageIndex
) -> tuple[list[Annotation], dict[Path, str]]:
    """The first kind of file that holds points, or else boxes, or else counts.

    Also returns the faults of files that could not be recognised, and so may be unrelated.
    """
    readers: list[tuple[str, Reader]] = [
        (".mat", _read_mat),
        (".xml", _read_xml),
        (".json", _read_json),
        (".csv .tsv", read_csv),
        (".txt", TextReader()),
        (".csv .tsv", read_counts),
    ]
    best: list[Annotation] = []
    unread: dict[Path, str] = {}
    for suffixes, read in readers:
        if read is read_counts and any(note.marks for note in best):
            break
        found = []
        for file in (file for file in files if file.suffix.lower() in suffixes.split()):
            try:
                found += _read_file(file, read, images)
            except Unrecognised as error:
                unread[file] = f"{file}: {error}"
        if any(len(n.points) or any(m.kind == "point" for m in n.marks) for n in found):
            return found, unread
        if found and (not best or _marks_anybody(found) > _marks_anybody(best)):
            best = found
    used = {note.file for note in best}
    return best, {file: fault for file, fault in unread.items() if file not in used}


def _marks_anybody(annotations: list[Annotation]) -> bool:
    return any(note.marks or note.count for note in annotations)


def _read_file(file: Path, read: Reader, images: ImageIndex) -> list[Annotation]:
    try:
        notes = [replace(note, file=file) for note in read(file, images)]
        if not all(note.image and isinstance(note.image, str) for note in notes):
            raise ValueError("an entry names no image; give each its file's name")
        places = np.array([(mark.x, mark.y) for note in notes for mark in note.marks])
        if are_uncorrected(places):
            raise Unrecognised(UNCORRECTED)
        return notes
    except Unrecognised:
        raise
    except UnicodeDecodeError as error:
        raise Unrecognised("not UTF-8 text; save it as UTF-8") from error
    except (json.JSONDecodeError, ElementTree.ParseError, csv.Error, RecursionError) as error:
        raise Unrecognised(f"it is damaged or cut short ({error}); export it again") from error
    except (LookupError, AttributeError, TypeError, OverflowError) as error:
        raise UserError(f"{file}: a field is missing or malformed ({error})") from error
    except (OSError, ValueError, zlib.error) as error:
        raise UserError(f"{file}: {error}") from error


def _read_mat(path: Path, images: ImageIndex) -> Iterator[Annotation]:
    with needing_the_extra(f"{path}: a MATLAB file"):
        from .matlab import read_mat
    return read_mat(path, images)


def _read_xml(path: Path, images: ImageIndex) -> Iterator[Annotation]:
    root = ElementTree.parse(path).getroot()
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # without its namespace
    if root.tag == "annotation":
        yield read_voc(root, path, images)
    elif root.tag == "annotations":
        yield from read_cvat(root, path, images)


def _read_json(path: Path, images: ImageIndex) -> Iterator[Annotation]:
    match document := read_json(path):
        case {"shapes": list()} if "imagePath" in document or path.stem in images:
            yield read_labelme(document, path)
        case {"images": list(), "annotations": list()}:
            yield from read_coco(document)
        case {"img_id": str(image), "points": points}:
            yield Annotation("NWPU-Crowd JSON", image, as_points(points))
        case {"data": dict(), "annotations": list()} | {"data": dict(), "completions": list()}:
            yield from read_task(document)
        case {"task": {"data": dict() as data}, "result": list()}:  # from a target storage
            yield from read_task({"data": data, "annotations": [document]})
        case [{"data": dict()}, *_]:
            for task in document:
                if task.get("annotations") or task.get("completions"):
                    yield from read_task(task)
        case [dict(), *_]:
            yield from read_records(record for record in document if isinstance(record, dict))
        case {"file": dict(), "view": dict(), "metadata": dict()}:
            yield from read_via3(document)
        case dict():
            entries = document.get("_via_img_metadata", document).values()
            if all(isinstance(e, dict) and {"filename", "regions"} <= e.keys() for e in entries):
                yield from read_via(entries)
