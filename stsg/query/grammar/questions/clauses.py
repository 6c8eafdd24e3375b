"""Clauses that are true or false, inverted as in a question or not."""

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.idioms import in_corridor, is_lengthwise
from stsg.query.grammar.meanings import EGO_PHRASE, Context, Phrase, Predicate
from stsg.query.grammar.parser import Token, alias, clause, rule
from stsg.query.grammar.phrases.combining import at_once, both, bounded, either, in_all_frames, negation
from stsg.query.grammar.phrases.determiners import definite, with_determiner
from stsg.query.grammar.phrases.limits import Range, measured_within, than_object
from stsg.query.grammar.phrases.nouns import ANYTHING, modified, ranking
from stsg.query.grammar.phrases.predicates import verb_and_place
from stsg.query.grammar.phrases.sequences import in_order, lasting, newly
from stsg.query.grammar.phrases.verbs import appears, as_object_of, check_object, done_by, event, relation
from stsg.query.grammar.questions.claims import (
    PRESENT,
    Claim,
    at_its_own_time,
    choice,
    claim,
    joined,
    joined_by,
    members,
    of_frames,
    of_one_another,
)
from stsg.query.grammar.scope import unreadable
from stsg.query.grammar.vocabulary.nouns import RIDDEN
from stsg.query.readings import words
from stsg.query.words.registry import find

# Verb phrases

alias("auxiliary", "be|do|have|'s", "do be|have", "be|have be")
alias("ego_sees", "seeing", "do|have|be? ego see|appear|have")
alias("verb_phrase", "<auxiliary_predicate>", "<verb_first>")
alias(
    "auxiliary_predicate",
    "[auxiliary] there? all? <predicate>",
    "do still be <predicate>",
    "[ego_sees] <predicate>",
    "do? there be <predicate>",
    "[auxiliary] there? that_are <predicate>",
    "[ego_sees] that_are <predicate>",
)
alias("auxiliary_predicate", "be <of_class>", "[auxiliary] there that_are <of_class>", cost=0.3)
rule("auxiliary_predicate", "[auxiliary] there?", "do? there be", "[ego_sees]")(lambda c: PRESENT)


@rule("auxiliary_predicate", "=do", cost=-0.02)
def _does_the_same(c: Context, word: Token) -> Predicate:
    """ "Did it brake when we did?" """
    deed = c.latest_deed
    if deed is None or type(deed.condition) is not p.Event or find("predicate", deed.condition.name).between_two:
        raise unreadable(f"Say what “{word.text}” stands for.")
    return deed


rule("auxiliary_predicate", "[auxiliary]? =appear <predicate>?", cost=-0.01)(appears)
alias("verb_first", "<verb_led>", cost=0.1)
alias("verb_led", "<verb>", "<transitive>", "<lasting>")
rule("verb_led", "not <verb>", "not <transitive>")(negation)
rule("verb_led", "<verb> <predicate>", cost=0.6)(verb_and_place)
rule("verb_led", "<opening_verb> and <conjunct>", cost=0.2)(both)
rule("verb_led", "<verb_part> <companion>", cost=0.4)(at_once)
rule("verb_led", "<transitive> <place>", cost=1.5)(at_once)
alias("auxiliary_predicate", "[auxiliary] <done_to>", cost=0.3)
rule("auxiliary_predicate", "<auxiliary_predicate_part> and_also <conjunct>", cost=0.2)(both)
alias("auxiliary_predicate_part", "[auxiliary] there? <predicate>")
rule("verb_led", "<verb_part> and_also <conjunct>", cost=0.2)(both)
rule("clause", "[auxiliary] <np> <predicate> and_also <conjunct>", cost=0.2)(
    lambda c, subject, first, second: claim(c, subject, both(c, first, second))
)
rule("auxiliary_predicate", "be ego [travels]? COMPARATIVE than", cost=0.1)(
    lambda c, word: than_object(
        c, replace(word, value=(word.value[0], "<" if word.value[1] == ">" else ">")), None, EGO_PHRASE
    )
)
rule("auxiliary_predicate", "be ego <range> of|from", cost=0.1)(
    lambda c, limits: measured_within(c, limits, EGO_PHRASE)
)
rule("auxiliary_predicate", "be ego BEHIND|DIR of?", cost=0.1)(lambda c, word: _with_me_there(word))


