"""A small parser for ambiguous grammars that returns the cheapest parse.

Everyday English is not LALR, and Lark's Earley parser is far too slow for us (`python -m benchmarks parsers`). Here a
parse depends only on the kinds of the tokens that remain, so one cache serves both as the memo that keeps parsing
polynomial and as a store of phrase shapes shared by all questions.

A pattern is a row of items: `word` or `a|b` matches a token kind; an upper-case kind, or `=word`, also passes the token
to the action; `<name>` passes another rule's value; a trailing `?` makes an item optional. No left recursion.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

Action = TypeVar("Action", bound=Callable[..., Any])


class Token(NamedTuple):
    kind: str
    value: Any
    text: str


class _Item(NamedTuple):
    symbol: str | None
    codes: frozenset[str]
    optional: bool
    passed: bool


class _Rule(NamedTuple):
    items: tuple[_Item, ...]
    action: Callable[..., Any]
    cost: float


# An action and its arguments: None, a token's offset, or an (offset, tree) pair.
Tree = tuple[Callable[..., Any], tuple[Any, ...]]

_RULES: defaultdict[str, list[_Rule]] = defaultdict(list)
# One character for each token kind, so that a sentence's shape is a string.
_CODES: defaultdict[str, str] = defaultdict(lambda: chr(len(_CODES) + 33))
_UNUSED = " "


def rule(symbol: str, *patterns: str, cost: float = 0.0) -> Callable[[Action], Action]:
    """Register the decorated action, which takes the context and then the passed items."""

    def register(action: Action) -> Action:
        _RULES[symbol] += [_Rule(tuple(map(_item, pattern.split())), action, cost) for pattern in patterns]
        return action

    return register


def alias(symbol: str, *patterns: str, cost: float = 0.0) -> None:
    """Rules whose value is their one passed item, or True if they pass none."""
    rule(symbol, *patterns, cost=cost)(_only)


def _only(context: Any, value: Any = True) -> Any:
    return value


@cache
def _item(text: str) -> _Item:
    optional, text = text.endswith("?"), text.rstrip("?")
    if text.startswith("<"):
        return _Item(text[1:-1], frozenset(), optional, True)
    passed = (text.startswith("=") and len(text) > 1) or text != text.lower()
    return _Item(None, frozenset(_CODES[kind] for kind in (text.lstrip("=") or text).split("|")), optional, passed)


def _first_codes(items: Sequence[_Item]) -> frozenset[str]:
    codes: set[str] = set()
    for item in items:
        codes.update(item.codes if item.symbol is None else _rules_by_first_code(item.symbol))
        if not item.optional:
            break
    return frozenset(codes)


@cache
def _rules_by_first_code(symbol: str) -> dict[str, list[tuple[_Rule, frozenset[str]]]]:
    """Each rule comes with the kinds that it cannot do without, which rules most of them out at a glance."""
    table = defaultdict(list)
    for candidate in _RULES[symbol]:
        needed = frozenset(
            *zip(*(i.codes for i in candidate.items if len(i.codes) == 1 and not i.optional), strict=True)
        )
        for code in _first_codes(candidate.items):
            table[code].append((candidate, needed))
    return dict(table)


def shape_of(tokens: Sequence[Token]) -> str:
    return "".join([_CODES.get(token.kind, _UNUSED) for token in tokens])


@lru_cache(maxsize=50_000)
def matches(symbol: str, shape: str) -> dict[int, tuple[float, Tree]]:
    """The cheapest parse of each prefix of the shape, by its length. On a tie, earlier items take all they can."""
    best: dict[int, tuple[float, Tree]] = {}
    present = set(shape)
    for (items, action, cost), needed in _rules_by_first_code(symbol).get(shape[:1], ()):
        if not needed <= present:
            continue
        states: dict[int, tuple[float, tuple[Any, ...]]] = {0: (cost, ())}
        for item in items:
            states = _advance(states, item, shape)
            if not states:
                break
        for end, (total, arguments) in states.items():
            if end and (end not in best or total < best[end][0]):
                best[end] = (total, (action, arguments))
    return best


def _advance(
    states: dict[int, tuple[float, tuple[Any, ...]]], item: _Item, shape: str
) -> dict[int, tuple[float, tuple[Any, ...]]]:
    symbol, codes, optional, passed = item
    reached: dict[int, tuple[float, tuple[Any, ...]]] = {}
    for start in sorted(states, reverse=True) if len(states) > 1 else states:
        cost, arguments = states[start]
        if optional and (start not in reached or cost < reached[start][0]):
            reached[start] = (cost, (*arguments, None) if passed else arguments)
        code = shape[start : start + 1]
        if symbol is None:
            if code in codes and (start + 1 not in reached or cost < reached[start + 1][0]):
                reached[start + 1] = (cost, (*arguments, start) if passed else arguments)
        elif code in _rules_by_first_code(symbol):
            for length, (extra, tree) in matches(symbol, shape[start:]).items():
                if start + length not in reached or cost + extra < reached[start + length][0]:
                    reached[start + length] = (cost + extra, (*arguments, (start, tree)))
    return reached


def build(tree: Tree, tokens: Sequence[Token], start: int, context: Any) -> Any:
    """Run a parse's actions, left to right and innermost first."""
    action, arguments = tree
    values = []
    for argument in arguments:
        if type(argument) is tuple:
            values.append(build(argument[1], tokens, start + argument[0], context))
        else:
            values.append(None if argument is None else tokens[start + argument])
    return action(context, *values)
