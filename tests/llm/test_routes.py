import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import msgspec
import pytest

import stsg
from stsg.errors import InputError
from stsg.llm.replies import json_objects
from stsg.query.conventions import GEOMETRIC
from stsg.query.outline import outline_of
from stsg.query.validation import program_schema, read_program
from stsg.reasoner.router import Options, Reasoner
from stsg.reasoner.routes.language import EXAMPLES, instructions, reply_schema
from stsg.sources.demo import demo_scene
from testkit.fake_provider import SERVER_ERROR, Says

COUNT_CARS = {"op": "count", "of": {"op": "select", "classes": ["car"]}}
PROGRAM, NO_PROGRAM = json.dumps({"program": COUNT_CARS}), '{"program": null}'
PLAIN, STRANGE = "How many cars are there?", "How many jalopies are there?"


def ask(question, config="full", **options):
    return stsg.ask(question, "demo-junction", 3, config=config, **{"backend": "openai:m", **options})


def purposes(answer):
    return [call.purpose for call in answer.calls]


def test_the_grammar_comes_first(server):
    assert ask(PLAIN).route == "symbolic" and not server.requests


@pytest.mark.parametrize("reply", [PROGRAM, json.dumps(COUNT_CARS), f"Here:\n```json\n{PROGRAM}\n```"])
def test_a_models_program_is_run_and_the_model_never_sees_the_scene(server, backend, reply):
    server.reply = reply
    answer, exact = ask(STRANGE, backend=backend), ask(PLAIN)
    assert (answer.route, answer.answer, answer.program) == ("program", exact.answer, exact.program)
    assert answer.evidence == exact.evidence and answer.evidence_sufficient is None
    assert server.requests[-1].text.startswith(instructions()) and server.requests[-1].text.endswith(STRANGE)
    assert "Question: How many pedestrians are there?" in server.requests[-1].text


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (PROGRAM.replace('"car"', '"jalopy"'), "no class 'jalopy'"),
        ('{"program": {"op": "eval", "code": "1"}}', "Invalid value 'eval'"),
        ('{"program": "count(car)"}', "does not fit"),
        # The inner part is a valid program, and not the one that was meant.
        ('{"program": {"op": "compare" "left": ' + json.dumps(COUNT_CARS) + "}}", "no valid JSON"),
    ],
)
def test_a_program_is_repaired_once_with_the_error(server, reply, error):
    server.script, server.reply = [reply], PROGRAM
    answer = ask(STRANGE, "program-only")
    assert (answer.route, purposes(answer)) == ("program", ["program", "program"])
    assert error in server.requests[1].text and reply in server.requests[1].text
    server.reply = reply
    answer = ask(PLAIN, "program-only")
    assert (answer.reason, len(answer.calls)) == ("bad format", 2)


def test_what_no_program_fits_goes_to_retrieval_and_is_marked(server):
    server.reply = lambda request: NO_PROGRAM if request.wants_program else '{"answer": "A bus passes, and cars wait."}'
    answer = ask("What is the mood of this street?")
    assert (answer.route, answer.answer) == ("retrieval", "A bus passes, and cars wait.")
    assert purposes(answer)[0] == "rewrite" and purposes(answer)[-2:] == ["program", "answer"]
    assert answer.program is None
    assert "own answer" in answer.explanation and "not computed" in answer.explanation
    assert [stage.name for stage in answer.evidence.retrieval] == ["retrieved", "frame", "category", "direction", "ego"]
    assert ask("What is the mood of this street?", "program-only").reason == "not understood"


@pytest.mark.parametrize("reply", ['{"answer": "Unknown."}', '{"answer": null}'])
def test_a_model_may_say_that_it_cannot_tell(server, reply):
    server.reply = reply
    assert ask("How many red cars are there?", "llm-only").reason == "not in the data"


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("What is the status of the car?", "ambiguous"),
        ("What is the status of the ambulance?", "no such object"),
        ("How many red cars are there?", "not in the data"),
    ],
)
def test_no_model_guesses_at_a_final_abstention(server, question, reason):
    assert ask(question).reason == reason and not server.requests


