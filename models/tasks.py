"""The table of learnable models. Transport, signing and rollout read it and know no task."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from models.images import shape
from models.mapper import lexicon, reader
from models.network import behaviour, signals
from models.pe import features as pe_features
from models.policy import layout
from models.policy import preference_facts as facts
from models.schedule import Schedule
from models.schemas import Schema

SHIPPED = Path(__file__).parent / "shipped"
LOCAL = Schedule(steps=150, rate=3e-3, balance=0.0)


@dataclass(frozen=True)
class Task:
    """A learnable model: its inputs, outputs and network, and how a fleet trains it."""

    name: str
    features: tuple[str, ...]
    # The first class is the harmless one. A task without classes reconstructs its input.
    classes: tuple[str, ...]
    hidden: tuple[int, ...]
    # What a site sends; `models.federation.rounds` holds how each kind is combined.
    # `play` is a delta that only simulated sites send: a gateway has no reward to learn from.
    # Empty for a model that only comes from a file.
    contribution: Literal["delta", "logits", "moments", "head", "play", ""] = ""
    # See `training.network`. A linear one needs no graph.
    learner: Literal["mlp", "cnn", "dae", "siamese", "hierarchy", "linear"] = "mlp"
    local: Schedule = LOCAL  # a site's share of a round
    momentum: float = 0.0  # the share of a round's step that the aggregator adds to the next
    length: float = 2.0  # of a usual update: the fixed bound under privacy and encryption
    # A floor for the clipping bound. That follows the median update, so sites with nothing to
    # teach would otherwise clip the one that has.
    least_bound: float = 0.0
    states: int = 0  # under distillation, the synthetic ones on which sites answer

    @property
    def is_shipped(self) -> bool:
        """Whether the package holds its graph and weights. Others have none until trained."""
        return self.contribution in ("delta", "play", "")

    @property
    def is_averaged(self) -> bool:
        """Whether its updates are clipped and combined, and so can pass through a region."""
        return self.contribution in ("delta", "logits")

    @property
    def has_canaries(self) -> bool:
        """Whether an agent can try a new version at once, with no network to train first."""
        return self.contribution == "delta" or self.learner == "linear"

    @property
    def gives_logits(self) -> bool:
        """Whether its graph adds a softmax to the network. The policy ends in chances itself."""
        return bool(self.classes) and self.learner != "hierarchy"

    @cached_property
    def names(self) -> Schema:
        return Schema(self.features, self.classes)

    @cached_property
    def schema(self) -> str:
        """The id of its names. Weights of another schema must go through `models.migration`."""
        return self.names.id

    def shipped(self, suffix: str) -> Path:
        return SHIPPED / f"{self.name}.{suffix}"

    def examples(self, use: Literal["rehearsal", "reference"]) -> Path:
        """Simulated rows. Tasks with the same features share them."""
        owner = next(task for task in TASKS.values() if task.features == self.features)
        return owner.shipped(use)


FLOW = Task(
    "flow",
    behaviour.FEATURES,
    behaviour.CLASSES,
    (96, 48),
    contribution="delta",
    # Noise, decay and long steps each wear away the real attacks, which are not rehearsed.
    local=Schedule(steps=80, rate=7e-4, decay=0.0, noise=0.0, balance=0.0, centred=True),
    momentum=0.9,
    length=1.0,
    least_bound=1.0,
)
NOVELTY = Task(
    "novelty",
    behaviour.FEATURES,
    (),
    hidden=(96, 96),
    contribution="delta",
    local=Schedule(steps=40, rate=1e-3, decay=0.0, noise=0.0, balance=0.0),
    momentum=0.8,
    least_bound=1.5,
)
SIGNALS = Task(
    "signals",
    signals.FEATURES,
    signals.CLASSES,
    hidden=(96,),
    contribution="delta",
    local=Schedule(steps=80, rate=2e-3, decay=0.0, noise=0.0, balance=0.0),
    momentum=0.5,
    length=1.0,
    least_bound=1.0,
)
TRAFFIC = (FLOW, NOVELTY, SIGNALS)
# What a person's label may call traffic.
LABELS = (*dict.fromkeys((*FLOW.classes, *SIGNALS.classes[:-1])),)
TRIAGE = Task(
    "triage",
    pe_features.FEATURES,
    pe_features.CLASSES,
    hidden=(128, 64),
    contribution="delta",
    # Sites hold different groups. Short steps keep them close, and momentum makes up the way.
    local=Schedule(steps=16, rate=3e-4, decay=0.0, noise=0.0, balance=0.0),
    momentum=0.9,
    length=0.1,
)
TRIAGE_CNN = replace(TRIAGE, name="triage_cnn", learner="cnn", hidden=(16, 16, 64))
TRIAGE_DAE = replace(TRIAGE, name="triage_dae", learner="dae")
TRIAGE_LEARNERS = (TRIAGE, TRIAGE_CNN, TRIAGE_DAE)
# Distillation's consensus: for each synthetic state, how far the fleet's answers have moved.
SHIFT, STATES = "shift", 4096
ANSWERS = Task(
    "triage_answers", TRIAGE.features, TRIAGE.classes, (), "logits", length=10.0, states=STATES
)
PLAN_ANSWERS = Task(
    "plan_answers",
    facts.FACTS,
    facts.ANSWERS,
    hidden=(),
    contribution="logits",
    learner="linear",
    length=4.0,
    least_bound=4.0,
    states=facts.SYNTHETIC_HOSTS,
)
MAPPER = Task(
    "mapper",
    (*lexicon.features_of(lexicon.FILE.read_bytes()), *reader.FACTS),
    ("apart", "fitting"),
    hidden=(192,),
    contribution="delta",
    learner="siamese",
    local=Schedule(steps=40, rate=1e-3, batch=128, decay=0.0, noise=0.01, balance=0.0),
    length=0.5,
)
POLICY = Task(
    "policy",
    layout.FEATURES,
    layout.OPTIONS,
    hidden=(),
    contribution="play",
    learner="hierarchy",
    local=Schedule(steps=16, rate=5e-3, batch=192, decay=0.0),  # ticks, of so many episodes
    momentum=0.5,
)
_IMAGE_FEATURES = (f"{shape.WIDTH} of a byte image", f"{shape.COMPONENTS} components")
IMAGE_BASIS = Task("image_basis", _IMAGE_FEATURES, (), hidden=(), contribution="moments")
IMAGE = Task("image", _IMAGE_FEATURES, (), hidden=(), contribution="head")
TASKS = {
    task.name: task
    for task in (
        *(FLOW, NOVELTY, SIGNALS, *TRIAGE_LEARNERS),
        *(ANSWERS, MAPPER, POLICY, PLAN_ANSWERS, IMAGE_BASIS, IMAGE),
    )
}
