"""Results in reports/ that still hold, so that another machine need not train them again."""

from ..reporting.record import PREDICTIONS, RECORD, Results, RunFacts
from .plan import Entry
from .project import Project

Outcome = tuple[RunFacts, list[list[float]]]  # with each target's counts; none after a failure


class ReportedRuns:
    """The demo takes none: it is there to show the stages at work."""

    def __init__(self, project: Project) -> None:
        self._facts: dict[str, RunFacts] = {}  # by the run's name
        self._counts: dict[tuple[str, str | None], list[float]] = {}  # and the test split's
        exist = all((project.reports / name).exists() for name in (RECORD, PREDICTIONS))
        if project.settings.profile == "demo" or not exist:
            return
        results = Results.load(project.reports)
        for facts in results.record.runs:
            if facts.run not in self._facts or facts.silhouette is not None:
                self._facts[facts.run] = facts
            for target, dataset in results.record.datasets.items():
                rows = results.rows(facts.variant, (facts.source, target))
                if rows is not None and (
                    counts := rows.predicted[rows.seed == facts.seed].tolist()
                ):
                    self._counts[facts.run, dataset.fingerprint] = counts

    def outcome(self, entry: Entry) -> Outcome | None:
        """None unless the run's name and each target's images and heads are as recorded."""
        name, job = entry.run.folder.name, entry.job
        if (facts := self._facts.get(name)) is None:
            return None
        if facts.failure:
            return facts, []
        if job.embeds and facts.silhouette is None:
            return None
        keys = [(name, split.fingerprint) for split in job.targets]
        if not all(key in self._counts for key in keys):
            return None
        return facts, [self._counts[key] for key in keys]