def test_a_models_ambiguous_program_is_final_too(server):
    server.reply = json.dumps({"op": "lookup", "trait": "status", "of": {"op": "the", "of": COUNT_CARS["of"]}})
    answer = ask("What is the jalopy up to?")
    assert (answer.reason, purposes(answer)[-1]) == ("ambiguous", "program")


@pytest.mark.parametrize("fault", [SERVER_ERROR, Says("", stop="truncated")])
def test_a_fault_does_not_change_the_route(server, fault):
    server.reply = lambda request: fault if request.wants_program else '{"answer": "3"}'
    assert ask(STRANGE).reason == "backend failed"


@pytest.mark.parametrize("use_cache", [True, False])
def test_a_question_is_translated_once_for_all_frames_and_threads(server, use_cache):
    server.reply, server.delay_s = PROGRAM, 0.05
    options, scene = Options(configuration="program-only", backend="openai:m"), demo_scene("demo-highway")
    reasoner = Reasoner(options, use_cache=use_cache)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda frame: reasoner.ask(STRANGE, scene, frame), range(24)))
    assert [answer.answer for answer in answers] == [scene.ask(PLAIN, frame).answer for frame in range(24)]
    assert len(server.requests) == sum(not answer.calls[0].cached for answer in answers) == 1
    Reasoner(options, use_cache=use_cache).ask(STRANGE, scene, 0)
    assert len(server.requests) == (1 if use_cache else 2)


def test_paper_leaves_comparisons_chains_and_ambiguity_to_vector_retrieval(server, settings):
    settings('embeddings = "openai:e"')
    scene = demo_scene("demo-highway")
    scene = scene.with_states(scene.state_frame < 3)
    reasoner = Reasoner(Options(configuration="paper", backend="openai:m"))
    assert reasoner.options.evidence == "vector"
    assert reasoner.ask("How many cars are to the front of me?", scene, 1).route == "symbolic"
    for question in (
        "Does the nearest car have the same status as the nearest truck?",
        "Are there any cars to the front of the nearest car to the back of me?",
        "Is the car moving?",
    ):
        answer = reasoner.ask(question, scene, 1)
        assert (answer.route, purposes(answer)) == ("retrieval", ["answer"])
        assert any(text.startswith("Frame ") for text in answer.evidence.retrieval[0].records)


@pytest.mark.parametrize("config", ["full", "program-only", "llm-only", "paper"])
def test_no_model_is_asked_about_a_frame_without_data(server, config):
    scene = replace(demo_scene("demo-junction"), uncovered_frames=(3,))
    answer = Reasoner(Options(configuration=config, backend="openai:m")).ask(STRANGE, scene, 3)
    assert answer.reason == "not in the data" and not server.requests


def test_without_a_backend():
    assert "a backend" in ask(STRANGE, backend=None).explanation
    assert "a backend" not in ask("How many red cars are there?", backend=None).explanation
    assert "a backend" not in ask(STRANGE, "symbolic-only").explanation
    for options in ({"config": "llm-only"}, {"config": "program-only"}, {"config": "all"}, {"retrieval": "hybrid"}):
        with pytest.raises(InputError):
            ask(PLAIN, backend=None, **options)


@pytest.mark.parametrize("question", [" ", "car " * 1000])
def test_a_bad_question_reaches_no_model(server, question):
    with pytest.raises(InputError):
        ask(question, "llm-only")


def test_a_guess_is_marked():
    answer = ask("What is the status of the car?", backend=None, guess=True)
    assert answer.answer is not None and 0 < answer.confidence <= 1


