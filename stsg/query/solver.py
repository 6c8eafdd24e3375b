"""Runs a whole program, or a question through the grammar, and words the outcome."""

from collections import Counter
from math import isfinite, isnan

from msgspec import Struct, field

from stsg.query import program as p
from stsg.query.arrays.columns import TRUE, UNKNOWN
from stsg.query.arrays.needs import CORRIDOR, is_recorded
from stsg.query.arrays.view import View, view_of
from stsg.query.conventions import Convention
from stsg.query.engine.executor import Executor
from stsg.query.engine.places import whereabouts
from stsg.query.engine.trace import StepTrace, Trace
from stsg.query.english import listed
from stsg.query.evidence import Evidence, Reason
from stsg.query.grammar import check_question, parse_question
from stsg.query.halt import Halt
from stsg.query.lookups import fact, frames_of, listing, traits_of
from stsg.query.readings import reading, words
from stsg.query.units import UNITS, format_number, unit_of
from stsg.query.validation import check_program
from stsg.query.words.registry import find
from stsg.scene.scene import GROUND_TRUTH, Scene

__all__ = ["Solution", "check_question", "run_program", "solve_on_view", "solve_program", "solve_question"]


class Solution(Struct, kw_only=True):
    """An exact answer, or the reason that there is none."""

    answer: str | None = None
    reason: Reason | None = None
    program: p.Program | None = None
    reading: str = ""
    explanation: str = ""
    evidence: Evidence = field(default_factory=Evidence)
    # Set only on a guess.
    confidence: float | None = None


def solve_question(question: str, scene: Scene, frame: int, convention: Convention) -> Solution:
    view = view_of(scene, convention)
    try:
        program = parse_question(question, view.class_names, convention)
    except Halt as halt:
        return Solution(reason=halt.reason, explanation=halt.message)
    return solve_on_view(program, view, frame)


def solve_program(program: p.Program, scene: Scene, frame: int, convention: Convention) -> Solution:
    """Raises InputError for a program that makes no sense, such as one with a misspelt class."""
    view = view_of(scene, convention)
    check_program(program, view.class_names)
    return solve_on_view(program, view, frame)


def solve_on_view(program: p.Program, view: View, frame: int, executor: type[Executor] = Executor) -> Solution:
    trace = StepTrace(view, frame)
    solution = Solution(program=program, reading=reading(program), evidence=Evidence(steps=trace.steps))
    try:
        if not view.scene.covers(frame):
            raise Halt("not in the data", f"{view.scene.source} has no boxes for frame {frame} of {view.scene.name}.")
        solution.answer = _answer(executor(view, frame, trace), program)
    except Halt as halt:
        solution.reason, solution.explanation, solution.evidence.objects = halt.reason, halt.message, halt.candidates
    else:
        result = trace.result_step()
        trace.steps.append(result)
        solution.evidence.objects = result.objects
        solution.explanation = _explain(solution.answer, result.objects, result.frames or (frame, frame), view.scene)
        if CORRIDOR in _needs(program) and _has_no_lane(view, frame):
            solution.explanation += " No lane is mapped here, so the way that is driven stands in for one."
    for quantity, labels in trace.unknown.items():
        solution.explanation += f" The {quantity} of {listed(sorted(labels))} is unknown."
    return solution


def _has_no_lane(view: View, frame: int) -> bool:
    return view.scene.lane_match is None or view.scene.lane_match.lane[view.first_ego_row + frame] < 0


def _needs(program: p.Node) -> tuple[str, ...]:
    nodes = [node for node in p.walk(program) if type(node) is p.Event or type(node) is p.Measure]
    found = [find("measure" if type(node) is p.Measure else "predicate", node.name) for node in nodes]
    return tuple(need for word in found for need in word.needs)


def run_program(program: p.Program, view: View, frame: int, trace: Trace | None = None) -> str:
    """The bare answer. Raises Halt where there is none."""
    return _answer(Executor(view, frame, trace or Trace()), program)


