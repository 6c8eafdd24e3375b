"""The top level: a question with its introduction or its clause of time, or the description for a search."""

from msgspec.structs import replace

from stsg.query import program as p
from stsg.query.grammar.lexicon import NOUN_KINDS
from stsg.query.grammar.meanings import EGO_PHRASE, Context, Phrase, Predicate, Question, is_between_two
from stsg.query.grammar.parser import Token, alias, rule
from stsg.query.grammar.phrases.determiners import quantified
from stsg.query.grammar.phrases.nouns import extreme_of, modified, noun_of
from stsg.query.grammar.questions.claims import Claim, claim, yes_or_which
from stsg.query.grammar.questions.lookups import which
from stsg.query.grammar.questions.measuring import measured
from stsg.query.grammar.questions.moments import at_frame, at_length, under_bounds
from stsg.query.grammar.questions.times import FrameWhere
from stsg.query.grammar.scope import Scope, unreadable
from stsg.query.grammar.vocabulary.nouns import MOVING

alias("question", "[what_is]? <number>")
alias("sentence", "and? <question>")
alias("question", "what have|do <number> be")


@rule("sentence", "unchanged <question>", "<question> unchanged", cost=0.1)
def _if_nothing_changes(c: Context, question: Question) -> Question:
    def checked(scope: Scope) -> p.Program:
        program = question(scope)
        if not any(type(node) is p.Measure and node.name.startswith("time to") for node in p.walk(program)):
            raise unreadable("Only a collision, or the time to reach something, is worked out from present speeds.")
        return program

    return checked


alias("sentence", "list <question>", cost=0.5)
# "Highlight the vehicles heading towards me" does not ask whether they all are.
rule("sentence", "list the|all? the? CLASSES <verb_led>", "list all CLASS <verb_led>", cost=-0.2)(
    lambda c, word, said: which(c, noun_of(c, word), said)
)
rule("sentence", "list QUANTIFIED <verb_led>", cost=-0.2)(lambda c, word, said: which(c, _everything(c, word), said))


@rule("sentence", "=list any? CLASS|CLASSES <verb_led>", cost=-0.1)
def _list_any(c: Context, verb: Token, word: Token, said: Predicate) -> Question:
    """ "List anyone standing" wants them, where "check for anyone standing" wants a yes or no."""
    subject = noun_of(c, word)
    if verb.text.startswith(("list", "show", "name")) and ("any" in c.kinds or subject.indefinite):
        return which(c, subject, said)
    return yes_or_which(c, claim(c, replace(subject, determiner="any") if "any" in c.kinds else subject, said))


def _everything(c: Context, word: Token) -> Phrase:
    if word.value[0] != "all":
        raise unreadable(f"“{word.text}” leaves nothing to list.")
    return replace(quantified(c, word, None), plural=True)


alias("sentence", "that <question>", cost=1.5)
rule("question", "<claim>", cost=0.2)(yes_or_which)


@rule("introduction", "there be <np>", "[ego_sees] <np>")
@rule("introduction", "list? <np>", cost=3)
def _introduce(c: Context, subject: Phrase) -> None:
    if subject.plural or subject.determiner not in ("any", "the", "bare"):
        raise unreadable("“There is …” must introduce one object.")
    c.introduced = replace(subject, determiner="the")


@rule("introduction", "of|among|consider <np>", "consider <np> and lead")
def _consider(c: Context, subject: Phrase) -> None:
    c.introduced = subject if subject.plural else replace(subject, determiner="the")


@rule("sentence", "<introduction> and? <question>", cost=1.1)
def _introduced(c: Context, _: None, question: Question) -> Question:
    if not c.refers_back:
        raise unreadable("Ask one question at a time.")
    return question


@rule("opening_exception", "<exception>")
def _hold_exception(c: Context, exception: Predicate) -> None:
    c.exception = exception.condition


@rule("opening_exception", "besides the <adjective> ones", cost=-1.5)
def _hold_exception_by_adjective(c: Context, adjective: Predicate) -> None:
    c.exception = p.Not(adjective.needed())


@rule("opening_exception", "besides <np>", cost=-1)
def _hold_described_exception(c: Context, other: Phrase) -> None:
    c.exception, c.first_noun = p.OtherThan(replace(other, each_noun=False).reference()), None


rule("opening_exception", "besides a|any|the? <head> <modifiers>", cost=-1.2)(
    lambda c, head, said: _hold_described_exception(c, replace(modified(c, head, said), determiner="any"))
)


@rule("sentence", "<opening_exception> <question>", cost=0.1)
def _with_exception(c: Context, _: None, question: Question) -> Question:
    if not c.has_used_exception:
        raise unreadable("Say of which objects that is an exception.")
    return question


@rule("setting", "<place>")
def _hold_setting(c: Context, place: Predicate) -> None:
    nouns = sum(token.kind.startswith("CLASS") for token in c.tokens)
    if c.first_noun or not (nouns == 1 or (nouns == 2 and not c.kinds.isdisjoint(("outnumber", "as_many")))):
        raise unreadable("Put the place after the noun that it is about.")
    c.setting = place.needed()


rule("sentence", "<setting> <question>", cost=2.5)(lambda c, _, question: question)


