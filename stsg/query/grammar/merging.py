"""Drops padding, and joins the tokens that belong together."""

from itertools import pairwise

from stsg.query.grammar.lexicon import ADJECTIVES, NOTHING, NOUN_KINDS
from stsg.query.grammar.parser import Token
from stsg.query.grammar.vocabulary.nouns import KEPT_CLOSE
from stsg.query.grammar.vocabulary.paraphrases import NUMBER_WORDS, ORDINALS
from stsg.query.units import UNITS
from stsg.query.words.registry import find

_IN_A_LIST = (*NOUN_KINDS, *ADJECTIVES, ",", "and", "or", "the")
# What may open one of several things that are said of an object.
_SAID = (*ADJECTIVES, *"DIR BEHIND BESIDE NEAR within in on to not MORE BOUND COMPARATIVE EVENT RELATION STATE".split())
NEEDS_MERGING = frozenset(
    ("again", "as", "NUM", "UNIT", "pad", "lead", "last_word", "roughly", "exactly", ",", "+", "that_are", "ORDINAL")
)
_AFTER_ONE = ("DIR", "BEHIND", "that", "on", "BESIDE", "in")


def _is_afterthought(tokens: list[Token]) -> bool:
    if tokens[-1].kind == "tag":
        return tokens[-2].kind == ","
    return tokens[-1].kind in ("pad", "lead", "last_word", ",") and tokens[-1].text != "if"


def _has_deed(tokens: list[Token]) -> bool:
    return any(token.kind in ("EVENT", "RELATION", "PASSIVE", "PASSAGE", "MOVE", "appear") for token in tokens)


def _asks_when(tokens: list[Token]) -> bool:
    return any(token.kind in ("when", "how_often", "what_time", "how_soon", "frame", "until") for token in tokens)


def _lists_verbs(before: list[Token], tokens: list[Token]) -> bool:
    """ "A car that is near, is moving, and is slow"."""
    kinds = [token.kind for token in tokens]
    has_last = any(kinds[at : at + 3] == [",", "and", "be"] for at in range(len(kinds)))
    return has_last and "or" not in kinds and any(token.kind in ("that", "that_are") for token in before)


def _without_viewpoint(tokens: list[Token]) -> list[Token]:
    """ "In front of the bus, as the bus is facing" says only what a direction means anyway."""
    for start, token in enumerate(tokens):
        if token.kind == "as":
            end = next((at for at in range(start, len(tokens)) if tokens[at].kind == ","), len(tokens))
            said = [each.kind for each in tokens[start + 1 : end - 1]]
            if tokens[end - 1].text in ("facing", "faces") and set(said) <= {"the", "that", "it", "CLASS", "be"}:
                return [*tokens[:start], *tokens[end:]]
    return tokens


def with_exception_first(tokens: list[Token]) -> list[Token]:
    """ "…, cars excluded" and "…, apart from cars" hold for the whole sentence, and not for the noun next to them."""
    kinds = [token.kind for token in tokens]
    end = kinds.index("left_out") if "left_out" in kinds else len(kinds)
    start = next((at for at in range(end, 0, -1) if kinds[at - 1] not in _IN_A_LIST), 0)
    if end == len(kinds):
        is_trailing = kinds[start - 2 : start] == [",", "besides"] and start < end and "the" not in kinds[start:]
        return [*tokens[start - 1 :], *tokens[: start - 2]] if is_trailing and "," not in kinds[start:] else tokens
    if start and "," not in kinds[start:end]:
        return tokens
    comma = kinds.index(",", start) if start else -1
    return [Token("besides", None, "besides"), *tokens[comma + 1 : end], *tokens[: max(comma, 0)], *tokens[end + 1 :]]


def with_companions(tokens: list[Token]) -> list[Token]:
    """ "With a stroller" as one token, unless the sentence goes on to say where that is."""
    for at, token in enumerate(tokens):
        if token.kind in NOUN_KINDS and token.value.classes and KEPT_CLOSE.issuperset(token.value.classes):
            start = at - 1 - (at > 1 and tokens[at - 1].kind == "a")
            following = [later.kind for later in tokens[at + 1 : at + 3]]
            is_placed = following[:1] in (["NEAR"], ["within"]) or "DIR" in following or "BEHIND" in following
            if start >= 0 and tokens[start].kind == "with" and not is_placed:
                return [*tokens[:start], Token("WITH", token.value, token.text), *with_companions(tokens[at + 1 :])]
    return tokens


def _with_each_or(tokens: list[Token]) -> list[Token]:
    """The commas of "are ahead, behind, or beside me" and of "are moving, near, or both" stand for "or"."""
    kinds = ["or" if token.text == "or both" else token.kind for token in tokens]
    verb = next((at for at, kind in enumerate(kinds) if kind in ("be", "do", "have")), len(kinds))
    if "," not in kinds or "or" not in kinds[verb:] or "and" in kinds[verb:]:
        return tokens
    last_or = len(kinds) - 1 - kinds[::-1].index("or")
    return (
        [
            Token("or", None, "or")
            if token.kind == "," and verb < at < last_or - 1 and kinds[at + 1] in _SAID
            else token
            for at, token in enumerate(tokens)
        ]
        if kinds[last_or - 1] == ","
        else tokens
    )