def _answer(run: Executor, program: p.Program) -> str:
    if type(program) is p.At:
        run.window = run.window_of(p.Span(program.moment, program.moment))
        run.now = run.now if program.keep_references else run.window.first
        return _answer(run, program.question)
    if type(program) is p.Agree:
        return _agree(run, program)
    if type(program) is p.Several:
        return "; ".join(_part(run, question, is_first=not at) for at, question in enumerate(program.questions))
    if type(program) is p.Whereabouts:
        return whereabouts(run, program)
    if type(program) is p.Listing:
        return listing(run, program)
    if type(program) is p.Lookup:
        return _look_up(run, program)
    if type(program) is p.Tell:
        run.window = run.window if program.span is None else run.window_of(program.span)
        return fact(run, program)
    if type(program) is p.Frames:
        return frames_of(run, program)
    if type(program) is p.Choose:
        return _choose(run, program)
    if type(program) is p.InUnit:
        return format_number(_number(run, program.value) / UNITS[program.unit][1], program.unit)
    if isinstance(program, p.Condition):
        return "yes" if _holds(run, program) else "no"
    assert isinstance(program, p.Number)
    return format_number(_number(run, program), unit_of(program))


def _part(run: Executor, question: p.Program, *, is_first: bool) -> str:
    """A later question may be about what the first one found none of."""
    try:
        return _answer(type(run)(run.view, run.now, run.trace), question)
    except Halt as halt:
        if is_first or halt.reason != "no such object":
            raise
        return "none"


def _unknown(run: Executor, what: str) -> Halt:
    if any(not len(rows) for rows in run.trace.subjects):
        return Halt("no such object", f"Nothing in the frames asked about matches, so there is no telling {what}.")
    return Halt("not in the data", f"The data does not tell {what}.")


def _holds(run: Executor, condition: p.Condition) -> bool:
    value = run.value(condition)
    if value == UNKNOWN:
        raise _unknown(run, f"whether {words(condition)}")
    return value == TRUE


def _number(run: Executor, number: p.Number) -> float:
    value = run.value(number)
    if isnan(value) and type(number) is p.Timing:
        raise Halt("no such object", "That never happens in the frames asked about.")
    if isnan(value):
        raise _unknown(run, words(number))
    if not isfinite(value):
        raise Halt("no such object", f"There is no value for {words(number)}: nothing is there, or closing in.")
    return value


def _choose(run: Executor, program: p.Choose) -> str:
    # "Which camera?" is asked of the cameras that this car has.
    options = [each for each in program.options if not program.several or is_recorded(run.view.scene, _needs(each))]
    true = [option.answer for option in options or program.options if _holds(run, option.when)]
    # One object may be in no camera's view. Of a set that does neither, there may be no members at all.
    if len(true) == 1 or (program.several and (true or type(program.options[0].when) is not p.Exists)):
        return ", ".join(true) or "none"
    if true:
        raise Halt("ambiguous", f"More than one option is true: {' and '.join(true)}.")
    raise Halt("no such object", f"Neither is true: {' nor '.join(option.answer for option in program.options)}.")


def _agree(run: Executor, program: p.Agree) -> str:
    others = [_answer(type(run)(run.view, run.now, Trace()), other) for other in program.readings[1:]]
    answers = [_answer(run, program.readings[0]), *others]
    if len(set(answers)) > 1:
        each = " ".join(
            f"{reading(one)} {answer.capitalize()}." for one, answer in zip(program.readings, answers, strict=True)
        )
        raise Halt("ambiguous", f"The question can be read in ways that give different answers. {each}")
    return answers[0]


def _look_up(run: Executor, program: p.Lookup) -> str:
    if program.span is not None:
        run.window = run.window_of(program.span)
    rows = run.subject(program.of)
    values = traits_of(run, program, rows)
    if not values:
        if (
            isinstance(program.of, p.SINGLE_OBJECT)
            or program.most_common
            or program.trait not in ("class", "kind", "name")
        ):
            raise _unknown(run, words(program))
        return "nothing"
    if not program.most_common:
        return values[0] if len(values) == 1 else ", ".join(sorted(set(values)))
    counts = Counter(value for _, value in set(zip(run.view.entity[rows].tolist(), values, strict=True)))
    commonest = sorted(value for value, count in counts.items() if count == max(counts.values()))
    if len(commonest) > 1:
        raise Halt("ambiguous", f"It is a tie between {' and '.join(commonest)}.")
    return commonest[0]


def _explain(answer: str, objects: list[str], frames: tuple[int, int], scene: Scene) -> str:
    basis = "the annotations" if scene.source == GROUND_TRUTH else f"the boxes of {scene.source}"
    when = f"frame {frames[0]}" if frames[0] == frames[1] else f"frames {frames[0]} to {frames[1]}"
    found = f"It rests on {listed(objects)} in {when}." if objects else "No object is singled out."
    return f"The answer is {answer}, going by {basis}. {found}"
