"""What every route returns, and what the log stores."""

from typing import Any, Literal

from msgspec import Struct, field

Route = Literal["symbolic", "program", "retrieval", "external", "none"]
Reason = Literal["not understood", "ambiguous", "no such object", "not in the data", "bad format", "backend failed"]


class Step(Struct, omit_defaults=True, gc=False):
    """One step of a program and the objects left after it, by label ("car 3", "ego")."""

    text: str
    objects: list[str]
    role: Literal["filter", "reference", "result"] = "filter"
    # The first and last frame in which the objects match, where that is not just the question's frame.
    frames: tuple[int, int] | None = None
    # What a spatial step measured from, so that a page can draw it.
    anchor: str | None = None
    sectors: tuple[str, ...] = ()
    radius_m: float | None = None


class RetrievalStage(Struct):
    """The records left after retrieval, or after one of its filters."""

    name: str
    records: list[str]


class Evidence(Struct, omit_defaults=True):
    # The objects that the answer rests on; for an ambiguous question, the candidates.
    objects: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    retrieval: list[RetrievalStage] = field(default_factory=list)


class ModelCall(Struct, kw_only=True):
    """One request to an LLM. Tokens and cost are None where they are unknown."""

    purpose: str
    prompt: str
    reply: str = ""
    stop_reason: str = ""
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    latency_ms: float = 0.0
    cached: bool = False
    # The kind of provider fault, if the call failed.
    failure: str | None = None


class Answer(Struct, kw_only=True):
    # Its row in the log, once it has one.
    id: int | None = None
    question: str
    scene: str
    frame: int
    source: str
    configuration: str
    convention: str
    backend: str | None = None

    # The bare value. None goes with route "none" and a reason.
    answer: str | None = None
    route: Route = "none"
    reason: Reason | None = None
    # How the question was read, and the sentence around the value or the abstention.
    reading: str = ""
    explanation: str = ""
    program: Any = None
    evidence: Evidence = field(default_factory=Evidence)
    latency_ms: float = 0.0

    calls: list[ModelCall] = field(default_factory=list)
    # Whether the prompt held the facts needed; None without retrieval, or where no program can tell.
    evidence_sufficient: bool | None = None
    status_inferred: bool = False
    # Set only when the answer is a guess.
    confidence: float | None = None
