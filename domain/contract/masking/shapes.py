"""Secrets that show by their own form: private keys, vendors' tokens, and passwords in addresses."""

import re
from collections.abc import Iterator

from .patterns import Span, lazy
from .values import is_placeholder, looks_generated

# Each vendor's prefix, and what follows it.
_TOKENS = {
    r"(?:AKIA|ASIA|ABIA|ACCA)": r"[A-Z0-9]{16}\b",  # AWS
    r"LTAI": r"[A-Za-z0-9]{12,}+",  # Alibaba Cloud
    r"(?:AIza|GOCSPX-)": r"[\w-]{24,}+",  # Google
    r"ya29\.": r"[\w.-]{20,}+",
    r"gh[pousr]_": r"[A-Za-z0-9]{20,}+",  # GitHub
    r"github_pat_": r"\w{20,}+",
    r"gl(?:pat|dt|rt|ptt|cbt|oas|ft|agent|soat|imt)-": r"[\w-]{16,}+(?:\.\w{2}\.\w{9})?",  # GitLab
    r"(?:glsa_|glc_|eyJrIjoi)": r"[\w+/=-]{16,}+",  # Grafana
    r"(?:xox[abeoprs]|xapp)-": r"[\w-]{10,}+",  # Slack
    r"(?:[sr]k_(?:live|test|prod)|whsec)_": r"\w{16,}+",  # Stripe
    r"(?:ATATT|ATCTT|ATBB)": r"[\w=-]{20,}+",  # Atlassian
    r"sk-(?:ant|proj|svcacct|admin|or-v1)-": r"[\w-]{20,}+",  # Anthropic, OpenAI, OpenRouter
    r"(?:sk-|gsk_|xai-|pplx-|hf_|r8_)": r"[A-Za-z0-9]{20,}+(?!-)",  # other hosts of models
    r"(?:npm_|rubygems_|do[opr]_v1_|shp(?:at|ca|pa|ss)_|lin_api_|ntn_|sbp_|pul-)": r"[A-Za-z0-9]{30,}+",
    r"(?:pypi-AgE|dckr_pat_|sntry[su]_|pscale_(?:tkn|pw|oauth)_|tskey-|sq0(?:atp|csp)-|PMAK-)": r"[\w+/=-]{20,}+",
    r"(?:NRAK-|NRII-|AKCp|sq[apu]_|AGE-SECRET-KEY-1|dp\.(?:pt|st)\.|ops_eyJ)": r"[\w-]{24,}+",
    r"hv[sbr]\.": r"[\w-]{20,}+",  # Vault
    r"(?:SG|dt0c01)\.": r"[\w-]{16,32}+\.[\w-]{16,}+",  # SendGrid, Dynatrace
    r"dapi": r"[a-f0-9]{32}\b",  # Databricks
    r"sha256~": r"[\w-]{40,}+",  # OpenShift
    r"clg_": r"[\w-]{30,}+",  # Causelog
    r"\$(?:2[aby]\$|apr1\$|argon2)": r"[\w$./+=,]{20,}+",  # hashes of passwords
}
# `-----BEGIN ... PRIVATE KEY` in base64, as kubeconfigs hold it: PKCS #8, RSA, EC, OpenSSH and encrypted.
_ENCODED_KEY = r"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI|FTkNSWVBU)"
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot"
    r"|webhook\.office\.com/webhookb2/|/open-apis/bot/v2/hook/"
)
TOKEN_HINT = (
    rf"(?-i:{'|'.join(_TOKENS)}|eyJ|{_ENCODED_KEY}|PRIVATE KEY|Private-Lines|Q~|\.atlasv1\.|:AA|SK[0-9a-f]{{32}})"
    rf"|{_WEBHOOKS}|bearer|key-[0-9a-f]{{32}}|[0-9a-f]{{32}}-us"
)
ADDRESS_HINT = r"@|sig(?:nature)?=|[?&](?:key|code)=|:(?:5432|6432|\*):"

