"""Tells what is stated from advice, hypotheses and commands, none of which says that something was seen."""

import re
from enum import IntEnum


class Stance(IntEnum):
    STATED = 0
    TENTATIVE = 1  # it is read, but may be a guess or a proposal, so it is never refused
    REMEDY = 2  # under a heading such as "Fix": tentative if the run changed something, and else advice
    ADVICE = 3  # also a hypothesis, a command, or general knowledge


_ADVICE_HEADING = re.compile(
    r"next.steps?|recommend(?!ation (?:service|pod|deployment))|suggest|follow.?ups?|prevent|to.?do|how to|propos"
    r"|action.(?:items?|plan)|to (?:fix|resolve|verify|confirm)|options?\b|workaround|(?:long|short).term|references"
    r"|immediate (?:action|fix|step|mitigation|remed)|what (?:to|you|we can)|see also|further|lessons|advice"
    r"|(?:needed|required) (?:fix|action|change)|(?:fix|actions?) (?:needed|required)"
    r"|建议|建議|下一步|后续|推奨|対策|次の|권장|다음 단계"
    r"|empfehl|empfohl|nächste|recommand|prochaine|recomend|próximos|siguientes|consigli|prossimi|рекоменд|следующие",
    re.IGNORECASE,
)
_HYPOTHESES_HEADING = re.compile(
    r"(?:possible|potential|alternative) (?:\w++ )?(?:cause|fix|solution|reason|explanation)|hypothes[ie]s",
    re.IGNORECASE,
)
# Under these stands either what was done or what should be.
_REMEDY_HEADING = re.compile(
    r"\bfix|remed|(?<!dns )(?<!name )\bresolution|\bsolution|mitigat|\bactions?\b|修复|解决|lösung|solución",
    re.IGNORECASE,
)
_ILLUSTRATION_HEADING = re.compile(r"example|expected|estimat|project(?:ed|ion)|default|typical", re.IGNORECASE)
_ADVICE_COLUMN = re.compile(r"should|ideal|\bnew\b|after (?:the )?fix", re.IGNORECASE)
_FACTS_HEADING = re.compile(
    r"applied|taken|performed|done|made|completed|executed|\bdid\b|cause|evidence", re.IGNORECASE
)
_SUPPOSES = re.compile(
    r"\b(?:should|would|(?:could|can|may|might)(?! not\b| ?only\b|n't|'t| \d| see\b| confirm\b)"
    r"|will|must(?! be (?:an? )?(?:int )?[≥≤<>])|needs? to|ought|if|unless|whether|maybe|perhaps|possibly"
    r"|recommend(?:s|ed)?|suggest(?:ed|ion)?|consider|propose\w*+|worth|ideally|please"
    r"|typically|usually|normally|generally|commonly|often|by default|defaults? (?:is|of|to|value)"
    r"|default (?!namespace|service|sched|storage)(?:\w++ ){1,2}is"
    r"|(?:fix|solution|remedy) is|(?:by|try) (?:raising|increasing|setting|adding|scaling|lowering|reducing)"
    r"|way is|best to|I'd|let's|once (?:[\w`-]++ ){1,4}?(?:is|are)|(?:raising|increasing|lowering) (?:the|it|its|this)"
    r"|here(?:'s| is) (?:the|an?) (?:corrected|updated|fixed|revised|example)"
    r"|sollten?|könnten?|empfehl\w++|bitte|erhöhe|devrait|pourrait|recommand\w++|faut|augmente[rz]"
    r"|debería|podría|deve|recom(?:ie|e)nd(?:o|amos|a|ado|able)|aument(?:e|ar)"
    r"|следует|стоит|возможно|рекоменд\w++|увелич(?:ьте|ить))\b"
    r"|[;,:—–] ?(?:so |then |and )?(?:raise|increase|bump|try|run|use|add|scale)\b(?! of\b)"
    r"|建议|建議|应该|应当|可以|可能|如果|请|需要",
    re.IGNORECASE,
)
# After these, a sentence that advised or supposed may go back to what was seen.
_BACK_TO_FACTS = re.compile(r"\b(?:but|because|since|given|currently|as (?:seen|shown|evidenced|indicated))\b")
_SUBJECT_OF_A_GUESS = re.compile(r"(?:^|[,;:])(?:(?! (?:and|so|which) )[^,;:]){0,100}? (?:would|should|might|may)\b")
_OPENS, _CLOSES = re.compile(r"[(（]"), re.compile(r"[)）]")
# Japanese, Korean and German put the verb last, so these make advice of all that comes before.
_SUPPOSES_ALL = re.compile(
    r"ください|推奨|べき|お勧め|권장|하세요|erhöhen|\bby default\b"
    r"|\b(?:would|should|might|could) (?!not)(?:\w++ )?(?:fix|work|help|resolve|prevent|avoid|give"
    r"|suffice|be (?:enough|safer))"
    r"|\b(?:is|are) (?:recommended|advisable|suggested)\b"
)
_GUESSES = re.compile(
    r"\b(?:likely|probably|presumably|estimated?|expected|e\.g|for example|such as|defaults?|requires?|needs?|needed"
    r"|until|before it|equivalent|i\.e|at this rate|projected|means|standard|fixed in|known)\b|^\W*+with an?\b",
    re.IGNORECASE,
)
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
    r"(?!\s*+(?:[:=|]|(?:count|of|is|was|were|has|had|failed|shows?|showed|returned|history|status|time|completed"
    r"|applied)\b))"
    r"|to (?:\w++ ){0,2}?(?:fix|resolve|verify|confirm|prevent|avoid|mitigate|check|address|restore|get)\b"
    r"|(?:would|do|shall) (?:you|I)\b|if\b)",
    re.IGNORECASE,
)
# "Test checkout completed" and "Start time was 09:10" have a verb of their own. "Check that it was" has none.
_IS_A_NOUN = re.compile(
    r"\W*+\w++\**+(?! (?:the|an?|if|that|whether|for|to|it|any|all|your|why|how|what|this|these"
    r"|with)\b)(?: [\w/-]++){0,2}?"
    r" (?:is|are|was|were|has|had|now|returns|shows|succeeds|completes|passes|fails|fell|rose|grew|went|took"
    r"|[a-z]{3,}+(?<=ed))\b"
)
_COMMAND = re.compile(
    r"\s*+(?:\$ |(?:sudo|kubectl|oc|helm|docker|curl|git|systemctl|journalctl|aws|gcloud|az|psql|mysql|redis-cli|tiup"
    r"|grep|cat|ssh|nslookup|dig|openssl|export|terraform|argocd|istioctl) )"
)
_DID_SOMETHING = re.compile(r"\W*+(?:(?:I|We)(?:'ve| have)? (?:\w++ )?)?(?:[A-Za-z]{3,}+(?<=ed)|Rewrote)\b(?! \w++:)")


