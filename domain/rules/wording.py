"""The phrase check on what a customer reads. Tier names are everyday words, so context decides."""

import re
from functools import lru_cache

from ..policy import Policy
from ..prefilter import prefilter
from ..values import excerpt

_SENTENCE_END = re.compile(r"[.!?](?:\s|\Z)|[。！？]|\n[ \t]*+(?:\n|[-*•] )")

_OWNERSHIP = re.compile(
    r"\w-(?:managed|owned|operated)\b|\b(?:managed|owned|operated|run) (?:\w{1,20}ly )?by\b"
    r"|\b(?:vendor|customer|self|provider|user|pingcap) (?:managed|owned)\b|\b(?:manages?|owns|operates?|managing)\b"
    r"|\b(?:we|you|they|customers|users)(?: \w{1,20})?(?<!your)(?<!our)(?<!their) own\b"
    r"|\bresponsib(?:le for|ility)\b|\bownership\b",
    re.IGNORECASE,
)
_TIER_NOUNS = "tiers?|plans?|clusters?|capacity|editions?|offerings?|deployments?|subscriptions?|customers?|instances?"

_US = r"(?:we|i|pingcap|our(?: [\w-]{1,20}){0,2}? (?:teams?|engineers?|staff|side|support|on-?call|sres?))"
_HELPERS = (
    "will|shall|have|has|had|are|is|am|were|was|be|been|did|going|plan|plans|planning|intend|about|decided|to"
    r"|started|begun|already|just|now|also|then|soon|since|\w{1,20}ly"
)
_WHAT = "clusters?|capacity|backend|nodes?|instances?|replicas?|resources|tikv|tidb|storage|compute"
_SCALING = re.compile(
    rf"\b{_US}(?:['’](?:ll|ve|re|m|d))?(?: (?:{_HELPERS})){{0,5}} (?:"
    rf"(?:auto-?)?scal(?:e|ed|ing)(?! (?:back|down|in)\b)(?:(?: [\w-]{{1,30}}){{0,4}}[ -](?:out|up|{_WHAT})\b|\W*+\Z)"
    rf"|(?:perform|performed|performing|do|doing|done|start|started|complete|completed)(?: \w{{1,20}}){{0,3}}"
    rf" scale-(?:out|up)\b|(?:add|added|adding|increas(?:e|ed|ing)|expand(?:ed|ing)?)(?: \w{{1,20}}){{0,3}}"
    r" (?:capacity|nodes?)\b(?! (?:metrics?|alerts?|dashboards?|monitoring|exporters?|labels?|planning)))"
    r"|\bwill be scaled (?:out|up)\b|\bscaled (?:out|up) (?:by us\b|by our\b|on our side\b)",
    re.IGNORECASE,
)
# Each phrase of the two patterns above holds one of these.
_may_be_unsafe = prefilter(r"manag|own|operat|run\s|responsib|scal|capacity|node")


@lru_cache(maxsize=16)
def _tier_pattern(tiers: tuple[str, ...]) -> re.Pattern[str]:
    """A tier's name where it is used as a name, and not as in "it is essential" or "a dedicated index"."""
    name = "|".join(map(re.escape, tiers))
    capitalized = "|".join(re.escape(tier[0].upper() + tier[1:]) for tier in tiers)
    return re.compile(
        rf"(?<=[\w,] )(?:{capitalized})\b"
        rf"|(?i:\b(?:{name})[ -](?:(?:underlying|backend|tidb) )?(?:{_TIER_NOUNS})\b"
        rf"|\b(?:(?:tier|plan):? (?:is )?|clusters? (?:is|are) )(?:{name})\b(?! (?:to|for|that)\b)"
        rf"|(?:\A|[,;:] |\b(?:and|or|but|while|since|because|as) )(?:{name})(?:[:,]| (?:is|are|was|and|or)\b)"
        rf"|\b(?:manages?|owns?|on|for|with) (?:{name})(?:[,;]| (?:and|or|for|we|you|the)\b|\W*+\Z))"
    )


def unsafe_wording(text: str, policy: Policy) -> str | None:
    """What a customer must not read in `text`, if anything."""
    tiers = policy.managed_tiers + policy.customer_managed_tiers
    for part in filter(_may_be_unsafe, _SENTENCE_END.split(text)):
        sentence = " ".join(part.split())
        if tiers and _OWNERSHIP.search(sentence) and _tier_pattern(tiers).search(sentence):
            return f"{excerpt(sentence)} tells who manages a tier."
        if _SCALING.search(sentence):
            return f"{excerpt(sentence)} promises or reports our scaling."
    return None
