import pytest

import stsg
from tests.local_model import local_model  # noqa: F401

QUESTION = "How many trucks are there?"


@pytest.fixture(autouse=True)
def _backends(local_model, home):  # noqa: F811
    local_model.add_backends(home)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_real_model_writes_a_program_through_each_sdk(provider):
    answer = stsg.ask(QUESTION, "demo-highway", 5, config="program-only", backend=f"local-{provider}")
    assert (answer.route, answer.answer) == ("program", stsg.ask(QUESTION, "demo-highway", 5).answer), answer.calls
    assert answer.calls[0].input_tokens > 1000 and answer.calls[0].output_tokens > 5
    assert answer.calls[0].cost_usd is None


def test_a_real_model_answers_from_retrieved_facts():
    answer = stsg.ask("Are there any moving trucks?", "demo-highway", 5, config="llm-only", backend="local-openai")
    assert (answer.route, answer.evidence_sufficient) == ("retrieval", True), answer.calls
    assert answer.answer in ("yes", "no")
