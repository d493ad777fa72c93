"""params.yaml, validated."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, ValidationError, field_validator, model_validator

from ..recipe import (
    Count,
    Density,
    Division,
    Encoder,
    Loss,
    MethodRecipe,
    Model,
    Network,
    Positive,
    Recipe,
    Section,
    Selection,
    SubdomainCount,
    Train,
)
from ..support.errors import UserError

BENCHMARKS = ("sha", "shb", "qnrf", "nwpu")
BENCHMARK_SOURCES = ("sha", "shb", "sha+shb", "qnrf")
PAPERS_METHOD = "dgcc"

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]  # safe in paths and commands
Side = Annotated[int, Field(ge=28, le=4096)]
ProfileName = Literal["demo", "fast", "paper"]


class OwnDataset(Section):
    path: Path
    role: Literal["source", "target", "backgrounds"]
    label: list[str] = []  # this and the next two as the options of `dgcc evaluate`
    empty: bool = False
    skip_unlabelled: bool = False


class Data(Section):
    root: Path
    long_side: Annotated[int, Field(ge=28)]
    fit_shanghaitech: tuple[Side, Side] | None = None
    megapixels: Positive
    own: dict[Name, OwnDataset]

    @field_validator("own")
    @classmethod
    def _names_are_free(cls, own: dict[str, OwnDataset]) -> dict[str, OwnDataset]:
        if taken := [name for name in own if name.lower() in BENCHMARKS]:
            raise ValueError(f"{taken[0]} is the name of a benchmark under data.root")
        return own

    def named(self, *roles: str) -> list[str]:
        return [name for name, dataset in self.own.items() if dataset.role in roles]


class MethodEntry(MethodRecipe):
    profile: ProfileName | None = None  # the only one that has a recipe for it


class Dsdd(Division):
    K: SubdomainCount | None
    K_by_source: dict[str, SubdomainCount]


class Sweep(Section):
    tables: list[str] | None
    row_seeds: Count | None
    sources: list[str] | None = None


class Compute(Section):
    device: Literal["auto", "cuda", "mps", "cpu"]
    workers: Count | None
    launcher: Literal["local", "slurm"]
    partition: str | None
    encoder_folder: Path | None


class Scenes(Section):
    train: Annotated[int, Field(ge=4)]
    test: Count


class Resources(Section):
    threads: Count | None
    gpus: Literal[0, 1]
    memory_gb: Count
    minutes: Count


class Shorten(Section):
    epochs: Count | None
    iterations: Count | None


class Adjustment(Section):
    """What one method changes in a profile.

    A value in `network` or `train` may go by source, as in {sha: 256, other: 512}.
    """

    K: Count | None = None
    encoder: Encoder | None = None
    options: dict[str, float] = {}
    network: dict[str, Any] = {}
    model: dict[str, Any] = {}
    train: dict[str, Any] = {}


class Profile(Section):
    scenes: Scenes | None = None
    encoder: Encoder
    network: Network
    train: Train
    methods: dict[str, Adjustment] = {}
    resources: Resources


class Settings(Section):
    profile: ProfileName
    seeds: Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Field(min_length=1)]
    data: Data
    density: Density
    model: Model
    loss: Loss
    method: str
    methods: dict[Name, MethodEntry]
    dsdd: Dsdd
    selection: Selection
    shorten: Shorten
    sweep: Sweep
    compute: Compute
    profiles: dict[ProfileName, Profile]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds must differ")
        if self.profile not in self.profiles:
            raise ValueError(f"profiles.{self.profile} is missing")
        if (self.profile == "demo") != (self.active.scenes is not None):
            raise ValueError("profiles.demo, and no other profile, has scenes")
        if self.profile == "demo" and self.data.own:
            raise ValueError("data.own needs profile fast or paper: demo draws its own scenes")
        if unknown := {self.method, *self.active.methods} - set(self.methods):
            raise ValueError(
                f"method {min(unknown)} is not among methods: {', '.join(self.methods)}"
            )
        if not self.offers(self.method):
            raise ValueError(
                f"method {self.method} needs profile {self.methods[self.method].profile}"
            )
        if "other" not in self.dsdd.K_by_source:
            raise ValueError("dsdd.K_by_source.other is missing")
        if unknown := set(self.dsdd.K_by_source) - {*self.sources, "other"}:
            raise ValueError(f"dsdd.K_by_source.{min(unknown)} is not a source")
        if unknown := set(self.sweep.sources or []) - set(self.sources):
            raise ValueError(f"sweep.sources: {min(unknown)} is not a source")
        return self

    @property
    def active(self) -> Profile:
        return self.profiles[self.profile]

    @property
    def sources(self) -> list[str]:
        return [*BENCHMARK_SOURCES, *self.data.named("source")]

    @property
    def targets(self) -> list[str]:
        return [*BENCHMARKS, *self.data.named("source", "target")]

    @property
    def method_label(self) -> str:
        """The variant that the main runs are reported as."""
        return {PAPERS_METHOD: "ours", "dgcc-plus": "ours+"}.get(self.method, self.method)

    def offers(self, method: str, profile: ProfileName | None = None) -> bool:
        """False for a method that belongs to another profile; by default, than the active one."""
        own = self.methods[method].profile if method in self.methods else None
        return own in (None, profile or self.profile)

    def recipe(self, source: str, seed: int) -> Recipe:
        profile, method = self.active, self.methods[self.method]
        own = profile.methods.get(self.method, Adjustment())
        train = profile.train.model_dump() | for_source(source, own.train)
        values = self.model_dump(include={"density", "loss", "selection"}) | {
            "seed": seed,
            "K": own.K or self.dsdd.K or _for(source, self.dsdd.K_by_source),
            "megapixels": self.data.megapixels if source in self.data.own else None,
            "method": method.model_dump(exclude={"profile"})
            | {"options": method.options | own.options},
            "dsdd": self.dsdd.model_dump(exclude={"K", "K_by_source"}),
            "encoder": own.encoder or profile.encoder,
            "network": profile.network.model_dump() | for_source(source, own.network),
            "model": self.model.model_dump() | own.model,
            "train": train | self.shorten.model_dump(exclude_none=True),
        }
        return validated(Recipe, values, f"params.yaml: profiles.{self.profile}, for {self.method}")

    def overridden(self, overrides: Mapping[str, Any], origin: str) -> "Settings":
        """A copy with dotted names, as in `dsdd.K`, set to new values."""
        values = self.model_dump()
        for name, value in overrides.items():
            *parents, key = name.split(".")
            section: Any = values
            for parent in parents:
                section = section.get(parent)
                if not isinstance(section, dict):
                    raise UserError(f"{origin}: {name}: no such setting")
            section[key] = deepcopy(value)  # a later name may reach into it
        return validated(Settings, values, origin)


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted name."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        name = f"{prefix}{key}"
        flat |= flattened(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def validated[SectionType: Section](
    kind: type[SectionType], values: Any, origin: str
) -> SectionType:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise UserError("\n".join(_explain(origin, item) for item in error.errors())) from error


def read_yaml[SectionType: Section](kind: type[SectionType], path: Path) -> SectionType:
    try:
        return validated(kind, yaml.safe_load(path.read_bytes()), str(path))
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"{path}: {error}") from error


def for_source(source: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _for(source, value) for name, value in values.items()}


def _for(source: str, value: Any) -> Any:
    return value.get(source, value.get("other")) if isinstance(value, dict) else value


def _explain(origin: str, problem: Mapping[str, Any]) -> str:
    cause = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        cause = "no such setting"
    elif not isinstance(problem["input"], dict):
        cause += f" (got {problem['input']!r})"
    return ": ".join(filter(None, [origin, ".".join(map(str, problem["loc"])), cause]))
