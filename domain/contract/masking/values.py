"""Whether the value beside a secret's name is one, or a placeholder, a path, a count or an error."""

from .names import Kind
from .patterns import WINDOW, lazy

_PLACEHOLDER = lazy(
    r"""[\s\\"'*•?.,x#_()\[\]{}<>-]*+\Z"""
    r"|\[masked\]?\Z|(?:null|nil|none|true|false|yes|no|on|off|undefined|n/a|string|str|~)[.:]?\Z"
    r"|[\[<(*_]*+(?:redacted|masked|hidden|filtered|sensitive|omitted|unset|empty|not set)[\])>*_]*+\Z"
    r"|<(?:[a-z _'-]{1,80}+(?:>|\Z)|set to )|\((?:sensitive|known\Z)"
    r"|\$\{[\w.\[\]]++(?:\}|:\?|\Z)|\$\{?\{|\$\(|\{\{|%\(\w++\)s\Z"
    r"|(?-i:\$(?:[A-Z_][A-Z_0-9]*+|[a-z_]++|\d{1,4})\Z|%[A-Z_]++%\Z|%[svq]\Z|:[a-z_]++\Z|\{[a-z_]*+\}?\Z)"
    r"|your[-_ ][a-z_ -]++\Z"
)
_REFERENCE = lazy(
    r"(?:~|\.{1,2})?/[a-z.][a-z0-9_.-]*+(?:/[\w.@-]*+)++\Z|/[a-z]*+\Z|/(?:Users|home)/|[A-Z]:\\"
    r"|(?:https?|file|vault|op|s3)://|arn:aws|vault:|projects/[\w-]++/secrets/|[\w./-]+\.(?:pem|key|crt|json|txt)\Z"
    r"|(?:os|process\.env|var|local|data|module|self|settings|config|cfg|args|req|request|secrets|env)[.\[][\w\[\].(]*+"
    r"""(?:\Z|[\\"'])"""
    r"|(?:[a-z_]++\.)*+(?:get|read|load|fetch)\w*+\(|[\w.]++\(\Z|Optional\[|(?:var)?char\(\d"
    r"|!(?:Ref|Sub|GetAtt|vault|secret)\Z",
    0,
)
_QUANTITY = lazy(r"-?\d{1,9}+(?:\.\d++)?(?:[nuµm]?s|[mhd]|[kmgt]i?b|%)\Z|\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]*+)?\Z")
_COUNT = lazy(r"-?\d{1,3}(?:[.,/]\d++)*+\Z")
# As pods, hosts, Secrets and tickets are named: `prod/tidb-tls`, `OPS-101`.
_RESOURCE = lazy(r"[a-z][a-z0-9]{0,14}+(?:[-./_][a-z0-9]{1,14}+)++\Z|[A-Z]{2,10}-\d++\Z", 0)
_UUID = lazy(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z")
_LONG_RUN = lazy(r"[a-z0-9+/]{16}")
_WORDS = lazy(r"(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+[a-z]*+|[_-])++(?:[vV]\d)?\Z|Test[A-Z]", 0)
_PLAIN_WORD = lazy(r"(?:[A-Z]?[a-z]++(?:['-][a-z]++)*+|[A-Z]{1,6}|[^\x00-\x7f]++)[.,:;!?)\]]*+\Z", 0)
_ERROR_WORD = lazy(r"error|exception|invalid|expired|denied|not_?found|unauthori|failed|(?-i:\AE[A-Z]{4,12}\Z)")
_ERROR_HEAD = lazy(r"(?:[a-z][\w./-]{0,40}+|\d{3}):\s|\d{1,6}+ (?:bytes|chars|characters)\b|\d{3} [a-z]")
_ENCODED = lazy(r"[\w+/-]{12,}+={0,2}\Z")
_SYLLABLE = lazy(r"[A-Z]?[a-z]++|[A-Z]++|\d++", 0)
# TiKV's keys are hexadecimal too, and start with `t`, `z` or `m`.
_HEX_KEY = lazy(r"(?!7480|7a74|6d)(?:[0-9a-f]{8}){4,}+\Z")
_SECRET_NAME = lazy(r"[a-z]*(?:creds?|credentials|certs?|tls|registry)\Z", 0)
_ENTRY_NAME = lazy(r"(?:[a-z]++[-_.])*(?:password|token|user(?:name)?|ur[il]|dsn|host|api[-_]?key|credentials)\Z")

# What is said about a secret, in place of one.
_STATES = frozenset(
    """expired invalid missing required revoked denied refused rejected failed failure error unauthorized forbidden
    unknown unavailable unauthenticated malformed incorrect wrong mismatch timeout timed ok valid enabled disabled set
    rotated changed updated created deleted reset unchanged present absent provided accepted granted allowed optional
    success succeeded pending eof cannot can't could couldn't unable not bad must too see bearer basic""".split()  # noqa: SIM905
)
_GRAMMAR = frozenset(
    """a an the is was has have does did been be to for of in by from with this that it no at context connection
    permission access dial read open rpc authentication please will should exceeded found""".split()  # noqa: SIM905
)
_PUNCTUATION = ".,:;!?()[]\\\"'"


def is_placeholder(value: str) -> bool:
    """Tell whether a value only stands in for a secret, or says where one is kept."""
    return bool(_PLACEHOLDER().match(value) or _REFERENCE().match(value))


def is_resource_name(value: str) -> bool:
    return bool(_RESOURCE().match(value)) and not _UUID().match(value)


def looks_generated(value: str) -> bool:
    """Tell whether a value looks like a credential by itself, as no word, name or number does."""
    if len(value) < 7 or " " in value or _WORDS().match(value) or is_resource_name(value):
        return False
    has_digit = any(map(str.isdigit, value))
    has_both_cases = value not in (value.lower(), value.upper())
    if not has_digit:
        return has_both_cases and bool(_LONG_RUN().search(value))
    return has_both_cases or (any(map(str.isalpha, value)) and bool(value.isalnum() or _UUID().match(value)))


def looks_random(value: str) -> bool:
    """Tell a generated key from a name such as `Ec2InstanceType`, by how often its letters and digits change."""
    if _HEX_KEY().match(value):
        return True
    is_mixed = value not in (value.lower(), value.upper()) and any(map(str.isdigit, value))
    return is_mixed and bool(_ENCODED().match(value)) and len(value) < 2.5 * len(_SYLLABLE().findall(value))


def looks_chosen(value: str) -> bool:
    """Tell whether a word in a sentence looks like somebody's password."""
    mixes_letters_and_digits = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return len(value) >= 7 and mixes_letters_and_digits and not is_resource_name(value)


def is_secret(kind: Kind, value: str) -> bool:
    """Judge the value of a field whose name is of this kind."""
    value = value[:WINDOW].strip()
    if is_placeholder(value) or _QUANTITY().match(value) or value.lower().rstrip(".") in _STATES:
        return False
    if kind is Kind.DOUBTFUL:
        return looks_generated(value)
    if kind is Kind.PASSWORD:
        return not _is_sentence(value.split())
    if kind is Kind.KEY:
        return looks_random(value)
    if kind is Kind.SECRET and (is_resource_name(value) or _SECRET_NAME().match(value)):
        return False
    if kind is Kind.SECRET_KEY and _ENTRY_NAME().match(value):
        return False
    return not (_COUNT().match(value) or _is_error_code(value) or _is_sentence(value.split()))


def _is_error_code(value: str) -> bool:
    return bool(_WORDS().match(value.rstrip(".:")) and _ERROR_WORD().search(value))


def _is_sentence(words: list[str]) -> bool:
    """Tell whether a quoted value reads as a message. A passphrase has several words too, but seldom a state."""
    plain = [word.lower().strip(_PUNCTUATION) for word in words[:5] if _PLAIN_WORD().match(word)]
    return len(plain) == len(words[:5]) > 1 and not _STATES.isdisjoint(plain) and plain[0] not in ("bearer", "basic")


def is_prose(kind: Kind, rest: str, in_sentence: bool) -> bool:
    """Tell whether the rest of a line, after `name:`, goes on as a message does: `invalid token: signature is bad`."""
    if _ERROR_HEAD().match(rest):
        return True
    words = rest.split('"')[0].split()[:5]
    if not words or not _PLAIN_WORD().match(words[0].rstrip("\\'")):
        return False
    if not words[0].isascii() or in_sentence:
        return True
    plain = [word.lower().strip(_PUNCTUATION) for word in words]
    if plain[0] in _STATES or (plain[0] in _GRAMMAR and len(plain) > 1):
        return True
    return not _STATES.isdisjoint(plain[1:4]) or (kind is not Kind.PASSWORD and not _GRAMMAR.isdisjoint(plain[1:]))
