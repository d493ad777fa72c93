"""The DVC project in the working directory: its settings, and where its outputs go."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..config.experiments import Experiments
from ..config.settings import Settings, read_yaml
from ..datasets.catalog import Catalog
from ..support.errors import UserError


@dataclass
class Project:
    settings: Settings
    store: Path
    folder: Path = Path()

    @classmethod
    def open(cls) -> "Project":
        return cls(read_yaml(Settings, Path("params.yaml")), default_store())

    @property
    def outputs(self) -> Path:
        return self.folder / "data" / self.settings.profile

    @property
    def reports(self) -> Path:
        return self.folder / "reports" / self.settings.profile

    @cached_property
    def experiments(self) -> Experiments:
        experiments = read_yaml(Experiments, self.folder / "experiments.yaml").within(self.settings)
        experiments.check_against(self.settings)
        return experiments

    @cached_property
    def catalog(self) -> Catalog:
        path = self.outputs / "catalog.json"
        if not path.exists():
            raise UserError(f"{path} is missing: run `dvc repro` first")
        return Catalog.load(path)

    def pointer(self, path: Path) -> str:
        """How a manifest refers to a file in the store."""
        return path.relative_to(self.store).as_posix()


def run_stage(stage: Callable[[Project], None]) -> None:
    try:
        stage(Project.open())
    except UserError as error:
        sys.exit(f"error: {error}")


def project_root() -> Path:
    """The real repository, even while DVC runs a temporary copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).absolute()


def default_store() -> Path:
    return project_root() / "data" / "store"
