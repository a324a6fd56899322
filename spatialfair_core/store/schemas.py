"""The stored form of every JSON document, frozen by version.

A released schema never changes: tests/stored/schemas.json holds it to that. A live class is read
and written by these attribute names, so to rename one of its fields, rename the attribute here and
give it the stored key as `Field(alias=...)`. To store anything new, add a version. Its defaults say
what earlier files meant, and its `upgrade` does whatever else they need.
"""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Json = dict[str, Any]
Figure = float | None


class Schema(BaseModel):
    model_config = ConfigDict(defer_build=True, populate_by_name=True, protected_namespaces=())

    @classmethod
    def upgrade(cls, earlier: Json) -> Json:
        """The fields of the version before, as this one has them."""
        return earlier


# Version 1, from release 0.1.0.


class Settings(Schema):
    goal: str
    method: str
    model: str
    score: str
    split: str
    alpha: float
    seed: int
    partition: str | None
    relabel: str | None
    effort: float
    dates: int | None
    ascend: bool
    strength: float
    device: str = "auto"


class LabelClass(Schema):
    value: int
    name: str
    colour: str


class Legend(Schema):
    classes: list[LabelClass]


class RunScene(Schema):
    name: str
    images: list[str]
    labels: str
    ignore: list[int]
    bands: list[str]
    legend: Legend
    weighted: bool
    sample: str | None = None
    reading: Json = Field(default_factory=dict)


class WorstPartition(Schema):
    partitioning: str
    name: str
    score: float


class Summary(Schema):
    pixels: int
    overall: Figure
    m_fair: Figure
    shortfall: Figure
    worst: WorstPartition | None


class PartitionScore(Schema):
    name: str
    pixels: int
    score: Figure


class PartitioningScores(Schema):
    name: str
    overall: Figure
    m_fair: Figure
    shortfall: Figure
    partitions: list[PartitionScore]


class Assessment(Summary):
    partitionings: list[PartitioningScores]


class BeforeAfter(Schema):
    base: Assessment
    model: Assessment


class RunScores(Schema):
    protected: BeforeAfter
    target: BeforeAfter | None


class Moment(Schema):
    phase: Literal["base", "goal"]
    progress: float
    figures: Summary
    target: Figure
    goal: Figure
    within_alpha: bool


class Run(Schema):
    version: str
    created: datetime
    seconds: float
    stopped: bool
    notice: str | None
    scene: RunScene
    settings: Settings
    block_size: int
    history: list[Moment]
    base: int
    kept: int
    scores: RunScores
    own_network: bool = False


class Grid(Schema):
    kind: Literal["grid"]
    rows: int
    cols: int
    offset: tuple[float, float]


class Region(Schema):
    name: str
    geometry: Json


class Regions(Schema):
    kind: Literal["regions"]
    name: str
    searched: str | None
    partitions: list[Region]


class Partitionings(Schema):
    protected: list[Grid | Regions]
    target: Grid | Regions | None


class ShelfEntry(Schema):
    name: str
    partitionings: list[Grid | Regions]
    drawing: list[Json] | None


class Draft(Schema):
    drawing: list[Json]
    editing: str = ""


class Selection(Schema):
    scene: str


class SceneSource(Schema):
    name: str
    images: list[str]
    labels: list[str]
    options: Json


class Match(Schema):
    name: str
    mapped: list[int] | None
    reference: list[int] | None


class Scene(Schema):
    source: SceneSource
    finished: bool
    matches: list[str | Match]


class Pending(Schema):
    scene: SceneSource
    labels: str
    settings: Settings
    partitionings: Partitionings


class Trial(Schema):
    method: str
    alpha: float | None
    seed: int
    folder: str
    overall: Figure
    m_fair: Figure
    shortfall: Figure
    worst: Figure
    target: Figure
    from_lowering: float
    protected: dict[str, Figure]


class Comparison(Schema):
    created: datetime
    scene: str
    score_title: str
    settings: Settings
    notice: str | None
    planned: int
    trials: list[Trial]


class Protection(Schema):
    protection: str
    searched: float
    hidden: Figure
    audited: tuple[Figure, Figure] | None


