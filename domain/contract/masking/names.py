"""What a name says about its value: `DB_PASSWORD` holds a secret, and `secretName` only speaks of one."""

import re
from enum import Enum, auto
from functools import lru_cache


class Kind(Enum):
    """What a name promises."""

    PASSWORD = auto()
    """People choose it, so it can look like anything."""
    TOKEN = auto()
    """A token, key or other credential."""
    SECRET = auto()
    """Just `secret`, which as often names a Kubernetes Secret."""
    SECRET_KEY = auto()
    """Just `secretKey`, which as often names an entry of one."""
    KEY = auto()
    """Just `key`, which is a secret only in a setting whose value looks random."""
    HEADER = auto()
    """`Authorization` or `Cookie`, whose value has several words."""
    DOUBTFUL = auto()
    """A secret only if its value looks generated."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KEY_OWNERS = (
    "api|access|private|priv|secret|app|application|account|auth|client|consumer|license|licence|encryption|encrypt"
    "|decryption|signing|master|shared|subscription|session|ssh|ssl|tls|hmac|aes|jwt|admin|service|integration|unseal"
    "|deploy|storage|crypto|fernet|write|functions|openai|anthropic|stripe|datadog|sendgrid|mailgun"
)
_STEMS = "pass|pw|secret|token|key|auth|cred|cookie|psk|sessid|sessionid|_pat|salt|pepper|密码|口令|密钥"
# Every name that has a kind holds one of these.
STEM = f"(?:{_STEMS})"
# The same, less the commonest harmless words, for the quick test of a whole step.
HINT = (
    r'pass(?:[^ea]|$)|pw|secret|token(?:[^s]|s[^"]|s":[^0-9]|s$|$)|auth(?:[^o]|oriz|$)|cred|cookie|psk|sessid|jsessionid'
    rf"|_pat(?:[^a-z]|$)|密码|口令|密钥|(?:{_KEY_OWNERS})[-_. ]?key|(?-i:_KEY)|\.key|salt|pepper"
    r"""|(?:(?-u:\b)|\\[nt])key[\\"' ]*[:=][\\"' ]*[\w+/-]{12}"""
)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|密码|口令|密钥")
_PASSWORD = re.compile(
    r"(?:passw(?:or)?ds?|pwd|passphrase|passcode|密码|口令)$|^(?:db|pg|require|ssh|store|key)?pass$|^(?:root|bind)?pw$"
)
_TOKEN = re.compile(rf"(?:token|secrets?|密钥)$|^(?:(?:{_KEY_OWNERS})keys?|psk|masterauth|jsessionid|phpsessid)$")
_KEY_OWNER = re.compile(_KEY_OWNERS)
_HEADERS = _words("authorization authorizations cookie cookies")
# What a Kubernetes Secret is said to hold: `tlsSecret`.
_SECRET_CONTENTS = _words("tls cert io password credential credentials") | {""}
_DOUBTFUL = _words("auth credential credentials cred creds tokens pat")

# After the secret's word, these leave it a secret: `SECRET_KEY_BASE`.
_SAME_VALUE = _words(
    "value hash base string str prod production staging dev test new old plain plaintext confirm confirmation data b"
    " encoded raw text header"
)
# After it, these make it a fact about the secret: `password_file`.
_FACTS = _words(
    "name names ref refs reference file files filename path dir directory url uri endpoint host port id ids uid arn"
    " type kind mode method methods provider class store namespace version count counts total sum limit limits size"
    " length len min max ttl age expiry expires expiration expired lifetime timeout duration seconds ms time at date"
    " interval policy enabled disabled required status state error errors err failure failures failed reason message"
    " usage used bucket rate source env var field prefix format algorithm alg issuer audience scope scopes user"
    " username plugin checksum fingerprint digest sha changed rotation review request requests selector label"
    " authentication encryption manager service server controller pod details key"
)
# Before it, these make it no secret: `nextPageToken`, `existingSecret`, `hasPassword`.
_OTHER_MEANINGS = _words(
    "page next continuation continue pagination resume cancellation idempotency fencing wait existing external"
    " sealed has is use using require enable allow automount input output prompt completion total max min num per"
    " first second last single multi unexpected checksum public"
)
# `_KEY` in the name of an environment variable, where it is no credential.
_OTHER_KEYS = _words("partition sort cache primary foreign routing object start end row range hash shard link lock gpg")
_LONGEST = 80


def classify(name: str) -> Kind | None:
    """Say what kind of secret a name stands for, if any."""
    return _classify(name[-_LONGEST:])


@lru_cache(maxsize=4096)
def _classify(name: str) -> Kind | None:
    words = [word.lower() for word in _WORD.findall(name)]
    if words == ["key"]:
        return Kind.KEY
    if name in ("secretKey", "existingSecretKey"):
        return Kind.SECRET_KEY
    if words[-1:] in (["salt"], ["pepper"]) and _OTHER_MEANINGS.isdisjoint(words):
        return Kind.TOKEN if name.isupper() else Kind.DOUBTFUL
    for index in reversed(range(len(words))):
        if kind := _classify_word(words, index, name):
            return _qualify(kind, words[:index], words[index + 1 :], name)
    return None


def _classify_word(words: list[str], index: int, name: str) -> Kind | None:
    word, previous = words[index], words[index - 1] if index else ""
    if (previous, word) == ("write", "keys"):  # a count in TiDB's slow log, where a write key is a secret
        return None
    if word in ("key", "keys") and previous:
        if _KEY_OWNER.fullmatch(previous):
            return Kind.TOKEN
        is_variable = "_KEY" in name and previous not in _OTHER_KEYS and not _PASSWORD.search(previous)
        return Kind.DOUBTFUL if is_variable or ".key" in name else None
    if _PASSWORD.search(word):
        return Kind.DOUBTFUL if words in (["pass"], ["pw"]) else Kind.PASSWORD
    if word in ("secret", "secrets") and previous in _SECRET_CONTENTS:
        return Kind.SECRET
    if _TOKEN.search(word):
        return Kind.TOKEN
    if word in _HEADERS:
        return Kind.HEADER
    if word == "auth" and previous and name.isupper():
        return Kind.TOKEN
    return Kind.DOUBTFUL if word in _DOUBTFUL else None


def _qualify(kind: Kind, before: list[str], after: list[str], name: str) -> Kind | None:
    """Weigh the words around the secret's own."""
    if before[-2:] == ["image", "pull"]:
        return None
    if before and before[-1] in _OTHER_MEANINGS:
        # An `existingPassword` or a `first_pass` may still be one.
        return Kind.DOUBTFUL if kind is Kind.PASSWORD or before[-1] in ("input", "last", "external") else None
    if _SAME_VALUE.issuperset(after):
        return kind
    if kind is Kind.SECRET and after == ["id"]:
        return Kind.DOUBTFUL  # Vault's is a credential, and AWS's a name
    if after[-1] in ("key", "user", "service") and kind is not Kind.SECRET:
        return Kind.DOUBTFUL
    if after[-1] in _FACTS or after[0] in ("name", "ref", "file", "path"):
        return None
    return kind if name.isupper() and kind is Kind.PASSWORD else Kind.DOUBTFUL


def describes_secret(key: str) -> bool:
    """Tell whether a key inside a secret's object shows it to be a reference or a schema: `secretName`, `type`."""
    words = [word.lower() for word in _WORD.findall(key[-_LONGEST:])]
    return bool(words) and (words[-1] in _FACTS or words[-1] in ("from", "description", "items", "create", "metadata"))
