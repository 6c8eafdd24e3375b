"""Routes and configurations: who answers a question, and in what order."""

from time import perf_counter

from msgspec import Struct

from stsg.answer import Answer
from stsg.query.conventions import convention_named
from stsg.query.solver import solve_question
from stsg.scene.scene import Scene

PROMPT_VERSION = "1"
FATAL_FAILURES: frozenset[str] = frozenset()


class Options(Struct, frozen=True, kw_only=True):
    """How questions are answered: what `ask` and `eval` share."""

    configuration: str = "full"
    convention: str = "geometric"
    backend: str | None = None
    retrieval: str = "graph"
    guess: bool = False


class Reasoner:
    """Answers questions under one set of options. Safe to share between threads."""

    def __init__(self, options: Options, *, api_key: str | None = None, use_cache: bool = True) -> None:
        self.options = options
        self.backend = None
        self.convention = convention_named(options.convention)

    def ask(self, question: str, scene: Scene, frame: int) -> Answer:
        started = perf_counter()
        scene.check_frame(frame)
        answer = Answer(
            question=question,
            scene=scene.name,
            frame=frame,
            source=scene.source,
            configuration=self.options.configuration,
            convention=self.options.convention,
            backend=self.options.backend,
            status_inferred=scene.status_inferred,
        )
        solve_question(question, scene, frame, self.convention).write_to(answer, "symbolic")
        answer.latency_ms = (perf_counter() - started) * 1000
        return answer
