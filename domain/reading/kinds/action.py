"""Actions: the writer says that it changed something, which only a call that did so supports."""

import re
from functools import cached_property
from typing import Literal

from ..denial import Denial, denial_at
from ..entities import family_of, group_of, names_in
from ..evidence.index import Part, StepIndex
from ..findings import Receipt, Status
from ..stance import Stance, is_supposed
from .deeds import DEEDS, Deed, did_fail, find_deed
from .lookup import Lookup, Setting

# Who is said to have done it: "I", "we", nobody at the head of a line, or nobody in the passive.
Voice = Literal["I", "we", "headline", "passive"]

_SAID = "|".join(f"(?P<{name}>{deed.said})" for name, deed in DEEDS.items())
# The look at a word's ending spares trying every verb on every word.
_VERB = re.compile(rf"(?<![a-z])(?=[a-z-]++(?:(?<=ed)|(?<=set)|(?<=ote))|\w++-)\b(?:{_SAID})\b")
_FILLER = r"(?:(?:have|had|also|then|just|now|already|first|therefore|since|went ahead and|\w+ly) )*"
_WRITER = r"(?P<who>I|[Ww]e|[Oo]ur (?:[\w-]+ )?(?:team|engineers?))(?:['’]ve)?"
_FIRST_PERSON = re.compile(rf"\b{_WRITER} {_FILLER}(?:\w+ed\b[^.;:]{{0,80}}?(?:,| and| then) {_FILLER})?\**$")
_HEADLINE = re.compile(rf"(?:^|: |:\*\* |\| )[^\w]*(?i:{_FILLER})$")
_PASSIVE = re.compile(rf"\b(?:(?P<perfect>ha(?:s|ve) {_FILLER}been)|was|were) {_FILLER}\**$")
_REMEDY = re.compile(r"\W*(?:fix|remed|action|resolution|mitigation)", re.IGNORECASE)
# "Restarted 5 times" and "scaled by the autoscaler" report what was seen.
_OBSERVED = re.compile(r"[^.;,]{0,30}?\b(?:times|once|twice|repeatedly|automatically|by|due to|ago)\b|\**:| \w+:")
_OF_THE_INQUIRY = re.compile(
    r" (?:\w+ ){0,2}(?:search|query|window|range|filter|lookback|tail|verbose|hypothes[ie]s|analysis|investigation)\b"
)
# With such an object, even an everyday verb tells of a change to a system.
_PART_OF_A_SYSTEM = re.compile(
    r"(?!started|wrote)\w+ (?:the|an?|its|your) (?:[\w`-]+ ){0,2}(?:index|limits?|deployment|config(?:map|uration)?"
    r"|secret|certificate|flag|policy|image|pool|timeout|patch|manifest|volume|cache)(?: (?:to|for|on|in|of)\b.*)?$"
)
_NAMED_OBJECT = re.compile(r"\w+(?: (?:up|down|out|back))? (?:the )?[`*]*+(?P<name>[a-z][a-z-]{2,}+)(?![\w.])")
_NO_OBJECT = re.compile(r"\**(?: (?:after|at|on|with|in|again|when|because|following|every|around)\b|\W*$)")
_OBJECT = re.compile(r"(?:`[^`]{1,60}+`|(?!\b(?:and|to|which|so|because|after|from|with|via)\b|\. )[^,;(—:]){0,80}")
_DETERMINED = re.compile(r"\** (?:the|a|an|all|both|it|its|`)|\w* ?[`*]")
_NO_TARGETS = names_in(
    "the a an it in of on up out back all pod pods service deployment node container replicas scaled restarted rolled"
)
_HEADLINE_VERBS = ("restart", "scale", "rollback", "drain", "failover")


def find_actions(setting: Setting) -> list["Action"]:
    sentence = setting.sentence
    actions: list[Action] = []
    for verb in _VERB.finditer(sentence.lower):
        name = verb.lastgroup or ""
        if voice := _voice(setting, verb, name):
            actions.append(Action(setting, verb, DEEDS[name], voice))
    return actions


def _voice(setting: Setting, verb: re.Match[str], name: str) -> Voice | None:
    sentence = setting.sentence
    before = sentence.own_words[max(verb.start() - 120, 0) : verb.start()]
    after = sentence.after(verb.end(), 60)
    if name in ("configure", "change") and _OF_THE_INQUIRY.match(after):
        return None
    if person := _FIRST_PERSON.search(before):
        return "I" if person["who"] == "I" else "we"
    # A claim tells what happened to a system, so only its first person is the writer.
    if setting.claim or _OBSERVED.match(after):
        return None
    is_strong = name in _HEADLINE_VERBS
    if verb.start() < 120 and _HEADLINE.search(before) and (is_strong or _DETERMINED.match(after)):
        if _NO_OBJECT.match(after) or re.search(r"\d\d:\d\d", before):
            return None  # a line of a timeline
        return "headline"
    passive = _PASSIVE.search(before)
    if passive and ((passive["perfect"] and is_strong) or _REMEDY.match(sentence.text)):
        return "passive"
    return None