class Recommendation(Schema):
    plans: list[str]
    target_before: Figure
    unprotected: Protection
    recommended: Protection
    grids: Protection


class Stratum(Schema):
    name: str
    now: float
    low: float
    high: float
    worst: float


class Certificate(Schema):
    certified: bool
    upper_bound: float
    accuracy: float
    gap: float
    epsilon: float
    delta: float
    confidence: float
    attempts: int
    created: datetime
    subject: str
    claim: str
    worst_case: str
    strata: list[Stratum]
    units: str
    advice: str | None
    assumptions: list[str]
    notes: list[str]
    constant_accuracy: Figure = None


class Contender(Schema):
    name: str
    curve: list[tuple[float, float, float]]
    tally: list[list[list[list[float]]]] | None


class Input(Schema):
    column: str
    levels: list[str]
    mean: float
    spread: float
    flags_missing: bool


class Layer(Schema):
    weights: list[list[float]]
    biases: list[float]


class Classifier(Schema):
    predicts: str
    inputs: list[Input]
    layers: list[Layer]


class Guarantee(Schema):
    certificate: Certificate
    groups: list[str]
    contenders: list[Contender]
    model: Classifier | None
    constraint: str | None = None


class Attempt(Schema):
    delta: float


# Version 2.


class Settings2(Settings):
    """The split and the method may now also be "auto"."""

    place: bool = True
    block_size: int | None = None


class Repaired(Schema):
    of_run: bool
    match: list[str]
    band_values: list[int]
    positions: list[tuple[int, int]]
    resampled: bool
    untested_share: float


class RunScene2(RunScene):
    fields: str | None = None
    has_points: bool = False
    repaired: Repaired | None = None
    image_digests: list[str] = Field(default_factory=list)


class Run2(Run):
    scene: RunScene2
    settings: Settings2
    cross_validated: bool = False
    unlearnt: list[str] = Field(default_factory=list)


class SceneSource2(SceneSource):
    as_tagged: bool = True


class Match2(Match):
    rival: list[int] | Literal["same"] | None = "same"


class Scene2(Schema):
    source: SceneSource2
    finished: bool
    matches: list[str | Match2]
    files: list[tuple[str, str]] = Field(default_factory=list)


class ComparisonRequest(Schema):
    methods: list[str]
    seeds: list[int]
    alphas: list[float]


class Rules(Schema):
    parts: int
    balance: float
    compactness: float


class RecommendationRequest(Schema):
    count: int
    rules: Rules


class Grid2(Grid):
    name: str = ""


class Partitionings2(Schema):
    protected: list[Grid2 | Regions]
    target: Grid2 | Regions | None


class Pending2(Pending):
    partitionings: Partitionings2  # type: ignore[assignment]
    settings: Settings2
    scene: SceneSource2
    files: list[tuple[str, str]] = Field(default_factory=list)
    started: datetime = Field(default_factory=lambda: datetime.now(UTC))
    comparison: ComparisonRequest | None = None
    recommendation: RecommendationRequest | None = None


class Comparison2(Comparison):
    settings: Settings2


class Certificate2(Certificate):
    risk: Figure = None
    source: dict[str, str] = Field(default_factory=dict)


class Guarantee2(Guarantee):
    certificate: Certificate2

    @classmethod
    def upgrade(cls, earlier: Json) -> Json:
        """Version 1 let retries pass, and stated less confidence than was asked for."""
        certificate = earlier["certificate"]
        certificate["certified"] &= certificate["confidence"] >= 1 - certificate["delta"] - 1e-9
        return earlier


class Attempt2(Attempt):
    number: int = 0


class NeutralGaps(Schema):
    rules: Rules
    gaps: list[float]
    weight: float


class SearchedPlan(Schema):
    goal: str
    borders: Regions
    scores: PartitioningScores


class Search(Schema):
    score: str
    shape: tuple[int, int]
    neutral: NeutralGaps
    plans: list[SearchedPlan]
    bridges: int
    unseen: bool
    stopped: bool


class Forms(Schema):
    values: Json


class Note(Schema):
    name: str
    choices: Json
    words: str
    basis: str
