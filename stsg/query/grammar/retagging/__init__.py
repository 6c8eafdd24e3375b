"""Gives a token another kind where its neighbours show that it means something else."""

from stsg.query.grammar.lexicon import ADJECTIVES, NOUN_KINDS
from stsg.query.grammar.merging import NEEDS_MERGING, merged_tokens, unpadded, with_companions, with_exception_first
from stsg.query.grammar.parser import Token
from stsg.query.grammar.reciprocals import MAY_BE_RECIPROCAL, with_reciprocals
from stsg.query.grammar.retagging import areas, endings, joints, nouns, times, verbs  # noqa: F401  (they register)
from stsg.query.grammar.retagging.neighbours import BY_KIND, BY_TEXT, described

_PRONOUNS = ("it", "an_earlier_one", "they", "its", "their")


def tidied(tokens: list[Token]) -> list[Token]:
    """Without padding, and with what belongs together as one token."""
    kept: list[Token] = []
    for at, token in enumerate(tokens):
        if token.kind in NOUN_KINDS and kept and kept[-1].kind in ADJECTIVES and _stands_alone(kept):
            kept.append(described(kept.pop(), token))
        elif token.kind in BY_KIND or token.text in BY_TEXT:
            kept += _retagged(token, kept, tokens[at + 1 :])
        else:
            kept.append(token)
    kinds = {token.kind for token in kept}
    kept = kept if kinds.isdisjoint(("left_out", "besides")) else with_exception_first(kept)
    kept = kept if kinds.isdisjoint(NEEDS_MERGING) else merged_tokens(unpadded(kept))
    kept = kept if kinds.isdisjoint(MAY_BE_RECIPROCAL) else with_reciprocals(kept)
    return with_companions(kept) if "with" in kinds and kinds.isdisjoint(_PRONOUNS) else kept


def _retagged(token: Token, before: list[Token], after: list[Token]) -> list[Token]:
    for retag in (*BY_TEXT.get(token.text, ()), *BY_KIND.get(token.kind, ())):
        if new := retag(token, before, after):
            return [Token(new, None, token.text)] if isinstance(new, str) else new
    return [token]


def _stands_alone(tokens: list[Token]) -> bool:
    return len(tokens) == 1 or tokens[-2].kind not in ("not", "or", "and")