@rule("sentence", "<question> =while <claim>", cost=0.3)
def _while(c: Context, question: Question, word: Token, said: Claim) -> Question:
    if any(token.value == "stays" for token in c.tokens[c.tokens.index(word) :]):
        raise unreadable("Join the two with “and”, or leave out “kept”.")
    match said.in_frame:
        case p.Every(p.Select() as some, p.Event() as deed) if c.kinds.isdisjoint(("all", "both", "QUANTIFIED")):
            # "While the people are crossing" does not wait until all that are about do.
            said = said._replace(in_frame=p.Exists(replace(some, where=(*some.where, deed))))

    def under(scope: Scope) -> p.Program:
        over_time = under_bounds(question, scope, only_while=said.in_frame)
        is_present = c.tokens[0].kind == "be" and not (scope.tense or scope.span or scope.moment or scope.how_often)
        # "Is there a bus ahead while I am moving?" may be about now, or about any time.
        if is_present and isinstance(over_time, p.Condition) and (scope.now or c.either(False, True)):
            now = question(replace(scope, now=True))
            return p.And((now, said.in_frame)) if isinstance(now, p.Condition) else over_time
        return over_time

    return under


@rule("sentence", "[what_is]? my <extreme> MEASURE while? <predicate>", cost=1)
@rule("sentence", "[what_is]? the? <extreme> MEASURE while <verb_led>", cost=1)
def _my_extreme_while(c: Context, word: Token, name: Token, said: Predicate) -> Question:
    """ "My top speed in the junction", "my lowest speed while turning"."""
    if is_between_two(name.value) or said.condition is None:
        raise unreadable("Say “while I …”.")
    extreme, meanwhile = measured(c, name.value, EGO_PHRASE, None, extreme_of(word)), claim(c, EGO_PHRASE, said)
    return lambda scope: extreme(scope.during(only_while=meanwhile.in_frame))


@rule("sentence", "<question> when|while <verb_led>", "<question> when|while first appear|visible", cost=1.2)
def _while_doing(c: Context, question: Question, said: Predicate | None = None) -> Question:
    """ "How fast was the bus when turning?" leaves the subject out the second time."""
    nouns = [token for token in c.tokens if token.kind in ("ego", "my", "LEAD", *NOUN_KINDS)]
    subject = EGO_PHRASE if nouns and nouns[0].kind in ("ego", "my") else c.antecedent
    if subject is None or (said is not None and said.happening):
        raise unreadable("Say who does that, as in “when I pull away”.")
    if said is None:
        return lambda scope: at_frame(question, p.Timing("first frame", p.Exists(subject.one())), scope)
    if said.condition is not None and not c.kinds.isdisjoint(("EXTREME", "hard")):
        said = replace(said, condition=at_length(said.condition))
    meanwhile = claim(c, subject, said).in_frame
    return lambda scope: under_bounds(question, scope, only_while=meanwhile)


_IN_A_NOUN = ("the", "a", "any", "CLASS", "CLASSES", "NUM", "SUPERLATIVE", "LEAD")


@rule("sentence", "<question> =before|after|until|since <frame_where>", cost=0.3)
def _before_or_after(c: Context, question: Question, word: Token, frame: FrameWhere) -> Question:
    base = frame(Scope(tense="perfect" if word.kind == "since" else "future" if c.scope.tense == "future" else None))
    if word.kind in ("until", "since") and not (c.scope.how_often or c.kinds & {"how_long", "how_far", "many"}):
        # To be stopped until something happens may be to be so all the while.
        c.scope.how_often = c.either(None, "throughout") if c.tokens[0].kind == "be" or c.says_been else None
    if _is_a_bare_noun(c, word, base):
        raise unreadable(f"Say what happens, as in “{word.text} I pass it”.")
    if c.tokens[-1].text in ("move", "moves", "moved"):
        # "Before I move" is before I move off.
        base = p.rewritten(base, lambda node: p.Event("starts") if node == MOVING else node)
    if c.tokens[-1].kind == "clear" and type(base) is p.Timing and type(base.condition) is p.Not:
        # "Before the crossing was clear" is before it came clear again.
        base = replace(base, condition=p.Then(base.condition.condition, base.condition))
    bounds: dict[str, dict[str, p.Moment]] = {
        "before": {"last": p.Moment(base, -1)},
        "until": {"last": p.Moment(base)},
        "after": {"first": p.Moment(base, 1)},
        "since": {"first": p.Moment(base), "last": p.NOW},
    }
    return lambda scope: under_bounds(question, scope, **bounds[word.kind])


def _is_a_bare_noun(c: Context, word: Token, base: p.Timing | p.PeakFrame) -> bool:
    """ "Before the bus" and "after the car ahead" name no happening, though each would be read as being there."""
    if all(token.kind in _IN_A_NOUN for token in c.tokens[c.tokens.index(word) + 1 :]):
        return True
    is_just_there = type(base) is p.Timing and type(base.condition) is p.Exists and type(base.condition.of) is p.The
    return is_just_there and c.kinds.isdisjoint(("appear", "shows_up", "visible", "see", "seeing", "first", "last"))


@rule("sentence", "whenever <claim> <claim>", cost=0.5)
def _whenever(c: Context, given: Claim, said: Claim) -> Question:
    return lambda scope: p.Always(said.in_frame, scope.during(only_while=given.in_frame).period())


rule("sentence", "<claim> whenever <claim>", cost=0.3)(lambda c, said, given: _whenever(c, given, said))
rule("sentence", "=while <claim> <question>", cost=0.5)(lambda c, word, said, question: _while(c, question, word, said))
rule("sentence", "=before|after <frame_where> <question>", cost=0.5)(
    lambda c, word, frame, question: _before_or_after(c, question, word, frame)
)
