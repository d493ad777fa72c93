"""The settings that decide one training run. params.yaml documents each of them."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
SubdomainCount = Annotated[int, Field(ge=2, le=64)]
Feature = Literal["z", "f", "f_tilde", "z_tilde", "image"]
Precision = Literal["auto", "float32", "tf32", "bfloat16"]

OWN_ENCODERS = ("dinov2-s", "vgg16", "vgg16-bn", "vgg19", "tiny-vit", "tiny-vgg")
PATCH = 14  # pixels along one side of a frozen encoder's cell


class Section(BaseModel):
    # Validated, a default of 1 is the 1.0 that a file would give, and so hashes the same.
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True
    )


class Density(Section):
    kernel: Annotated[int, Field(ge=1, le=101)]
    sigma: Positive
    scale: Positive

    @field_validator("kernel")
    @classmethod
    def _has_a_centre(cls, kernel: int) -> int:
        if kernel % 2 == 0:
            raise ValueError("must be odd")
        return kernel


class Encoder(Section):
    """One of OWN_ENCODERS, or any model of timm's. The tiny ones are untrained, for tests."""

    name: Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
    revision: str | None = None  # of its weights on the hub; by default a pinned one
    taps: tuple[Annotated[int, Field(ge=1, le=48)], ...] = ()
    tile: Annotated[int, Field(ge=PATCH, le=1036)] | None = None
    # These are for timm's models.
    tune_from: Count | None = None
    scale: Annotated[float, Field(ge=0.25, le=4)] = 1
    cell: Annotated[int, Field(ge=2, le=32)] = 8

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.cached and not (self.taps and self.tile and max(self.taps) <= 12):
            raise ValueError(f"{self.name} needs tile, and taps from 1 to 12")
        if self.from_timm and not self.taps:
            raise ValueError(
                f"{self.name} needs taps, unless it is one of {', '.join(OWN_ENCODERS)}"
            )
        if self.from_timm and self.tile and self.tile % self.cell:
            raise ValueError("tile must be a multiple of cell")
        if not self.from_timm and (self.tune_from, self.scale, self.cell) != (None, 1, 8):
            raise ValueError(f"tune_from, scale and cell are for timm's models, not {self.name}")
        if len(set(self.taps)) < len(self.taps):
            raise ValueError("taps must differ")
        return self

    @property
    def from_timm(self) -> bool:
        return self.name not in OWN_ENCODERS

    @property
    def cached(self) -> bool:
        """Whether the network reads this encoder's stored features, and not the pixels."""
        return self.name in ("dinov2-s", "tiny-vit")

    @property
    def width(self) -> int:
        """Channels of a transformer block, or of VGG's first convolution."""
        return {"dinov2-s": 384, "tiny-vgg": 4}.get(self.name, 64)

    @property
    def stride(self) -> int:
        """Pixels along one side of a cell of the network's input and output."""
        return PATCH if self.cached else 1

    @property
    def channels(self) -> int:
        """Values in a cell of the network's input."""
        return self.width * len(self.taps) if self.cached else 3


class Network(Section):
    width: Annotated[int, Field(ge=4)]
    channels: Count
    dropout: Annotated[float, Field(ge=0, lt=1)]
    scaled_logits: bool
    gain: Positive
    output: Literal["relu", "abs", "softplus"]


class Model(Section):
    branches: Literal["both", "invariant", "none"]
    M: Annotated[int, Field(ge=2, le=65536)]
    N: Annotated[int, Field(ge=2, le=65536)]


class Loss(Section):
    rec: Weight
    orth: Weight
    S: Annotated[float, Field(ge=0, le=100)]


class MethodRecipe(Section):
    file: str  # in pipeline/methods
    gradient: Literal["meta", "agree", "mean"]
    options: dict[str, float] = {}


class Division(Section):
    """DSDD, apart from K."""

    E: Count | None
    feature: Feature
    method: Literal["kmeans", "gmm", "spectral", "random"]
    thumbnail: Annotated[int, Field(ge=28, le=1024)]
    dimensions: Count


class Selection(Section):
    rule: Literal["validation", "source_test"]
    fraction: Annotated[float, Field(gt=0, le=0.5)]


