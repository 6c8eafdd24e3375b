"""A real model behind llama.cpp's server, on loopback. Test modules import the fixture by name."""

import os
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

import pytest

_SETTINGS = """
[backends.local-{provider}]
provider = "{provider}"
model = "local"
address = "{address}"
timeout_s = 300
max_output_tokens = {max_output_tokens}
request = {{ temperature = 0 }}
"""


class LocalModel:
    def __init__(self, address):
        self.address = address

    def add_backends(self, home, max_output_tokens=64):
        """Names it `local-openai` and `local-anthropic` in this user folder's settings."""
        places = {"openai": f"{self.address}/v1", "anthropic": self.address}
        home.mkdir(parents=True, exist_ok=True)
        (home / "settings.toml").write_text(
            "".join(
                _SETTINGS.format(provider=provider, address=address, max_output_tokens=max_output_tokens)
                for provider, address in places.items()
            )
        )


@pytest.fixture(scope="module")
def local_model(tmp_path_factory):
    yield from _served(tmp_path_factory, "STSG_TEST_GGUF", "--model {} --flash-attn off")


@pytest.fixture(scope="module")
def local_vision_model(tmp_path_factory):
    """The folder is one that `python -m testkit.smolvlm` made."""
    # Flash attention reads an image twice as fast, and writes text several times slower.
    options = "--model {}/model.gguf --mmproj {}/mmproj.gguf --flash-attn on"
    yield from _served(tmp_path_factory, "STSG_TEST_SMOLVLM", options)


def _served(tmp_path_factory, variable, model_options):
    server, weights = os.environ.get("STSG_TEST_LLAMA_SERVER"), os.environ.get(variable)
    if not server or not weights:
        pytest.skip(f"needs a real model: set STSG_TEST_LLAMA_SERVER and {variable}")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, log = f"http://127.0.0.1:{port}", tmp_path_factory.mktemp("llama") / "server.log"
    # One thread: more of them spin, and run far slower, when another test has a core.
    options = ["--host", "127.0.0.1", "--port", str(port), "--threads", "1", "--parallel", "1", "--ctx-size", "8192"]
    # Builds without F16C, such as conda-forge's, are several times slower with a 16-bit cache.
    options += ["--cache-type-k", "f32", "--cache-type-v", "f32"]
    options += [word.format(weights) for word in model_options.split()]
    # BLAS halves an image's time again, and is used for images only if it is named. A build without it only warns.
    environment = {"MTMD_BACKEND_DEVICE": "BLAS", **os.environ}
    with (
        log.open("wb") as output,
        subprocess.Popen([server, *options], env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + 120
            while not _is_ready(address):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text(errors="replace")
                time.sleep(0.1)
            yield LocalModel(address)
        finally:
            process.kill()


def _is_ready(address):
    with suppress(OSError), urllib.request.urlopen(f"{address}/health", timeout=5):
        return True
    return False