def _with_me_there(word: Token) -> Predicate:
    """ "How many trucks am I behind?" """
    return Predicate(p.Related(p.EGO, p.InDirection(word.value, p.OTHER), converse=True))


rule("verb_led", "<verb_part> or <predicate>", cost=0.2)(either)

# A subject and what is said of it

rule(
    "clause",
    "[auxiliary] <np> be|have? be? all|both? <predicate>",
    "<np> <verb_phrase>",
    "[auxiliary] <np> be? still? there",
)(claim)
rule("clause", "[auxiliary] <np> all|both? <of_class>", cost=0.3)(claim)
rule("clause", "have <np> be", cost=0.3)(lambda c, subject: _is_in_the_scene(c, subject))
rule("clause", "be <np>", cost=3)(lambda c, subject: _is_in_the_scene(c, subject))


def _is_in_the_scene(c: Context, subject: Phrase) -> Claim:
    if not c.scope.in_scene:
        raise unreadable("Say what it has been, or where.")
    return claim(c, subject)


rule("clause", "<np> <predicate>", cost=0.4)(lambda c, subject, predicate: _fragment(c, subject, predicate))
rule("clause", "<np>", cost=0.5)(lambda c, subject: _fragment(c, subject, None))
rule("clause", "[auxiliary] <determiner> <head> <place> <predicate>", cost=1.4)(
    lambda c, determiner, head, place, said: claim(c, modified(c, with_determiner(head, determiner), [place]), said)
)


@rule("placed_one", "the SUPERLATIVE? <head> <direction>")
def _placed_one(c: Context, word: Token | None, head: Phrase, way: Predicate) -> Phrase:
    """ "Is the car ahead more than 10 m away?" is about the car ahead."""
    return definite(c, modified(c, head, [way, Predicate(ranking=ranking(c, word) if word else None)]))


rule("clause", "[auxiliary] <placed_one> <measure>", cost=0.1)(claim)
rule("clause", "[auxiliary] ego <simple> or be|do ego <predicate>")(
    lambda c, first, second: claim(c, EGO_PHRASE, either(c, first, second))
)
# "Is any car behind the truck on my left?" is about the truck on my left.
rule("clause", "[auxiliary] <determiner> <head> <predicate>", cost=-0.05)(
    lambda c, determiner, head, predicate: claim(c, with_determiner(head, determiner), predicate)
)


def _fragment(c: Context, subject: Phrase, predicate: Predicate | None) -> Claim:
    if predicate is None and subject.is_single and not (c.searching or c.scope.asks_about_time or c.scope.yes_or_no):
        raise unreadable(f"Say what you want to know about the {subject.text}: where, how far or how fast it is.")
    made = claim(c, subject, predicate, existential=predicate is None)
    is_bare = subject.plural and subject.determiner == "bare" and not (predicate and predicate.text == "present")
    if not is_bare or c.searching or c.scope.yes_or_no or c.asks:
        return made
    # "Cars behind me?" asks whether there are any, and "cars behind me" how many.
    return made._replace(how_many=lambda scope: p.Count(*members(subject, predicate, scope)))


alias("exists", "be|have there be?", "there be|'s", "do there be", "there do be", "[ego_sees]", "see", "be there still")
rule("clause", "<nominal> any", "list? <nominal> be there any")(
    lambda c, subject: claim(c, replace(subject, determiner="any"), existential=True)
)
rule("clause", "<nominal> both <predicate>")(lambda c, subject, said: claim(c, subject, said))
alias("exists", "be there appear", "do have|list", "get|have", "have ego get")


