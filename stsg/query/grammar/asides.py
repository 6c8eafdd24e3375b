"""What a sentence says beside its question: a preamble, or from whose seat it is seen."""

import re

_PREAMBLE = re.compile(
    r"(?:i|we) (?:want to|am about to|are about to|need to|can't see|cannot see) [^,]+ , (?=is |are )"
)
_POINTS_BACK = frozenset(("that", "it", "this", "they", "them", "those"))
_VIEWPOINT = re.compile(
    r"(?:, )?from (?P<whose>the (?!ego )\w+|\w+ \d+)(?: driver)? 's (?:point of view|perspective|viewpoint)(?: ,)?"
)


def without_asides(words: list[str]) -> list[str]:
    if words[:1] not in (["i"], ["we"]) and "'s" not in words:
        return words
    text = " ".join(words)
    if (preamble := _PREAMBLE.match(text)) and _POINTS_BACK.isdisjoint(rest := text[preamble.end() :].split()):
        # "I want to turn right, is a bike coming?"
        return rest
    if viewpoint := _VIEWPOINT.search(text):
        rest_text, whose = _VIEWPOINT.sub("", text).strip(), viewpoint["whose"]
        if whose in rest_text:
            return rest_text.split()
        if rest_text.startswith("where ") or rest_text.endswith((" left", " right")):
            return f"{rest_text} relative to {whose}".split()
    return words
