"""Secrets that only their command marks as such: `mysql -pSECRET`, `curl -u user:SECRET`, SQL's `IDENTIFIED BY`."""

from collections.abc import Iterator
from itertools import cycle

from . import names
from .patterns import QUOTE, Span, lazy, peek_value, read_value
from .values import is_placeholder, is_secret

# Between arguments: in a shell, a JSON list or a YAML list.
_GAP = rf"(?:[ \t]{{1,9}}+|{QUOTE},\s{{0,80}}+|\r{{0,64}}+[\n\v] {{0,80}}+- )"
_USER = rf"(?:{QUOTE})?[\w.@%$/{{}}-]{{0,80}}+:"
# Each program, and what stands right before the secret among its arguments. That is never empty, so a search moves on.
_PROGRAMS = {
    r"mysql(?:dump|admin|import|check|pump|binlog|sh|slap)?|mariadb(?:-dump|-admin)?": r"-p(?![\s,]|\\*+\",)",
    r"sshpass|dumpling|mydumper|myloader|mongo(?:sh|dump|restore|export|import|stat|top)?"
    r"|(?:docker|podman|buildah|skopeo|oras|oc|az|cf|registry) login": rf"-p{_GAP}?",
    r"redis-cli|valkey-cli|redis-benchmark": rf"(?:-a|--pass|AUTH){_GAP}",
    r"sqlcmd|bcp|ipmitool|mosquitto_[ps]ub": rf"-P{_GAP}?",
    r"ldap(?:search|add|modify|delete|whoami)": rf"-w{_GAP}",
    r"curl|etcdctl|xh|httpie": rf"(?:-[a-zA-Z]{{0,4}}[uU]|--(?:proxy-)?user|--auth)(?:=|{_GAP})?{_USER}",
    r"smbclient": r"-U [\w.\\/-]{1,80}+%",
    r"openssl": r"pass:",
    r"vault login": r"login (?![-\w]{0,40}+=|-)",
    r"htpasswd": r"-[a-zA-Z]{0,3}b[a-zA-Z]{0,3} (?:[\w./-]{0,80}[./][\w-]{1,40}+ )?[\w.@-]{1,80}+ ",
    r"rabbitmqctl": r"(?:add_user|change_password) \S{1,80}+ ",
    r"create secret": r"--from-literal[= ]" rf"(?:{QUOTE})?[\w.-]{{1,80}}+=",
}
_READS_PASSWORD = r"chpasswd|sudo -S|passwd --stdin|--password-stdin"
HINT = f"(?-i:{'|'.join(_PROGRAMS)}|{_READS_PASSWORD})"
SQL_HINT = "identified|password"
INSERT_HINT = "into"

# A command ends at a pipe, at `;` or `&&`, or with its line unless a backslash or a YAML list goes on.
_ARGUMENTS = (
    r"""(?:[^\r\n\v|;&]|[|;&](?![ |&])|;(?=[^\r\n\v'"]{0,200}+['"] )"""
    r"|(?<=[\\,])[\r\n\v]++|[\r\n\v]++(?= {1,80}+- ))*+"
)
_COMMANDS = [
    (
        lazy(rf"""(?<![\w.-])(?:{program})(?:\.exe)?(?=[\s"'\\]){_ARGUMENTS}""", 0),
        lazy(rf"""(?<=[\s"']){option}""", 0),
    )
    for program, option in _PROGRAMS.items()
]
_PIPED = lazy(rf"\becho (?:-n )?(?=[^|\r\n\v]{{1,200}}+\|[^|\r\n\v]{{0,120}}?(?:{_READS_PASSWORD}))", 0)
_SQL_PASSWORD = lazy(
    r"\b(?:identified\s{1,80}+(?:with\s{1,80}+\S{1,64}+\s{1,80}+(?:by|as)|by)\s{0,80}+(?:password\s{0,80}+)?"
    r"|set\s{1,80}+password\s{1,80}+for\s{1,80}+\S{1,300}+\s{0,80}+=\s{0,80}+|password\s{0,80}+\(\s{0,80}+"
    rf"|(?:with|encrypted|login|(?:user|role)\s\S{{1,64}}+)\s{{1,80}}+password\s{{1,80}}+)(?={QUOTE})"
)
_INSERT = lazy(r"\binto\s{1,80}+[^\s(]{1,200}+\s{0,80}+\((?P<columns>[^()]{1,2000}+)\)\s{0,80}+values\s{0,80}+\(")
_INSERTED = lazy(
    r"\s{0,80}+(?:'(?P<text>(?:[^'\\]|''|\\++.){0,4096}+)'|[\w.?$:@+-]{1,80}+(?:\([^()]{0,200}+\))?)\s{0,80}+"
    r"(?:,|\)(?:\s{0,80}+,\s{0,80}+\()?)"
)


def find_in_commands(text: str) -> Iterator[Span]:
    for echo in _PIPED().finditer(text):
        if not is_placeholder(value := peek_value(text, echo.end())):
            start = text.index(value, echo.end())
            yield Span(start, start + len(value))
    for command_pattern, option_pattern in _COMMANDS:
        for command in command_pattern().finditer(text):
            position = command.start()
            while option := option_pattern().search(text, position, command.end()):
                position = option.end()
                value = peek_value(text, position)
                if not value.startswith(("-", ",")) and not is_placeholder(value):
                    span = read_value(text, position)
                    yield span
                    position = span.end


def find_in_sql(text: str) -> Iterator[Span]:
    position = 0
    while clause := _SQL_PASSWORD().search(text, position):
        span = read_value(text, clause.end())
        position = span.end
        if not is_placeholder(peek_value(text, clause.end())):
            yield span


def find_in_inserts(text: str) -> Iterator[Span]:
    """Find what an INSERT gives for a secret's column, in each of its rows."""
    position = 0
    while insert := _INSERT().search(text, position):
        position = insert.end()
        for kind in cycle(map(names.classify, insert["columns"].split(","))):
            if not (value := _INSERTED().match(text, position)):
                break
            position = value.end()
            if kind and value["text"] and is_secret(kind, value["text"]):
                yield Span(*value.span("text"))
