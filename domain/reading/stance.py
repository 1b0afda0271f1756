"""The wording that opens advice, a hypothesis or a command, none of which says that something was seen."""

import re

from .sentence import Stance

_ADVICE_HEADING = re.compile(
    r"next.steps?|recommend|suggest|follow.?ups?|prevent|action.(?:items?|plan|required)|to.?do|how to"
    r"|to (?:fix|resolve"
    r"|verify|confirm)|propos|(?:possible|potential|other|alternative) \w*+ ?(?:cause|fix|solution|reason|explanation)"
    r"|hypothes[ie]s|options?\b|workaround|(?:long|short).term|immediate|what (?:to|you|we can)|example|references"
    r"|see also|further|lessons|advice|(?:needed|required) (?:fix|action|change)|(?:fix|actions?) (?:needed|required)"
    r"|建议|建議|下一步|后续|推奨|対策|次の|권장|다음 단계"
    r"|empfehl|empfohl|nächste|recommand|prochaine|recomend|próximos"
    r"|siguientes|consigli|prossimi|рекоменд|следующие",
    re.IGNORECASE,
)
# Under these stands either what was done or what should be.
_REMEDY_HEADING = re.compile(
    r"\bfix|remed|resolution|solution|mitigat|\bactions?\b|修复|解决|lösung|solución", re.IGNORECASE
)
_DONE = re.compile(r"applied|taken|performed|done|made|completed|executed|\bdid\b|root cause|evidence", re.IGNORECASE)
_IMPERATIVE = re.compile(
    r"[\W\d]*+(?:(?:please|then|also|first|next|finally|optionally|alternatively|either|or|and|just|now|immediately"
    r"|temporarily|manually|otherwise),? )*+"
    r"(?:(?:add|adjust|allow|apply|ask|avoid|bump|change|check|clean|clear|compare|configure|confirm|consider|contact"
    r"|correct|create|decrease|define|delete|deploy|disable|do not|don't|double-check|drain|edit|enable|ensure|escalate"
    r"|examine|execute|expand|extend|fix|follow|free|give|grant|implement|improve|increase|inspect|install|investigate"
    r"|keep|let|limit|look|lower|make|migrate|modify|monitor|move|open|optimi[sz]e|patch|pin|point|profile|provide"
    r"|provision|raise|re-?(?:apply|build|create|deploy|run|enable|size|view)|reduce|refer|remove|rename|renew|replace"
    r"|restart|restore|retry|revert|roll|rollback|rotate|run|scale|see|set|start|stop|switch|test|try|tune|update"
    r"|upgrade|use|validate|verify|wait|watch)(?![\w-])\**+"
    # Many of these words are nouns too: "Restart count is 3", "Limit: 512Mi", "Increase of 40%".
    r"(?!\s*+(?:[:=|]|(?:count|of|is|was|were|has|had|failed|shows?|showed|returned|history|status|time|completed)\b))"
    r"|to (?:\w++ ){0,2}?(?:fix|resolve|verify|confirm|prevent|avoid|mitigate|check|address|restore|get)\b"
    r"|(?:would|do|shall) (?:you|I)\b|if\b)",
    re.IGNORECASE,
)
_COMMAND = re.compile(
    r"\s*+(?:\$ |(?:sudo|kubectl|oc|helm|docker|curl|git|systemctl|journalctl|aws|gcloud|az|psql|mysql|redis-cli|tiup"
    r"|grep|cat|ssh|nslookup|dig|openssl|export|terraform|argocd|istioctl) )"
)
_DID_SOMETHING = re.compile(r"\W*+(?:(?:I|We)(?:'ve| have)? (?:\w++ )?)?(?:[A-Za-z]{3,}+(?<=ed)|Rewrote)\b(?! \w++:)")


def heading_stance(title: str) -> Stance:
    """The stance of what stands under a heading or after a label."""
    title = title[:100]
    if _DONE.search(title):
        return Stance.STATED
    if _ADVICE_HEADING.search(title):
        return Stance.ADVICE
    return Stance.TENTATIVE if _REMEDY_HEADING.search(title) else Stance.STATED


def opening_stance(openings: list[str], inherited: Stance) -> Stance:
    """The stance of a sentence, given with and without its label."""
    if _DID_SOMETHING.match(openings[-1]) and not _ADVICE_HEADING.search(openings[-1][:30]):
        return min(inherited, Stance.TENTATIVE)
    if any(_IMPERATIVE.match(opening) or is_command(opening) for opening in openings):
        return Stance.ADVICE
    return inherited


def is_command(text: str) -> bool:
    return _COMMAND.match(text) is not None