@rule("clause", "[exists] <np> <verb_first>?", "can <np> be appear|visible <place>?")
@rule("clause", "[exists] <np> visible|around that_are <predicate>")
def _there_is(c: Context, subject: Phrase, predicate: Predicate | None) -> Claim:
    if c.convention.everyday and subject.is_single and c.tokens[0].text in ("can i see", "can we see"):
        # What is there may be hidden.
        in_sight = p.Not(p.Event("fully hidden"))
        if subject.ranking or subject.fixed or subject.otherwise:
            return claim(c, subject, at_once(c, predicate or PRESENT, Predicate(in_sight)))
        subject = replace(subject, determiner="any", where=(*subject.where, in_sight))
    if predicate is not None and not subject.is_single:
        subject, predicate = modified(c, subject, [predicate]), None
    return claim(c, subject, predicate, existential=True)


@rule("clause", "[exists] both|either? <np> =and|or <np>", cost=0.49)
def _there_are_both(c: Context, first: Phrase, joint: Token, second: Phrase) -> Claim:
    if second.where and not first.where:
        first = replace(first, where=second.where)
    elif first.where and not (second.where or second.nouns[0].where or c.searching) and c.either(False, True):
        second = replace(second, where=first.where)
    parts = [claim(c, phrase, existential=True) for phrase in (first, second)]
    return joined_by(c, joint.kind, *parts)


@rule("clause", "[auxiliary] both|either? <np> =and|or <np> both? <predicate>", cost=0.3)
@rule("clause", "both? <np> =and <np> be both? <predicate>", cost=0.3)
def _of_both(c: Context, first: Phrase, joint: Token, second: Phrase, predicate: Predicate) -> Claim:
    if "one_another" in c.kinds and first.is_single and second.is_single:
        return of_one_another(c, first, second, predicate)
    parts = [claim(c, subject, predicate) for subject in (first, second)]
    is_of_one = any(token.text in ("is", "was", "does") for token in c.tokens)
    is_parallel = is_of_one or type(predicate.condition) in map(type, first.where)
    if joint.kind == "and" and is_parallel and first.where and "both" not in c.kinds:
        # "Is the truck ahead and the bus behind?" says one thing of each.
        if first.ranking or len(first.where) > 1:
            raise unreadable("Give each its own verb, as in “is the truck ahead and is the bus behind?”")
        parts[0] = claim(c, replace(first, where=()), Predicate(first.where[0]))
    if joint.kind == "or" and first.is_single and second.is_single and "either" not in c.kinds:
        return choice((first.text, parts[0]), (second.text, parts[1]))
    return joined_by(c, joint.kind, *parts)


@rule("clause", "[auxiliary] neither <np> nor <np> <predicate>", cost=0.1)
@rule("clause", "[exists] neither <np> nor <np>", cost=0.4)
def _neither(c: Context, first: Phrase, second: Phrase, said: Predicate | None = None) -> Claim:
    if said is None and second.where and not first.where:
        first = replace(first, where=second.where)
    one = joined(p.Or, *[claim(c, subject, said, existential=said is None) for subject in (first, second)])
    return of_frames(p.Not(one.in_frame), negated=True)


rule("clause", "<place> [exists] <np>", "do|be? <direction> have <np>", cost=0.2)(
    lambda c, place, subject: claim(c, modified(c, subject, [place]), existential=True)
)


@rule("clause", "[exists] <np> and [auxiliary] it|they <predicate>", cost=-0.1)
def _there_is_and_it(c: Context, subject: Phrase, said: Predicate) -> Claim:
    return claim(c, replace(subject, determiner="any") if subject.determiner == "bare" else subject, said)


@rule("clause", "[exists] a? stretch|time of <stretch_of> [in_which] <claim>", cost=0.1)
def _a_stretch(c: Context, limits: Range, said: Claim) -> Claim:
    stretch = bounded(p.Timing("stretch", said.in_frame, c.whole_span()), limits.bound)
    return of_frames(p.And((said.in_frame, stretch)), happening=True)


