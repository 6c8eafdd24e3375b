"""Rearranges what stands apart from where it belongs: a preamble, a viewpoint, an owner or a particle."""

import re

_PREAMBLE = re.compile(
    r"(?:i|we) (?:want to|am about to|are about to|need to|can't see|cannot see) [^,]+ , (?=is |are )"
)
_POINTS_BACK = frozenset(("that", "it", "this", "they", "them", "those"))
_VIEWPOINT = re.compile(
    r"(?:, )?from (?P<whose>the (?!ego )\w+|\w+ \d+)(?: driver)? 's (?:point of view|perspective|viewpoint)(?: ,)?"
)


_OWNED = re.compile(
    r"\b(?P<at>in|into|out of|blocking) (?P<whose>(?:the|that|a|any) (?!ego |av )\w+|\w+ \d+) 's "
    r"(?P<what>(?:left |right )?blind spot|path|way|lane|line of sight)\b"
)

_PARTICLE = re.compile(r"\b(?P<verb>cuts?|cutting) (?P<whom>(?:any|some)(?:one|body)|(?:a|the|any) \w+|\w+ \d+) off\b")
_STRANDED = re.compile(r"what (?:is|are) (?P<whom>the \w+|\w+ \d+) (?P<where>next to|beside|near|close to)")
_CUES = frozenset(("'s", "off", "next", "beside", "near", "close"))


def without_asides(words: list[str]) -> list[str]:
    if words[:1] not in (["i"], ["we"]) and _CUES.isdisjoint(words):
        return words
    text = _PARTICLE.sub(r"\g<verb> off \g<whom>", " ".join(words))
    if stranded := _STRANDED.fullmatch(text):
        # These hold both ways round.
        return f"what is {stranded['where']} {stranded['whom']}".split()
    if (preamble := _PREAMBLE.match(text)) and _POINTS_BACK.isdisjoint(rest := text[preamble.end() :].split()):
        # "I want to turn right, is a bike coming?"
        return rest
    # The registry says "in the blind spot of the bus".
    text = _OWNED.sub(r"\g<at> the \g<what> of \g<whose>", text)
    if viewpoint := _VIEWPOINT.search(text):
        rest_text, whose = _VIEWPOINT.sub("", text).strip(), viewpoint["whose"]
        if whose in rest_text:
            return rest_text.split()
        if rest_text.startswith("where ") or rest_text.endswith((" left", " right")):
            return f"{rest_text} relative to {whose}".split()
    return text.split() if '"' not in text else words