@pytest.mark.parametrize("config", ["program-only", "llm-only"])
def test_the_estimate_is_near_the_real_prompt_and_calls_nothing(server, home, config):
    scene, question = demo_scene("demo-junction"), "How many things are to the front of the bus?"
    reasoner = Reasoner(Options(configuration=config, backend="openai:m"))
    input_tokens, _ = reasoner.estimate(question, scene, 3)
    assert not server.requests and not (home / "indexes").exists()
    reasoner.ask(question, scene, 3)
    sent = server.requests[0]
    assert input_tokens == pytest.approx(
        (len(sent.text) + len(json.dumps(sent.body["response_format"]))) / 3.2, rel=0.3
    )
    assert Reasoner(Options(backend="openai:m")).estimate(question, scene, 3) == (0, 0)


def test_a_symbolic_answer_imports_no_sdk_or_lightrag(server):
    code = (
        "import sys, stsg; stsg.ask('How many cars are there?', 'demo-junction', backend='openai:m');"
        "print({'openai', 'anthropic', 'lightrag', 'fastembed'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_prompt_and_schema_have_every_operator_and_valid_examples():
    for name, node in program_schema()["$defs"].items():
        assert f"\n{node['properties']['op']['enum'][0]}(" in instructions()
        assert reply_schema()["$defs"][name]["properties"].keys() == node["properties"].keys()
    for _, program in EXAMPLES:
        assert program is None or read_program(msgspec.json.encode(program)) == program
    assert len(instructions()) < 9_000


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("There is a bus; are there any other things of the same status as it?", "existence"),
        ("Is the number of cars above 3?", "existence"),
        ("Are there any trucks or buses?", "existence"),
        ("Is there a car which is parked?", "existence"),
        ("There is a bus; is its status the same as the truck?", "comparison"),
        ("What number of things are behind me?", "count"),
        ("The moving thing to the back of me is what?", "object"),
        ("The bus is in what status?", "status"),
        ("What's the bus doing?", "status"),
        ("Where is the bus?", "direction"),
        ("How many metres away is the bus?", "measure"),
        ("Is the bus moving or parked?", "choice"),
        ("How many jalopies are there?", "count"),
        ("Is a jalopy there?", "existence"),
        ("Is it a jalopy or a bus?", "open"),
        ("What is the top speed of the bus?", "measure"),
        ("What is the mood of this street?", "open"),
        ("Can you tell me whether it is safe to turn?", "open"),
        ("Describe the scene.", "open"),
        ("Wie viele Autos?", "open"),
    ],
)
def test_question_types(question, kind):
    assert outline_of(question, frozenset(), GEOMETRIC).space.type == kind


def test_a_program_of_another_type_than_the_question_is_refused(server):
    server.reply = PROGRAM
    answer = ask("Are there at least three jalopies?", "program-only")
    assert answer.reason == "bad format" and "yes or no" in server.requests[1].text


def test_no_reply_raises(server):
    rng = random.Random(0)
    parts = ["{", "}", '"answer"', '"program"', ":", '"', "[", "]", ",", "1e999", "NaN", '"\\ud800"', "<think>", "null"]
    for _ in range(5000):
        assert all(isinstance(found, dict) for found in json_objects("".join(rng.choices(parts, k=12))))
    odd = ['{"answer": "\\ud800 a b c d"}', '{"answer": NaN}', '{"answer": {"a": 1}}', '{"a":' * 50_000]
    odd += ['{"program": {"op": "named", "label": "\\ud800"}}', '{"program": ' + "[" * 900 + "]" * 900 + "}"]
    for number, server.reply in enumerate(odd):
        assert ask(f"Describe jalopy {number}.").calls


def test_an_answer_shows_in_a_notebook():
    answer = stsg.ask("Are fewer than 3 buses <= 50 m away?", "demo-junction")
    assert answer.to_pandas().loc[0, ["answer", "route"]].tolist() == ["yes", "symbolic"]
    assert "<b>yes</b>" in answer._repr_html_() and len(repr(answer)) < 150