rule("clause", "[exists] a? stretch|time of <stretch_of> with <np>", cost=0.1)(
    lambda c, limits, subject: _a_stretch(c, limits, claim(c, subject, existential=True))
)
alias("stretch_of", "<seconds>")
rule("stretch_of", "SECONDS")(lambda c, seconds: Range(((">=", seconds.value[0]),), "s"))


@rule("clause", "be <np> the only <nominal>", "<np> be the only <nominal>", cost=-0.2)
def _the_only(c: Context, subject: Phrase, kind: Phrase) -> Claim:
    own = subject.one() if subject.is_single else subject.select()
    said = (*kind.nouns[0].where, *kind.where)
    if subject.fixed is p.EGO and not said:
        return of_frames(p.Not(p.Exists(kind.select())))
    is_one = p.Every(p.EGO, p.all_of(*said)) if subject.fixed is p.EGO else p.Exists(kind.select())
    return of_frames(p.And((is_one, p.Not(p.Exists(kind.select(p.OtherThan(own)))))))


@rule("clause", "be <np> <definite>", cost=0.3)
def _is_the_same(c: Context, first: Phrase, second: Phrase) -> Claim:
    """ "Is the bus the vehicle ahead?" """
    return of_frames(p.Every(first.one(), p.Not(p.OtherThan(second.one()))))


alias("the_same_thing", "ones|CLASS")


@rule("clause", "be <np> NUM of <np>", cost=0.3)
def _is_one_of(c: Context, subject: Phrase, one: Token, several: Phrase) -> Claim:
    if one.value != 1 or not subject.is_single or several.determiner != "the":
        raise unreadable("Ask whether one object is “one of the” others.")
    return of_frames(p.Every(subject.one(), p.Not(p.OtherThan(several.select()))))


rule("definite", "the <nominal>")(definite)
rule("definite", "the same <nominal>", "the same [the_same_thing] as the <nominal>", "the same as the <nominal>")(
    definite
)


@rule("clause", "be|do any and not all of? the? <nominal> <predicate>", cost=-0.1)
def _some_but_not_all(c: Context, subject: Phrase, said: Predicate) -> Claim:
    return joined(p.And, *[claim(c, replace(subject, determiner=how), said) for how in ("any", "not all")])


@rule("clause", "be <np> another|other [the_same_thing]? from|than <np>", cost=0.2)
def _is_another(c: Context, first: Phrase, second: Phrase) -> Claim:
    return of_frames(p.Every(first.one(), p.OtherThan(second.one())))


@rule("clause", "be|do only <head> <predicate>", cost=0.1)
def _only_those(c: Context, kinds: Phrase, said: Predicate) -> Claim:
    """ "Are only cars moving?" """
    if not kinds.plural:
        raise unreadable("Say “only one”, or name them in the plural.")
    return _only(c, kinds, said)


@rule("clause", "[auxiliary] <np> only <place>", cost=0.2)
def _only_there(c: Context, subject: Phrase, place: Predicate) -> Claim:
    return claim(c, replace(subject, determiner="all"), place)


@rule("clause", "[exists] only <head> <place>?", "be it only|exactly <head> <place>?")
def _only(c: Context, kinds: Phrase, place: Predicate | None) -> Claim:
    everything = modified(c, replace(ANYTHING, determiner="all", plural=True), [place] if place else None)
    return claim(c, everything, Predicate(p.Not(p.OtherThan(kinds.select()))))


@rule("clause", "[exists] a|any <noun> <place> =and|or [another_one] <place>", cost=0.4)
def _one_here_one_there(c: Context, subject: Phrase, first: Predicate, joint: Token, second: Predicate) -> Claim:
    parts = [claim(c, modified(c, subject, [place]), existential=True) for place in (first, second)]
    return joined_by(c, joint.kind, *parts)


@rule("clause", "[exists] a|any? frame|time [in_which] <claim>")
def _in_some_frame(c: Context, said: Claim) -> Claim:
    return of_frames(said.in_frame, happening=True)


rule("clause", "[exists] a|any? frame|moment|time? with <np>", cost=0.1)(
    lambda c, subject: _in_some_frame(c, claim(c, subject, existential=True))
)
alias("another_one", "another ones?", "ones")
# Verbs with the subject in another place