class Train(Section):
    epochs: Count
    settling: Share = 0
    iterations: Count | None
    crop: Annotated[int, Field(ge=28, le=2048)]
    batch: Count
    over_heads: Share
    over_gaps: Share
    shots: Annotated[int, Field(ge=0, le=100)] = 0
    from_shots: Share = 0
    zoom: (
        tuple[Annotated[float, Field(ge=0.1, le=1)], Annotated[float, Field(ge=1, le=10)]] | None
    ) = None
    toning: Share = 0.4
    degraded: Share = 0
    pasted: Share = 0
    backgrounds: Share = 0
    jitter: bool
    optimizer: Literal["adam", "adamw"]
    schedule: Literal["constant", "cosine"]
    lr: Positive
    encoder_lr: Positive = 1
    layer_decay: Annotated[float, Field(gt=0, le=1)] = 1
    inner_lr: Weight
    weight_decay: Weight
    clip: bool
    density_loss: Literal["squared", "transport", "poisson"] = "squared"
    density_weight: Positive
    precision: Precision
    validate_from: Count
    validate_every: Count

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.over_heads + self.over_gaps > 1:
            raise ValueError("over_heads and over_gaps must not add up to more than 1")
        if self.pasted + self.backgrounds > 1:
            raise ValueError("pasted and backgrounds must not add up to more than 1")
        return self

    @property
    def restages(self) -> bool:
        return bool(self.zoom or self.degraded or self.pasted or self.backgrounds)

    def phase(self, epoch: int) -> range:
        """The epochs, from 0, that share this one's schedule: the first, or those that settle."""
        first = max(1, round(self.epochs * (1 - self.settling)))
        return range(first) if epoch < first else range(first, self.epochs)

    def validates_after(self, epoch: int) -> bool:
        """Epochs count from 1. The last is always validated."""
        due = (
            epoch >= self.validate_from and (epoch - self.validate_from) % self.validate_every == 0
        )
        return due or epoch == self.epochs


class Recipe(Section):
    """One run's settings, with the profile and K resolved. Model files carry it."""

    seed: int
    K: Count
    megapixels: Positive | None  # the cap on a user's own images, which counting then keeps
    density: Density
    encoder: Encoder
    network: Network
    model: Model
    loss: Loss
    method: MethodRecipe
    dsdd: Division
    selection: Selection
    train: Train

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.train.crop % (multiple := self.crop_multiple):
            raise ValueError(f"train.crop must be a multiple of {multiple} for {self.encoder.name}")
        if (self.train.jitter or self.train.restages) and self.encoder.cached:
            raise ValueError(
                "train.jitter, zoom, degraded, pasted and backgrounds need pixels, and "
                f"{self.encoder.name}'s features are cached"
            )
        if not (self.encoder.cached or self.encoder.from_timm) and (
            self.train.shots or self.train.density_loss == "transport"
        ):
            raise ValueError("train.shots and train.density_loss: transport do not suit a VGG")
        if self.divides and self.K < 2:
            raise ValueError("K must be at least 2 where sub-domains are used")
        return self

    @property
    def crop_multiple(self) -> int:
        if self.encoder.from_timm:
            return self.encoder.tile or self.encoder.cell
        return PATCH if self.encoder.cached else 16

    @property
    def branches(self) -> str:
        return self.model.branches if self.method.file == "dgcc" else "none"

    @property
    def divides(self) -> bool:
        """Whether anything in the run uses sub-domains."""
        return self.method.gradient != "mean" or self.branches == "both"

    @property
    def clustering_feature(self) -> Feature:
        available = {"none": (), "invariant": ("f", "f_tilde"), "both": (self.dsdd.feature,)}
        return self.dsdd.feature if self.dsdd.feature in available[self.branches] else "image"

    def used(self) -> dict[str, Any]:
        """The settings that reach training, so that the others never retrain a run."""
        used = self.model_dump(mode="json")
        used["dsdd"]["feature"], used["model"]["branches"] = self.clustering_feature, self.branches
        idle = {
            "model.N loss.orth": self.branches != "both",
            "model.M loss.rec": self.branches == "none",
            "network.channels network.dropout network.scaled_logits network.gain": self.branches
            == "none",
            "loss.S": self.branches == "none" or self.loss.rec == 0,
            "train.density_loss train.density_weight": self.method.file != "dgcc",
            "train.from_shots": not self.train.shots,
            "encoder.tune_from encoder.scale encoder.cell": not self.encoder.from_timm,
            "train.encoder_lr train.layer_decay": not self.encoder.tune_from,
            "train.over_gaps": self.train.restages,
            "train.toning": not self.train.restages,
            "train.inner_lr": self.method.gradient != "meta",
            "dsdd.method": not self.divides,
            "dsdd.E dsdd.feature dsdd.thumbnail dsdd.dimensions": (
                not self.divides or self.dsdd.method == "random"
            ),
            "selection.fraction": self.selection.rule != "validation",
        }
        for name in " ".join(names for names, unused in idle.items() if unused).split():
            section, key = name.split(".")
            del used[section][key]
        return used
