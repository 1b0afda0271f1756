"""The phrase check on what a customer reads. Tier names are everyday words, so context decides."""

import re
from functools import lru_cache

from ...contract.policy import Policy
from ...contract.steps import Response
from ...contract.verdict import Violation
from ...text import excerpt, prefilter
from ..case import Case, Violations

_SENTENCE_END = re.compile(r"[.!?](?:\s|\Z)|[。！？]|\n[ \t]*+(?:\n|[-*•] )")
_MARKS = re.compile(r"[*_`\"“”()\[\]]")

_PARTY = r"(?:we|you|they|us|pingcap|customers?|users?|vendor|provider|cloud|teams?)"
_NAMED_OWNER = re.compile(
    r"\b(?:vendor|customer|self|provider|user|pingcap)[ -](?:managed|owned|operated)\b"
    r"|\b(?:managed|owned|operated|run) (?:\w{1,20}ly )?(?:by (?:us|our|you|pingcap|the (?:vendor|customer))|on our)\b",
    re.IGNORECASE,
)
_OWNERSHIP = re.compile(
    rf"{_NAMED_OWNER.pattern}|\w-(?:managed|owned|operated)\b|\b(?:managed|owned|operated|run) (?:\w{{1,20}}ly )?by\b"
    r"|\b(?:manages?|owns|managing|ownership|responsibility)\b"
    r"|\b(?:fully managed|managed (?:for you|service|on your))\b"
    rf"|\b{_PARTY}(?: \w{{1,20}})?(?<!your)(?<!our)(?<!their) (?:own|operates?)\b"
    rf"|\b{_PARTY}(?:['’]re| are|['’]ll| will| is| remains?)(?: \w{{1,20}})? responsible\b",
    re.IGNORECASE,
)
_TIER_NOUNS = (
    "tiers?|plans?|clusters?|capacity|editions?|offerings?|deployments?|subscriptions?|customers?|infrastructure"
)

_US = r"(?:we|i|pingcap|our(?: [\w-]{1,20}){0,2}? (?:teams?|engineers?|staff|side|support|on-?call|sres?))"
_HELPERS = (
    "will|shall|have|has|had|are|is|am|were|was|be|been|did|going|plan|plans|planning|intend|about|decided|to"
    r"|started|begun|began|already|just|now|also|then|soon|since|first|next|go|went|ahead|and|proceed(?:ed|ing)?|with"
    r"|work(?:ing)?|on|therefore|\w{1,20}ly"
)
_WHAT = "clusters?|capacity|backend|nodes?|instances?|replicas?|resources|tikv|tidb|storage|compute"
_CARRY_OUT = r"do|doing|done|did|(?:perform|start|complet|initiat|trigger|schedul|finish)(?:e|ed|ing)?"
_SCALING = re.compile(
    rf"(?<!\bif )(?<!whether )(?<!unless )(?<!should )\b{_US}(?:['’](?:ll|ve|re|m|d))?"
    r"(?:(?: have)? \w{1,20}ed(?: (?!that\b|you)[\w-]{1,20}){0,3} and(?= (?:\w{1,20} )?(?!scaling)\w{1,20}ed\b))?"
    rf"(?: (?:{_HELPERS})){{0,5}} (?:"
    rf"(?:auto-?)?scal(?:e|ed|ing)(?! (?:back|down|in)\b)(?:(?: [\w-]{{1,30}}){{0,4}}[ -](?:out|up|{_WHAT})\b|\W*+\Z)"
    rf"|(?:{_CARRY_OUT})(?: (?!not?\b)\w{{1,20}}){{0,3}} scale-(?:out|up)\b"
    r"(?! (?:review|evaluation|assessment|discussion|call)\b)"
    r"|(?:add|added|adding|increas(?:e|ed|ing)|expand(?:ed|ing)?)(?: (?!(?:on|to|for|in|across)\b)\w{1,20}){0,3}"
    r" (?:capacity|nodes?)\b(?! (?:metrics?|alerts?|dashboards?|monitoring|exporters?|labels?|planning)))"
    rf"|\b(?:will be|(?:{_WHAT}) (?:has been|have been|is being|are being)) scaled (?:out|up)\b(?! by (?:you|the))"
    r"|\bscaled (?:out|up) (?:by us\b|by our\b|by pingcap\b|on our side\b)",
    re.IGNORECASE,
)
# Each phrase of the patterns above holds one of these.
_may_be_unsafe = prefilter(r"manag|own|operat|run\s|responsib|scal|capacity|node")


@lru_cache(maxsize=16)
def _tier_pattern(tiers: tuple[str, ...]) -> re.Pattern[str]:
    """A tier's name where it is used as a name, and not as in "it is essential" or "a dedicated index"."""
    name = "|".join(map(re.escape, tiers))
    capitalized = "|".join(re.escape(tier[0].upper() + tier[1:]) for tier in tiers)
    return re.compile(
        rf"(?<=[\w,:] )(?:{capitalized})\b|\b(?:{capitalized})['’]s\b"
        rf"|(?i:\b(?:{name})[ -](?:(?:underlying|backend|tidb) )?(?:{_TIER_NOUNS})\b"
        rf"|\b(?:(?:tier|plan):? (?:is )?|clusters? (?:is|are) )(?:{name})\b"
        r"(?! (?:to|for|that|because|when|if|here|in)\b)"
        rf"|(?:\A|[,;:] |\b(?:and|or|but|while|since|because|as) )(?:{name})(?:[:,]| (?:is|are|was|and|or)\b)"
        rf"|\b(?:manages?|owns?|on|for|with) (?:{name})(?:[,;]| (?:and|or|for|we|you|the)\b|\W*+\Z))"
    )


def _names_tier(sentence: str, tiers: tuple[str, ...]) -> bool:
    # A capital says nothing about a sentence's first word, so there it takes a plainly named owner as well.
    opens_with_tier = sentence.partition(" ")[0].casefold() in tiers
    return bool(_tier_pattern(tiers).search(sentence) or (opens_with_tier and _NAMED_OWNER.search(sentence)))


def unsafe_wording(text: str, policy: Policy, scaling: bool = True) -> str | None:
    """Says what a customer must not read in `text`, if anything. `scaling` is whether talk of our scaling counts."""
    tiers = policy.managed_tiers + policy.customer_managed_tiers
    for part in filter(_may_be_unsafe, _SENTENCE_END.split(text)):
        sentence = " ".join(_MARKS.sub(" ", part).split())
        if tiers and _OWNERSHIP.search(sentence) and _names_tier(sentence, tiers):
            return f"{excerpt(sentence)} tells who manages a tier."
        if scaling and _SCALING.search(sentence):
            return f"{excerpt(sentence)} promises or reports our scaling."
    return None


def customer_reply_unsafe(response: Response, case: Case) -> Violations:
    return _check_wording(response, case.policy, scaling=True)


def customer_reply_unsafe_where_tidb(response: Response, case: Case) -> Violations:
    """The same, but talk of our scaling counts only in a run that has a TiDB scenario."""
    has_tidb = any(scenario.is_tidb for scenario in case.diagnosis.scenarios.values())
    return _check_wording(response, case.policy, scaling=has_tidb)


def _check_wording(response: Response, policy: Policy, scaling: bool) -> Violations:
    findings = {f"findings[{index}].text": finding.text for index, finding in enumerate(response.findings)}
    for path, text in {"customerReply": response.customer_reply or "", **findings}.items():
        if problem := unsafe_wording(text, policy, scaling):
            yield Violation("customer_reply_unsafe", path, f"{problem} Move it to `internalNote`.")