def heading_stance(title: str) -> Stance:
    """The stance of what stands under a heading or after a label."""
    title = title[:100]
    if _HYPOTHESES_HEADING.search(title):
        return Stance.ADVICE
    if _ADVICE_HEADING.search(title):
        return Stance.TENTATIVE if _FACTS_HEADING.search(title) else Stance.ADVICE
    if _FACTS_HEADING.search(title):
        return Stance.STATED
    if _REMEDY_HEADING.search(title):
        return Stance.REMEDY
    return Stance.TENTATIVE if _ILLUSTRATION_HEADING.search(title) else Stance.STATED


def column_stance(header: str) -> Stance:
    """The stance of the cells under a table's header, such as "Recommended"."""
    return max(heading_stance(header), Stance.REMEDY if _ADVICE_COLUMN.search(header) else Stance.STATED)


def opening_stance(openings: list[str], inherited: Stance) -> Stance:
    """The stance of a sentence, given with and without its label."""
    if _DID_SOMETHING.match(openings[-1]) and not _ADVICE_HEADING.search(openings[-1][:30]):
        return min(inherited, Stance.REMEDY)
    for opening in openings:
        if is_command(opening):
            return Stance.ADVICE
        if _IMPERATIVE.match(opening):
            return max(inherited, Stance.TENTATIVE) if _IS_A_NOUN.match(opening) else Stance.ADVICE
    return inherited


def turns_of(words: str, opening: Stance) -> tuple[list[int], list[Stance]]:
    """Give the offsets at which the stance changes, and the stance from each on. A bracket keeps its own inside."""
    stance = Stance.ADVICE if _SUPPOSES_ALL.search(words) else opening
    patterns = {"supposes": _SUPPOSES, "guesses": _GUESSES, "facts": _BACK_TO_FACTS, "(": _OPENS, ")": _CLOSES}
    turns = [(one.start(), turn) for turn, pattern in patterns.items() for one in pattern.finditer(words)]
    turns += [(subject.start(), "guesses") for subject in _SUBJECT_OF_A_GUESS.finditer(words)]
    offsets, stances, outside = [0], [stance], list[Stance]()
    for offset, turn in sorted(turns):
        if turn == "(":
            outside.append(stance)
        elif turn == ")":
            stance = outside.pop() if outside else stance
        elif turn == "facts":
            stance = min(stance, Stance.TENTATIVE)
        else:
            stance = max(stance, Stance.ADVICE if turn == "supposes" else Stance.TENTATIVE)
        offsets.append(offset)
        stances.append(stance)
    return offsets, stances


def is_supposed(words: str, offset: int) -> bool:
    """Whether a word such as "if" or "should" comes before an offset in its clause."""
    return _SUPPOSES.search(re.split(r"[,;:]", words[max(offset - 120, 0) : offset])[-1]) is not None


def is_command(text: str) -> bool:
    return _COMMAND.match(text) is not None
