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
    record, links = results.record, []
    for name in {path.stem for path in folder.glob("latex/*.tex")} - set(record.tables):
        for stale in (f"{name}.md", f"latex/{name}.tex", f"csv/{name}.csv"):
            (folder / stale).unlink(missing_ok=True)
    for name, table in record.tables.items():
        report = TableReport(results, name, table)
        write_text(folder / f"{name}.md", report.markdown())
        write_text(folder / "latex" / f"{name}.tex", report.latex())
        write_text(folder / "csv" / f"{name}.csv", report.csv())
        copies = f"[LaTeX](latex/{name}.tex), [CSV](csv/{name}.csv)"
        links.append(f"- [{markdown(report.title)}]({name}.md) ({copies})")
    if record.has_benchmarks:
        write_text(folder / "claims.md", claims_page(results))
        links.append("- [The paper's claims](claims.md)")
    else:
        (folder / "claims.md").unlink(missing_ok=True)
    write_text(folder / "README.md", _front_page(results, links))


def _front_page(results: Results, links: list[str]) -> str:
    record = results.record
    blocks = [
        f"# {captions.model_name(record, record.main)}: the `{record.profile}` profile",
        *captions.banner(record),
    ]
    pairs = [(source, target) for source in record.sources for target in record.datasets]
    rows = [
        [
            markdown(label),
            markdown(record.heading(pair)),
            record.domain(pair),
            *(with_spread(score(errors, metric)) for metric in ("mae", "rmse")),
        ]
        for variant, label in ({record.main: record.main} | HEADLINES).items()
        for pair in pairs
        if (errors := results.errors(variant, pair)) is not None
    ]
    if rows:
        blocks.append(markdown_table([["", "Source → target", "Domain", "MAE", "RMSE"], *rows]))
        blocks.append(markdown(captions.caption(record, pairs, record.main)))
        blocks += [captions.GUIDED] if record.profile == "fast" and record.has_benchmarks else []
    blocks += ["## Tables", "\n".join(links)]
    blocks.append(
        f"Every measured cell comes from [{PREDICTIONS}]({PREDICTIONS}). [{RECORD}]({RECORD}) "
        "holds the settings that made it."
    )
    if record.runs:
        blocks += [
            "## Figures",
            "Figures 5 and 6 show the dataset's own images, so git ignores them. `dvc repro` "
            "writes them here, as `figure5.png` and `figure6.png`.",
            *(
                f"### {title}\n\n![{title}]({name})"
                for name, title in FIGURES.items()
                if record.has_benchmarks or "figure" not in name
            ),
        ]
    return "\n\n".join(blocks) + "\n"