@rule("clause", "[auxiliary]? ego be|have? RELATION <np>", cost=-0.05)
def _ego_does_to(c: Context, verb: Token, other: Phrase) -> Claim:
    """The others are what the question is about, and they may be counted over the whole scene."""
    other = as_object_of(verb, other) or other
    check_object(verb, other)
    if c.searching or other.is_single or other.each_noun:
        return claim(c, EGO_PHRASE, relation(c, verb, other))
    return claim(
        c, replace(other, determiner="any") if other.determiner == "the" else other, done_by(c, verb, EGO_PHRASE)
    )


rule("clause", "[auxiliary]? ego be? PASSIVE|RELATION by <np>", cost=-0.15)(
    lambda c, verb, other: (
        claim(c, EGO_PHRASE, done_by(c, verb, other)) if c.searching else claim(c, other, event(c, verb, p.EGO))
    )
)
rule("clause", "[auxiliary] there? any|a? [person] riding <np>")(lambda c, cycle: _is_ridden(c, cycle))
alias("person", "CLASS")


def _is_ridden(c: Context, cycle: Phrase) -> Claim:
    if not set(cycle.classes) <= {"bicycle", "motorcycle"} or not cycle.classes:
        raise unreadable("Only bicycles and motorcycles have riders.")
    is_some_of_them = cycle.plural and cycle.determiner == "the"
    return claim(c, replace(cycle, determiner="any") if is_some_of_them else cycle, Predicate(RIDDEN))


# Traits


@rule(
    "clause",
    "be the TRAIT of <np> the same as <np>",
    "be the TRAIT of <np> the same as that of <np>",
    "be the TRAIT of <np> and <np> the same",
)
def _same(c: Context, trait: Token, first: Phrase, second: Phrase) -> Claim:
    return of_frames(p.Same(trait.value, first.one(), second.one()))


rule("clause", "do|be? <np> and <np> be? have|in|of? the? same TRAIT")(lambda c, a, b, trait: _same(c, trait, a, b))
rule("clause", "be <owner> TRAIT the same as <np> 's?")(lambda c, first, trait, second: _same(c, trait, first, second))
rule("clause", "be <np> and <np> doing the same [person]?")(
    lambda c, first, second: _same(c, Token("TRAIT", "status", ""), first, second)
)
rule("clause", "be the [status_word] of <np> <verb_led>", "be <owner> [status_word] <verb_led>")(claim)
alias("status_word", "TRAIT")


@rule("clause", "be <np> the SUPERLATIVE <nominal>", "be <np> the SUPERLATIVE of|among all? the? <nominal>", cost=-0.1)
def _is_the_most(c: Context, subject: Phrase, word: Token, among: Phrase) -> Claim:
    if subject.fixed is p.EGO:
        # The ego is none of the cars, so it has to beat them all.
        more = Token("COMPARATIVE", (word.value[0], "<" if word.value[1] == "min" else ">"), word.text)
        return claim(c, subject, than_object(c, more, None, replace(among, determiner="all", plural=True)))
    best = modified(c, among, [Predicate(ranking=ranking(c, word))]).select()
    return claim(c, subject, Predicate(p.Not(p.OtherThan(best))))


alias("claim", "<clause>")


@rule("claim", "<clause> =and|or <further_claim>", cost=1.2)
def _two_claims(c: Context, first: Claim, joint: Token, rest: Claim) -> Claim:
    following = c.tokens[c.tokens.index(joint) + 1 :]
    is_inverted = following[0].kind in ("be", "do", "have") and following[1].kind != "there"
    if joint.kind == "or" and is_inverted and "either" not in c.kinds and type(first.in_frame) is not p.Exists:
        # "Is it parked, or is someone riding it?" asks which, and "yes" would be no answer.
        return choice(*[(words(said.in_frame), said) for said in (first, rest)])
    return joined_by(c, joint.kind, first, rest)