_AFTER_ESCAPE = r"(?<=%[0-9A-F]{2})"
_VENDOR_TOKEN = "|".join(prefix + rest for prefix, rest in _TOKENS.items())
_TOKEN_PATTERNS = [
    lazy(
        r"(?s)(?P<value>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{0,40}-----|\Z))",
        0,
    ),
    lazy(r"Private-Lines: \d{1,3}\s{1,80}+(?P<value>(?:\s{0,80}+[\w+/=]{20,}+)++)", 0),  # PuTTY
    lazy(rf"(?P<value>{_ENCODED_KEY}[\w+/=]*+)", 0),
    lazy(rf"(?:(?<![\w-])|{_AFTER_ESCAPE})(?P<value>eyJ[\w-]{{5,}}+\.[\w-]{{2,}}+\.[\w-]*+)", 0),  # a JWT
    lazy(
        rf"(?:(?<![A-Za-z0-9-])|{_AFTER_ESCAPE})(?P<value>{_VENDOR_TOKEN}"
        r"|\w{3}\dQ~[\w~.-]{31,34}|\w{14}\.atlasv1\.[\w=-]{40,}+|\d{8,10}:AA[\w-]{33}"  # Entra, Terraform, Telegram
        r"|(?:SK|key-)[0-9a-f]{32}\b|[0-9a-f]{32}-us\d{1,2}\b)",  # Twilio, Mailgun, Mailchimp
        0,
    ),
    lazy(rf"(?:{_WEBHOOKS})(?P<value>[\w/@:-]{{16,}}+)"),
    lazy(r"\bbearer[ \t]{1,9}+(?P<value>(?=[\w.~+/-]{0,64}\d)[\w.~+/=-]{16,}+)"),
]
_ADDRESS_PATTERNS = [
    # A URL's password may hold `@`, or else `/`. Digits before a path or a query are a port.
    lazy(r"""://[^\s:/"]{0,256}+:(?!\d{1,5}[/?#,])(?P<value>[^\s/"]{1,1024})@"""),
    lazy(r"""://[^\s:/@"\[]{0,256}+:(?!\d{1,5}[/?#,])(?P<value>(?:[^\s@":]|:(?!//)){1,256}+)@(?!sha256:)"""),
    lazy(r"https?://(?P<value>[a-z0-9_-]{24,256}+)@"),  # a token in place of the user
    lazy(r"""(?:jdbc:oracle:\w{1,9}+:|\b(?:sqlplus|expdp|impdp) (?:-\w )?)\w{1,64}+/(?P<value>[^\s@]{1,256}+)@"""),
    lazy(r"""[?&]_{0,9}+(?:sig|(?:x-amz-|x-goog-)?signature)=(?P<value>[^\s&"'\\<]++)"""),
    lazy(r'(?<![^\s"])[\w.*-]{1,256}+:(?:5432|6432|\*):[\w*-]{1,64}+:[\w.-]{1,64}+:(?P<value>[^\s"\\]++)'),  # .pgpass
]
_DOUBTFUL_PARAMETER = lazy(r"[?&](?:key|code)=(?P<value>[\w=%-]{20,}+)")
_HOST = lazy(r"@(?:(?P<network>tcp[46]?|unix)\(|[\w.-]{1,100}+:\d{2,5}\b)")
_USER = lazy(r"[\w.-]:")
_LONGEST_LOGIN = 320


def find_tokens(text: str) -> Iterator[Span]:
    for pattern in _TOKEN_PATTERNS:
        yield from (Span(*found.span("value")) for found in pattern().finditer(text))


def find_in_addresses(text: str) -> Iterator[Span]:
    for pattern in _ADDRESS_PATTERNS:
        for found in pattern().finditer(text):
            if not is_placeholder(found["value"]):
                yield Span(*found.span("value"))
    for found in _DOUBTFUL_PARAMETER().finditer(text):
        if looks_generated(found["value"]):
            yield Span(*found.span("value"))
    yield from _find_before_hosts(text)


def _find_before_hosts(text: str) -> Iterator[Span]:
    """Find the password of `user:password@host:1` or `@tcp(host)`, reading back from the host."""
    previous_end = 0
    for host in _HOST().finditer(text):
        before = text[max(previous_end, host.start() - _LONGEST_LOGIN) : host.start()]
        login = re.split(r'[\s"]|://', before)[-1]
        previous_end = host.end()
        user = _USER().search(login)
        password = login[user.end() :] if user else ""
        if not is_placeholder(password) and (host["network"] or (looks_generated(password) and ":" not in password)):
            yield Span(host.start() - len(password), host.start())
