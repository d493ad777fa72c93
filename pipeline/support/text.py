"""Keeps users' text as text in CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

FORMULA = re.compile(r"'*[=+\-@\t\r]")  # what a spreadsheet would run, or that behind quotes
LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "→": r"$\rightarrow$",
    "±": r"$\pm$",
    "Δ": r"$\Delta$",
    "−": "$-$",
    "–": "--",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "§": r"$^\S$",
    "[": "{[}",
} | {char: "\\" + char for char in "&%$#_{}"}


def spreadsheet_safe(text: str) -> str:
    return "'" + text if FORMULA.match(text) else text


def spreadsheet_original(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    safe = ([spreadsheet_safe(c) if isinstance(c, str) else c for c in row] for row in rows)
    csv.writer(out, lineterminator="\n").writerows(safe)
    return out.getvalue()


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_|<>~&$]|\](?=[(\[:]))", r"\\\1", " ".join(text.splitlines()))


def markdown_table(rows: Sequence[Sequence[str]], numeric: bool = True) -> str:
    """A header and rows of cells that are Markdown already."""
    rule = [":--"] + ["--:" if numeric else ":--"] * (len(rows[0]) - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]])


def latex(text: str) -> str:
    return text.translate(str.maketrans(LATEX))
