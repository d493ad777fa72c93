"""experiments.yaml, validated: the variants, the tables that show them, and the paper's claims."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ..recipe import Section
from ..support.errors import UserError
from .settings import PAPERS_METHOD, Name, Settings, flattened

OURS = "ours"
HEADLINES = {OURS: "Ours", "ours+": "Ours+"}  # they get every seed, and a profile's front page
SHARED = ("profile", "seeds", "data", "sweep", "compute")  # the same for every run of a sweep

Pair = tuple[str, str]  # source, target
Metric = Literal["mae", "rmse"]
VariantName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.+=-]*$")]


def seeds_of(variant: str, main: str, seeds: list[int], row_seeds: int | None) -> list[int]:
    return seeds if variant in (*HEADLINES, main) else seeds[:row_seeds]


class Table(Section):
    title: str
    pairs: dict[str, list[str]]
    rows: dict[str, str | None]
    metrics: list[Metric] = ["mae", "rmse"]
    ablation: bool = True  # show each row's difference from the reference
    reference: str = OURS
    embed: bool = False  # also embed each run's features, for Figure 4
    unless: dict[str, list[Any]] = {}  # values of settings under which its labels would be false

    @property
    def columns(self) -> list[Pair]:
        return [(source, target) for source, targets in self.pairs.items() for target in targets]

    @property
    def variants(self) -> list[str]:
        return [variant for variant in self.rows.values() if variant]


class Order(Section):
    better: list[str]
    than: list[str]
    source: str | None = None


class Claim(Section):
    text: str
    orders: list[Order] = []
    separates: dict[str, bool] = {}
    leads: str | None = None


class Experiments(Section):
    variants: dict[VariantName, dict[str, Any]]
    tables: dict[Name, Table]
    claims: list[Claim] = []
    left_out: list[str] = Field([], exclude=True)  # which tables `within` dropped, and why

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        if self.variants.get(OURS) != {}:
            raise ValueError(
                f"variants.{OURS} must be {{}}: it is the paper's method as params.yaml sets it"
            )
        named = {variant for table in self.tables.values() for variant in table.variants}
        named.update(table.reference for table in self.tables.values())
        for claim in self.claims:
            named.update(claim.separates, *(order.better + order.than for order in claim.orders))
            if claim.leads and claim.leads not in self.tables:
                raise ValueError(f"{claim.leads} is not among the tables")
        if unknown := named - set(self.variants):
            raise ValueError(f"{min(unknown)} is not among the variants")
        if taken := [name for name in self.tables if name.lower() in ("readme", "claims")]:
            raise ValueError(f"tables.{taken[0]}: that name belongs to another report")
        for name, overrides in self.variants.items():
            if shared := [key for key in overrides if key.split(".")[0] in SHARED]:
                raise ValueError(f"variants.{name}: {shared[0]} cannot differ between rows")
        return self

    def within(self, settings: Settings) -> Self:
        """The rows and tables that these settings can give, and a table for the user's datasets."""
        variants = {
            name: overrides
            for name, overrides in self.variants.items()
            if settings.offers(overrides.get("method", PAPERS_METHOD))
        }
        main, own = settings.method_label, settings.data.named("source", "target")
        variants.setdefault(main, {"method": settings.method})
        if self.model_copy(update={"variants": variants}).settings_of(main, settings) != settings:
            raise UserError(
                f"experiments.yaml: variants.{main} must be method {settings.method} alone"
            )
        values, tables, left_out = flattened(settings.model_dump()), {}, []
        for name, table in self.tables.items():
            if causes := [key for key, bad in table.unless.items() if values.get(key) in bad]:
                left_out.append(f"{name} is left out, since {causes[0]} is {values[causes[0]]}")
            elif table.reference in variants:
                rows = {label: v for label, v in table.rows.items() if not v or v in variants}
                tables[name] = table.model_copy(update={"rows": rows})
        if own:
            pairs = {s: settings.targets if s in own else own for s in settings.sources}
            rows = {HEADLINES.get(main, main): main}
            tables.setdefault(
                "own",
                Table(
                    title="Your datasets", pairs=pairs, rows=rows, ablation=False, reference=main
                ),
            )
        return self.model_copy(
            update={"variants": variants, "tables": tables, "left_out": left_out}
        )

    def settings_of(self, variant: str, settings: Settings) -> Settings:
        """A row is the paper's method unless it names another, whatever the main runs are."""
        overrides = {"method": PAPERS_METHOD} | self.variants[variant]
        return settings.overridden(overrides, f"experiments.yaml: variants.{variant}")

    def check_against(self, settings: Settings) -> None:
        for variant in self.variants:
            varied = self.settings_of(variant, settings)
            for source in settings.sources:
                varied.recipe(source, seed=0)
        if unknown := set(settings.sweep.tables or []) - set(self.tables):
            raise UserError(
                f"params.yaml: sweep.tables: {min(unknown)} is no table under these settings"
            )
        for name, table in self.tables.items():
            for source, target in table.columns:
                if source not in settings.sources or target not in settings.targets:
                    raise UserError(
                        f"experiments.yaml: tables.{name}.pairs: {source} to {target}: the sources "
                        f"are {settings.sources} and the targets {settings.targets}"
                    )