def _without_tag(tokens: list[Token]) -> list[Token]:
    """ "The bus isn't stopped, is it?" is answered as "is the bus stopped?" is."""
    kinds = [token.kind for token in tokens]
    if not tokens or kinds[0] not in ("the", "there", "ego", "QUANTIFIED", "CLASS"):
        return tokens
    if [token.text for token in tokens[-2:]] == [",", "right"] and kinds[-3:-2] != ["DIR"] and "not" not in kinds:
        return tokens[:-2]
    is_tag = (
        len(kinds) > 4
        and kinds[-3] == ","
        and kinds[-2] in ("be", "do")
        and kinds[-1] in ("it", "they", "there", "ego")
    )
    return [token for token in tokens[:-3] if token.kind != "not"] if is_tag and kinds.count("not") == 1 else tokens


def unpadded(tokens: list[Token]) -> list[Token]:
    kept: list[Token] = []
    tokens = _without_tag(tokens)
    tokens = _without_viewpoint(tokens[2:] if [token.text for token in tokens[:2]] == ["right", ","] else tokens)
    # In "how many cars, if any" the two words mean nothing, but in "tell me if any car" they do.
    skips_any = False
    tokens = _with_each_or(tokens)
    while len(tokens) > 1 and _is_afterthought(tokens):
        tokens = tokens[:-1]
    for token, following in pairwise([*tokens, NOTHING]):
        if token.text == "if" and following.text == "any" and kept:
            skips_any = True
        elif token.text == "any" and skips_any:
            skips_any = False
        elif token.text in ("if", "whether") and kept and kept[-1].kind in ("or", "list"):
            # "Show whether…" asks for no list.
            kept = kept[:-1] if kept[-1].kind == "list" else kept
        elif token.kind == "lead" and kept:
            kept.append(token)  # No rule takes it, so the question abstains.
        elif token.kind == ",":
            # A comma is a word only in a list of statuses or classes, and before a tag question.
            if kept and {kept[-1].kind, following.kind} <= set(ADJECTIVES) and any(t.kind == "or" for t in tokens):
                kept.append(Token("or", None, "or"))
            elif following.kind == "be" and _lists_verbs(kept, tokens):
                kept.append(Token("and", None, "and"))
            elif (kept and kept[-1].kind in NOUN_KINDS and following.kind in NOUN_KINDS) or following.text == "right":
                kept.append(token)
        elif token.kind in ("roughly", "exactly"):
            if following.kind in ("NUM", "a", "as"):
                kept.append(token)
            elif token.text == "just" and following.kind in ("EVENT", "RELATION", "PASSIVE", "PASSAGE"):
                kept.append(Token("just_now", None, "just"))
        elif token.kind == "again":
            # "How fast is it again?" asks once more, but "does it stop again?" is about a second time.
            kept += [token] * (
                kept[:1] == [] or kept[0].kind in ("be", "do", "have") or _has_deed(tokens) or _asks_when(kept)
            )
        elif token.kind not in ("pad", "lead"):
            kept.append(token)
    return kept


def _is_a_margin(before: list[Token], comparative: Token) -> bool:
    """In "at least 3 m closer", the 3 m is a difference, and never a distance of its own."""
    name = comparative.value[0]
    unit = "m" if name == "shortness" else find("measure", name).unit
    return unit == before[-1].value[1] and [token.kind for token in before[-2:-1]] != ["within"]


def merged_tokens(tokens: list[Token]) -> list[Token]:
    """Join "twenty five", "15 m" and "second closest" into one token each."""
    merged: list[Token] = []
    for token in tokens:
        last = merged[-1] if merged else NOTHING
        text = f"{last.text} {token.text}"
        if token.kind == last.kind == "NUM" and last.text in NUMBER_WORDS and last.value >= 20 > 10 > token.value:
            merged[-1] = Token("NUM", last.value + token.value, text)
        elif token.kind == "and_a_half" and last.kind in ("NUM", "QUANTITY", "SECONDS"):
            more = last.value + 0.5 if last.kind == "NUM" else (last.value[0] + last.value[2] / 2, *last.value[1:])
            merged[-1] = Token(last.kind, more, text)
        elif token.kind == "UNIT" and last.kind in ("NUM", "a"):
            base, factor = UNITS[token.value]
            amount = (1 if last.kind == "a" else last.value) * factor
            merged[-1] = Token("SECONDS" if base == "s" else "QUANTITY", (amount, base, factor), text)
        elif token.kind == "SUPERLATIVE" and last.text in ORDINALS:
            merged[-1] = Token("SUPERLATIVE", (*token.value, ORDINALS[last.text]), text)
        elif token.kind == "COMPARATIVE" and last.kind == "QUANTITY" and _is_a_margin(merged, token):
            merged.append(Token("BY_SO_MUCH", token.value, token.text))
        elif token.kind == "+" and last.kind not in ("NUM", "QUANTITY"):
            merged.append(Token("and", None, "+"))
        elif token.kind == "UNIT" and last.kind == "+" and len(merged) > 1 and merged[-2].kind == "NUM":
            merged[-2:] = [*merged_tokens([merged[-2], token]), last]
        elif token.kind == "that_are" and not merged:
            merged += [Token("which", None, "which"), Token("be", None, "are")]
        elif token.text == "separate" and last.kind == "UNIT":
            merged.append(Token("separate", None, token.text))
        elif token.kind in _AFTER_ONE and last.text == "one":
            merged[-1:] = [Token("ones", None, "one"), token]
        elif (
            token.text in ("seconds", "second")
            and last.kind == "in_a_row"
            and merged[-2:-1]
            and merged[-2].kind == "NUM"
        ):
            merged[-2:] = [*merged_tokens([merged[-2], token]), last]
        elif token.text == "one" and last.kind in ("SUPERLATIVE", "COMPARATIVE", "STATUS", "MOVE", "another", "same"):
            merged.append(Token("ones", None, "one"))
        else:
            merged.append(token)
    return merged
