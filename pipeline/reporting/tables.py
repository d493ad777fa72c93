"""One table as Markdown, LaTeX and CSV."""

import re
from collections.abc import Sequence

from ..config.experiments import OURS, Metric, Pair, Table
from ..support import text
from . import captions
from .cells import Cell, Estimate, table_cells
from .published import MARKS
from .record import SEEDS_FOR_SPREAD, Results


def display_name(name: str) -> str:
    """`table3` is `Table 3`."""
    return re.sub(r"^(table|figure)(\d)", r"\1 \2", name).capitalize()


def with_spread(estimate: Estimate) -> str:
    return f"{estimate.mean:.1f}" + ("" if estimate.spread is None else f" ± {estimate.spread:.1f}")


def signed(estimate: Estimate) -> str:
    """An end that rounds to zero keeps its sign, which decides a verdict."""
    interval = " [{:+.1f}, {:+.1f}]".format(*estimate.interval) if estimate.interval else ""
    return f"{estimate.mean:+z.1f}{interval}".replace("-", "−")


class TableReport:
    def __init__(self, results: Results, name: str, table: Table) -> None:
        results = results.paired([table.reference, *table.variants]) if table.ablation else results
        self.record, self.table = results.record, table
        self.title = f"{display_name(name)}: {table.title}"
        self.cells = table_cells(results, name, table)
        self.absent = [pair for pair in table.columns if self.record.absent(pair)]
        self.present = [pair for pair in table.columns if pair not in self.absent]

    def markdown(self) -> str:
        """Pairs that lack a dataset follow the measured ones, in a table of their own."""

        def rendered(pairs: Sequence[Pair]) -> str:
            rows = [[text.markdown(cell) for cell in row] for row in self._grid(pairs)]
            return text.markdown_table(rows)

        blocks = [f"# {text.markdown(self.title)}", *captions.banner(self.record)]
        blocks += [rendered(self.present or self.absent), *map(text.markdown, self._notes())]
        if self.present and self.absent:
            lacking = sorted({title for pair in self.absent for title in self.record.absent(pair)})
            reason = f"No {' or '.join(lacking)} data was found below `data.root`."
            blocks += ["## Not run", reason, rendered(self.absent)]
        return "\n\n".join(blocks) + "\n"

    def latex(self) -> str:
        """Needs the booktabs and adjustbox packages. Pairs are grouped as in the Markdown."""
        tabulars = [_tabular(self._grid(pairs)) for pairs in (self.present, self.absent) if pairs]
        notes = [captions.GENERATED] if self.record.is_generated else []
        caption = text.latex(" ".join([f"{self.table.title}.", *notes, *self._notes()]))
        return "\n".join([
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{caption}}}",
            *(f"\\medskip\n{tabular}\\par" for tabular in tabulars),
            r"\end{table*}",
        ]) + "\n"  # fmt: skip

    def csv(self) -> str:
        columns = "row,variant,source,target,metric,mean,sd,difference,low,high,published,note"
        rows: list[Sequence[object]] = [columns.split(",")]
        for label, cells in self.cells.items():
            for pair, cell in cells.items():
                for metric in self.table.metrics:
                    names = label, self.table.rows[label], *map(self.record.name, pair), metric
                    rows.append([*names, *_numbers(cell, metric), cell.gap])
        return text.to_csv(rows)

    def _grid(self, pairs: Sequence[Pair]) -> list[list[str]]:
        header = [""]
        rows = [[f"{label} {self._marks(label)}".strip()] for label in self.cells]
        for pair in pairs:
            cells = [row[pair] for row in self.cells.values()]
            columns = {m.upper(): [_score(cell, m) for cell in cells] for m in self.table.metrics}
            if any(cell.difference for cell in cells):
                columns["ΔMAE"] = [signed(c.difference) if c.difference else "" for c in cells]
            first, *others = columns
            header += [f"{self.record.heading(pair)} {first}", *others]
            for row, *values in zip(rows, *columns.values(), strict=True):
                row += values
        return [header, *rows]

    def _marks(self, label: str) -> str:
        printed = [cell.published for cell in self.cells[label].values() if cell.published]
        applies = {
            "†": self.table.rows[label] is None,
            "‡": any(figures.adapts for figures in printed),
            "§": any(figures.later for figures in printed),
        }
        return "".join(mark for mark in MARKS if applies[mark])

    def _notes(self) -> list[str]:
        cells = [cell for row in self.cells.values() for cell in row.values()]
        main = self.record.main if self.table.reference == self.record.main else OURS
        notes = [captions.caption(self.record, self.table.columns, main)]
        seeds = min(map(self.record.seeds_of, self.table.variants), default=self.record.seeds)
        if seeds != self.record.seeds:
            notes[0] += (
                f" Rows other than ours and ours+ use only seed {', '.join(map(str, seeds))}."
            )
        if any(cell.published for cell in cells):
            notes.append("Figures in parentheses are published.")
            if self.record.profile == "fast":
                notes[-1] += f" {captions.GUIDED}"
        if any(cell.difference for cell in cells):
            notes.append(
                f"ΔMAE is the row's MAE less that of {self.table.reference}: below zero is better. "
                "It is blank where the two are the same run."
            )
            if len(self.record.seeds) >= SEEDS_FOR_SPREAD:
                notes[-1] += " Its 95 % interval is a paired bootstrap over images and seeds."
        used = "".join(map(self._marks, self.cells))
        if marks := [f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in used]:
            notes.append(" ".join(marks))
        return notes


def _tabular(grid: list[list[str]]) -> str:
    header, *rows = (" & ".join(map(text.latex, row)) + r" \\" for row in grid)
    return "\n".join([
        r"\begin{adjustbox}{max width=\textwidth}",
        rf"\begin{{tabular}}{{l{'r' * (len(grid[0]) - 1)}}}",
        r"\toprule", header, r"\midrule", *rows, r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
    ])  # fmt: skip


def _score(cell: Cell, metric: Metric) -> str:
    shown = cell.gap
    if estimate := cell.scores.get(metric):
        shown = with_spread(estimate)
    if cell.published and metric in cell.published.scores:
        shown += f" ({cell.published.scores[metric]:.1f})"
    return shown.strip() or "–"


def _numbers(cell: Cell, metric: Metric) -> list[float | None]:
    score, change = cell.scores.get(metric), cell.difference if metric == "mae" else None
    numbers = [
        *((score.mean, score.spread) if score else (None, None)),
        change.mean if change else None,
        *(change.interval if change and change.interval else (None, None)),
        cell.published.scores.get(metric) if cell.published else None,
    ]
    return [None if number is None else round(number, 3) for number in numbers]
