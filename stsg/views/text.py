"""Text from users, data and models. It is escaped here, and never passes through Markdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Literal

import streamlit as st

from stsg.errors import InputError
from stsg.home import home
from stsg.views.access import is_public

Tone = Literal["plain", "good", "bad", "warn", "info"]


def tag(name: str, style: str, text: object) -> str:
    return f'<{name} class="{style}">{escape(str(text))}</{name}>'


def chips(items: Iterable[tuple[str, Tone]]) -> str:
    return '<div class="chips">' + "".join(tag("span", f"chip {tone}", text) for text, tone in items) + "</div>"


def facts(values: Mapping[str, object]) -> str:
    pairs = (f"<div>{tag('dt', 'muted', name)}{tag('dd', '', value)}</div>" for name, value in values.items())
    return f'<dl class="facts">{"".join(pairs)}</dl>'


def caption(text: str) -> None:
    st.html(tag("p", "muted", text))


def notice(text: str, tone: Tone = "info") -> None:
    st.html(f'<div role="{"alert" if tone == "bad" else "status"}">{tag("p", f"notice {tone}", text)}</div>')


def empty_state(title: str, next_step: str) -> None:
    st.html(f'<div class="empty">{tag("h3", "", title)}{tag("p", "muted", next_step)}</div>')


@contextmanager
def errors_shown(stop: bool = False) -> Iterator[None]:
    """Show bad input as one message, as the command line does. Visitors are not told the server's paths."""
    try:
        yield
    except (InputError, OSError) as error:
        notice(for_viewer(str(error)), "bad")
        if stop:
            st.stop()


def for_viewer(message: str) -> str:
    return message.replace(str(home()), "$STSG_HOME") if is_public() else message


def quantity(value: float | None, unit: str, digits: int = 1) -> str:
    return "unknown" if value is None or value != value else f"{value:,.{digits}f} {unit}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is not None and milliseconds >= 1000:
        return quantity(milliseconds / 1000, "s")
    return quantity(milliseconds, "ms", 2 if milliseconds and milliseconds < 10 else 0)


def dollars(cost_usd: float | None) -> str:
    return "unknown" if cost_usd is None else f"${cost_usd:,.{4 if 0 < cost_usd < 1 else 2}f}"


def table(rows: Sequence[Mapping[str, object]], current: int | None = None) -> str:
    """A short table that redraws at no cost, for what changes with every frame."""
    head = "".join(tag("th", "muted", name) for name in rows[0])
    cells = ("".join(tag("td", "", cell) for cell in row.values()) for row in rows)
    body = "".join(f'<tr class="{"current" if index == current else ""}">{row}</tr>' for index, row in enumerate(cells))
    return f'<table class="rows"><tr>{head}</tr>{body}</table>'
