"""What is sent to a model, what comes back, and the ways in which that can fail."""

from typing import Any, Literal

from msgspec import Struct

Failure = Literal[
    "wrong key",
    "quota spent",
    "unknown model",
    "rate limited",
    "server error",
    "unreachable",
    "timeout",
    "empty reply",
    "rejected",
    "truncated",
    "refused",
]
# Every later request would fail in the same way.
FATAL_FAILURES: frozenset[str] = frozenset(("wrong key", "quota spent", "unknown model"))


class Request(Struct, frozen=True, kw_only=True):
    # What the log calls this request.
    purpose: str
    # The part that many requests share. It goes first, where servers can cache it.
    system: str = ""
    prompt: str
    image_png: bytes | None = None
    # A JSON schema with an object at its root. Some servers ignore it: describe the format in words too, and validate.
    schema: dict[str, Any] | None = None
    recursive_schema: bool = False

    @property
    def text(self) -> str:
        return f"{self.system}\n\n{self.prompt}" if self.system else self.prompt


class Completion(Struct, kw_only=True):
    text: str = ""
    stop_reason: str = ""
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    # The part of the input that the provider read from its prompt cache.
    cached_tokens: int = 0
    failure: Failure | None = None


class ProviderFault(Exception):
    def __init__(self, failure: Failure, detail: str = "", retry_after_s: float | None = None) -> None:
        super().__init__(f"{failure}: {detail}" if detail else failure)
        self.failure, self.detail, self.retry_after_s = failure, detail, retry_after_s
