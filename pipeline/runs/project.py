"""The DVC project in the working directory: its settings, and where its outputs go."""

import os
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..config.experiments import Experiments
from ..config.settings import Settings, read_yaml
from ..datasets.benchmarks import find_benchmarks
from ..datasets.catalog import Catalog
from ..datasets.samples import Split
from ..recipe import Density
from ..support.errors import UserError
from ..support.files import digest


@dataclass
class Project:
    settings: Settings
    folder: Path = Path()
    home: Path = Path()  # the real repository, even while DVC runs a temporary copy in `folder`

    @classmethod
    def open(cls) -> "Project":
        home = Path(os.environ.get("DVC_ROOT", ".")).absolute()
        return cls(read_yaml(Settings, Path("params.yaml")), home=home)

    @property
    def store(self) -> Path:
        """What can be rebuilt, named by what made it. Every experiment shares it."""
        return self.home / "data" / "store"

    @property
    def outputs(self) -> Path:
        return self.folder / "data" / self.settings.profile

    @property
    def reports(self) -> Path:
        return self.folder / "reports" / self.settings.profile

    @property
    def imports(self) -> Path:
        """The results of runs that another machine trained. Git holds them."""
        return self.home / "reports" / "imported"

    @property
    def catalog_file(self) -> Path:
        return self.outputs / "datasets" / "catalog.json"

    @cached_property
    def experiments(self) -> Experiments:
        experiments = read_yaml(Experiments, self.folder / "experiments.yaml").within(self.settings)
        experiments.check_against(self.settings)
        return experiments

    @cached_property
    def dataset_folders(self) -> dict[str, Path]:
        """Where this machine has each role's images."""
        data = self.settings.data
        if self.settings.active.scenes:
            return {role: self.outputs / "datasets" / role for role in self.settings.targets}
        own = {name: self.home / dataset.path for name, dataset in data.own.items()}
        return find_benchmarks(self.home / data.root) | own

    @cached_property
    def catalog(self) -> Catalog:
        if not self.catalog_file.exists():
            raise UserError(f"{self.catalog_file} is missing: run `dvc repro density` first")
        return Catalog.load(self.catalog_file, self.dataset_folders)

    def density_file(self, split: Split, density: Density) -> Path:
        """The density stage's, unless a table's row asks for other Gaussians."""
        usual = self.settings.density
        if (density.kernel, density.sigma) == (usual.kernel, usual.sigma):
            return self.outputs / "density" / f"{split.name}.h5"
        return stored_density(self.store, split, density)


def stored_density(store: Path, split: Split, density: Density) -> Path:
    gaussian = density.kernel, density.sigma
    return store / "density" / f"{split.name}-{digest(split.fingerprint, gaussian)}.h5"


def is_forced() -> bool:
    """Whether DVC runs this stage although nothing that it depends on has changed."""
    if "DVC_STAGE" not in os.environ:
        return False
    from dvc.repo import Repo  # slow to import

    with Repo() as repo:
        return not any(dep.status() for dep in repo.stage.get_target(os.environ["DVC_STAGE"]).deps)


def run_stage(stage: Callable[[Project], None]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that jobs are stopped too
    try:
        stage(Project.open())
    except UserError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The next `dvc repro` goes on from here.")