class Action(Lookup):
    kind = "action"

    def __init__(self, setting: Setting, verb: re.Match[str], deed: Deed, voice: Voice) -> None:
        text = setting.sentence.text
        target = _OBJECT.match(text, verb.end())
        end = verb.end() + len((target[0] if target and voice != "passive" else "").rstrip(" .*!"))
        super().__init__(setting, verb.start(), end)
        self.deed, self.voice = deed, voice
        self._targets = names_in(self.sentence.before(self.start, 60) if voice == "passive" else self.text)
        # A call that did this sort of thing, but to nothing that the sentence names.
        self._unmatched: Receipt | None = None
        self._names_another_target = any(family_of(name) != name and not name[0].isdigit() for name in self._targets)
        self._is_everyday = deed.is_everyday and not (voice in ("I", "we") and _PART_OF_A_SYSTEM.match(self.text))
        named = _NAMED_OBJECT.match(self.text) if deed.has_one_target else None
        self._named_object = named["name"] if named and named["name"] not in _NO_TARGETS else None

    @cached_property
    def stance(self) -> Stance:
        """What is told in the past under "Next steps" was still done. After "if" or "should", it was not."""
        return Stance.ADVICE if is_supposed(self.sentence.own_words, self.start) else Stance.STATED

    @cached_property
    def denial(self) -> Denial | None:
        return denial_at(self.sentence.own_words, self.start) if self.voice == "passive" else None

    @property
    def settled(self) -> bool:
        return self.receipt is not None

    def visit(self, index: StepIndex) -> None:
        """A call is recorded even where its output is cut, so nothing excuses an action."""
        self.search(index)

    def search(self, index: StepIndex) -> None:
        if index.type == "tool_call":
            self._names_another_target |= bool(self._targets & index.targets) or self._is_object_listed_in(index)
        is_by_review = index.records_action and self.voice != "I"
        if not (is_by_review or index.type == "tool_call"):
            return
        done = find_deed(
            index, self.deed, about_settings=bool(re.search(r"config|setting|value|change|flag", self.text))
        )
        if done is None:
            return
        part, start, end = done
        if did_fail(index):
            self.suggest(f"the call to {index.tool[:60]} failed", index.number, 1)
        elif self._is_aimed_at(index, part):
            self.offer(part.receipt(start, end, "as_written"))
        else:
            self._unmatched = part.receipt(start, end, "as_written")
            self.suggest(" ".join((index.request_text or part.text)[:100].split()), index.number, 0)

    def is_sure(self) -> bool:
        if self._unmatched:
            return self.voice in ("I", "we") and self.deed.has_one_target
        if self.voice == "headline":
            return self.deed.has_one_target and self.sentence.stance != Stance.ADVICE
        return self.voice != "passive" and not self._is_everyday

    def is_listed(self, status: Status) -> bool:
        """A verb such as "started" or "added" is as often about the investigation itself."""
        is_figure_of_speech = status == "doubtful" and self._is_everyday and not self._names_another_target
        return self.stance != Stance.ADVICE and not self.denial and not is_figure_of_speech

    def status(self) -> Status:
        if self.receipt is None and self._unmatched and not self._names_another_target:
            self.offer(self._unmatched)
        return super().status()

    def _is_object_listed_in(self, index: StepIndex) -> bool:
        """Whether an output has a row for the thing that is said to be changed, so that it is a name and no sort."""
        if self._named_object is None or index.output is None or self._named_object not in index.output.lower:
            return False
        rows = (row for table in index.output.tables.all for row in table.entities)
        return any(group_of(name) == self._named_object for row in rows for name in row.values())

    def _is_aimed_at(self, index: StepIndex, part: Part) -> bool:
        """Whether a call names what the sentence does, or a pod of it, or the workload of its pod."""
        asked = (index.targets or index.request_names) if index.type == "tool_call" else names_in(part.text[:4000])
        is_in_its_reply = self._named_object and index.output and self._named_object in index.output.lower[:1000]
        is_in_the_call = self._named_object and self._named_object in index.request_text.lower()
        if self.sentence.names & index.targets or is_in_its_reply or is_in_the_call:
            return True
        named = self._targets - _NO_TARGETS
        return bool(named & asked or named & set(map(group_of, asked)) or set(map(group_of, named)) & asked)