@rule("claim", "false_that <claim>")
def _is_false(c: Context, said: Claim) -> Claim:
    return Claim(p.Not(said.in_frame), lambda scope: p.Not(said.under(scope)))


rule("clause", "not <bracketed_claim>")(lambda c, said: of_frames(p.Not(said.in_frame)))
alias("clause", "<bracketed_claim>")


@clause("finite", at_its_own_time)
@rule("further_claim", "<claim>")
@rule("further_claim", "that <claim>", cost=2)
def _further(c: Context, said: Claim) -> Claim:
    return said


@clause("bracket", at_its_own_time)
@rule("bracketed_claim", "[ that <claim> ]")
def _bracketed(c: Context, said: Claim) -> Claim:
    return said


@rule("claim", "first? <clause> and? then <claim> <seconds>?", cost=1.2)
def claims_in_order(c: Context, first: Claim, second: Claim, limits: Range | None) -> Claim:
    then = in_order(c, Predicate(first.in_frame), Predicate(second.in_frame), limits)
    return of_frames(then.needed(), happening=True)


@rule("claim", "<clause> and then newly <claim> <seconds>?", cost=1.2)
def _newly(c: Context, first: Claim, second: Claim, limits: Range | None) -> Claim:
    return of_frames(newly(c, Predicate(first.in_frame), Predicate(second.in_frame), limits).needed(), happening=True)


@rule("claim", "<clause> <seconds> =before|after|of <claim>", cost=1.2)
def soon_after(c: Context, first: Claim, limits: Range | None, word: Token, second: Claim) -> Claim:
    return claims_in_order(c, *((first, second) if word.kind == "before" else (second, first)), limits)


@rule("clause", "<bracketed_claim> <how_long_for>")
def _lasts(c: Context, said: Claim, limits: Range) -> Claim:
    return of_frames(lasting(c, Predicate(said.in_frame), limits).needed(), happening=True)


@rule("clause", "can <np> see <np>")
def _can_see(c: Context, seer: Phrase, seen: Phrase) -> Claim:
    if seer.fixed is p.EGO:
        return claim(c, seen, Predicate(p.Not(p.Event("fully hidden"))), existential=not seen.is_single)
    return claim(c, seen, Predicate(p.Event("in line of sight", seer.one())), existential=not seen.is_single)


@rule("clause", "be|do the same <noun> be? <direction>", cost=-0.2)
def _is_one_and_the_same(c: Context, kind: Phrase, way: Predicate) -> Claim:
    """ "Is the same car behind me the whole time?" """
    if c.scope.how_often not in ("always", "throughout") or not is_lengthwise(there := way.condition):
        raise unreadable("Ask whether the same one is ahead, or behind, all the time.")
    assert type(there) is p.InDirection
    stays = p.Exists(kind.select(in_all_frames(in_corridor(there), c.whole_span())))
    return Claim(stays, lambda scope: stays)


alias("rival_path", "<owner> path", "the path of <np>")
rule("rival_path", "=ZONE")(lambda c, zone: _my_path(zone))


def _my_path(zone: Token) -> Phrase:
    if zone.value.target != "ego" or not zone.text.endswith("path"):
        raise unreadable(f"“{zone.text}” is not a path.")
    return EGO_PHRASE


@rule("clause", "do <rival_path> RELATION <rival_path>", cost=-0.1)
def _path_crosses(c: Context, first: Phrase, verb: Token, second: Phrase) -> Claim:
    """Two paths cross whichever of the two gets there first."""
    if not verb.text.startswith(("cross", "intersect")):
        raise unreadable(f"“{verb.text}” does not go with a path.")
    first, second = (second, first) if first.fixed is p.EGO else (first, second)
    crosses = Token("RELATION", verb.value._replace(name="crosses path"), verb.text)
    either_way = p.Or((relation(c, crosses, second).needed(), done_by(c, crosses, second).needed()))
    return claim(c, first, Predicate(either_way, happening=True))


rule("clause", "do the path of <np> and <np> RELATION each_other?", cost=-0.1)(
    lambda c, first, second, verb: _path_crosses(c, first, verb, second)
)
