"""Writes a profile's tables, its summary of claims, and its front page."""

from pathlib import Path

from ..config.experiments import HEADLINES
from ..support.files import write_text
from ..support.text import markdown, markdown_table
from . import captions
from .cells import score
from .claims import claims_page
from .record import PREDICTIONS, RECORD, Results
from .tables import TableReport, with_spread

FIGURES = {
    "figure3.png": "Figure 3: the share of hard regions, and the clustering methods",
    "figure4.png": "Figure 4: t-SNE of f̃ and each sub-domain's z̃",
    "curves.png": "Training curves",
    "counts.png": "Predicted against true counts",
    "subdomains.png": "How images move between sub-domains",
}


def write_pages(results: Results, folder: Path) -> None:
    links = []
    for name, table in results.record.experiments.tables.items():
        report = TableReport(results, name, table)
        write_text(folder / f"{name}.md", report.markdown())
        write_text(folder / "latex" / f"{name}.tex", report.latex())
        write_text(folder / "csv" / f"{name}.csv", report.csv())
        copies = f"[LaTeX](latex/{name}.tex), [CSV](csv/{name}.csv)"
        links.append(f"- [{markdown(report.title)}]({name}.md) ({copies})")
    write_text(folder / "claims.md", claims_page(results))
    write_text(folder / "README.md", _front_page(results, links))


def _front_page(results: Results, links: list[str]) -> str:
    record = results.record
    blocks = [
        f"# {captions.model_name(record)}: the `{record.profile}` profile",
        *captions.banner(record),
    ]
    pairs = [(source, target) for source in record.sources for target in record.datasets]
    rows = [
        [
            label,
            markdown(record.heading(pair)),
            "seen" if pair[1] in pair[0].split("+") else "unseen",
            *(with_spread(score(errors, metric)) for metric in ("mae", "rmse")),
        ]
        for variant, label in HEADLINES.items()
        for pair in pairs
        if (errors := results.errors(variant, pair)) is not None
    ]
    if rows:
        blocks.append(markdown_table([["", "Source → target", "Domain", "MAE", "RMSE"], *rows]))
        blocks.append(markdown(captions.caption(record, pairs)))
        blocks += [captions.GUIDED] if record.profile == "fast" else []
    blocks += ["## Tables", "\n".join([*links, "- [The paper's claims](claims.md)"])]
    blocks.append(
        f"Every measured cell comes from [{PREDICTIONS}]({PREDICTIONS}). [{RECORD}]({RECORD}) "
        "holds the settings that made it."
    )
    if record.runs:
        blocks += [
            "## Figures",
            "Figures 5 and 6 show the dataset's own images, so git ignores them. `dvc repro` "
            "writes them here, as `figure5.png` and `figure6.png`.",
            *(f"### {title}\n\n![{title}]({name})" for name, title in FIGURES.items()),
        ]
    return "\n\n".join(blocks) + "\n"
