import json

import numpy as np
import pytest
from click.testing import CliRunner

from stsg.cli.main import main
from stsg.sources.demo import DEMO_NAMES, demo_scene


@pytest.fixture(scope="session")
def counts():
    """Counting questions on the demo scenes, labelled straight from the scenes' arrays."""
    rows = []
    for name in DEMO_NAMES[:3]:
        scene = demo_scene(name)
        for frame in range(0, 30, 3):
            classes = np.array(scene.entity_classes)[scene.state_entity[scene.states_in(frame)]]
            cars, trucks = (int((classes == wanted).sum()) for wanted in ("car", "truck"))
            place = {"scene": name, "frame": frame}
            rows.append(place | {"question": "How many cars are there?", "answer": cars, "type": "count"})
            rows.append(
                place | {"question": "Are there any trucks?", "answer": "yes" if trucks else "no", "type": "exist"}
            )
    return rows


@pytest.fixture
def write(tmp_path):
    """Write rows as JSON Lines, or text or bytes as they are."""

    def write(content, name="questions.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def cli():
    """Run `stsg`, and check its exit code. Gives the parsed JSON with --json, and otherwise the result."""

    def cli(*arguments, code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in arguments else result

    return cli
