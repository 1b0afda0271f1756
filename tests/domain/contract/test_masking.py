import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causelog.domain.contract.intake import to_submission
from causelog.domain.contract.masking import mask, mask_text
from causelog.domain.contract.masking.patterns import Span
from causelog.domain.errors import UserError
from support import masking_corpus as corpus

SECRET = "Zq81madeUp7x"

# Put together here, so that no scanner takes this file for a leak.
TOKENS = [
    "AKIA" + "IOSFODNN7EXAMPLE",
    "ghp_" + "a1" * 18,
    "github_pat_" + "a1" * 15,
    "glpat-" + "a1" * 10,
    "xoxb-" + "12-a" * 5,
    "AIza" + "a1" * 18,
    "sk-ant-" + "a1" * 15,
    "sk-" + "a1" * 15,
    "npm_" + "a1" * 18,
    "hvs." + "a1" * 14,
    "glsa_" + "a1" * 18,
    "SG." + "a1" * 11 + "." + "a1" * 21,
    "dapi" + "a1" * 16,
    "hf_" + "ab" * 17,
    "pypi-AgE" + "a1" * 30,
    "dckr_pat_" + "a1" * 14,
    "abc8Q~" + "a1" * 17,
    "LS0tLS1CRUdJTiB" + "SU0EgUFJJVkFURSBLRVktLS0tLQo=",
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0.c2ln",
]

SECRETS = {
    "Authorization: Bearer hunter2 was refused": "Authorization: [masked] was refused",
    'authorization: Digest user="a", response="hunter2"\nHost: x': "authorization: [masked]\nHost: x",
    "curl -H 'Authorization: Basic hunter2==' http://x": "curl -H 'Authorization: [masked]' http://x",
    '{"Authorization": "Bearer hunter2", "a": 1}': '{"Authorization": "[masked]", "a": 1}',
    "Cookie: a=hunter2; b=hunter2\nAccept: */*": "Cookie: [masked]\nAccept: */*",
    'Set-Cookie: sid="hunter2"; Path=/; HttpOnly': "Set-Cookie: [masked]",
    "mysql://root:hunter2@db:4000/test": "mysql://root:[masked]@db:4000/test",
    "redis://:hun@ter2@cache/0": "redis://:[masked]@cache/0",
    "root:hunter2@tcp(db:4000)/test": "root:[masked]@tcp(db:4000)/test",
    "https://x/y?access_token=hunter2&limit=5": "https://x/y?access_token=[masked]&limit=5",
    "DB_PASSWORD=hunter2 PORT=1": "DB_PASSWORD=[masked] PORT=1",
    "Server=x;Pwd=hunter2;": "Server=x;Pwd=[masked];",
    "client_secret: 'hunter2 two'": "client_secret: '[masked]'",
    'log: {\\"apiKey\\":\\"hunter2\\",\\"n\\":1}': 'log: {\\"apiKey\\":\\"[masked]\\",\\"n\\":1}',
    "X-Api-Key: hunter2": "X-Api-Key: [masked]",
    "aws_secret_access_key = hunter2": "aws_secret_access_key = [masked]",
    "password=hunter2(x": "password=[masked]",
    "br backup --s3-password hunter2 --v": "br backup --s3-password [masked] --v",
    "CREATE USER 'u'@'%' IDENTIFIED BY 'hunter2''s';": "CREATE USER 'u'@'%' IDENTIFIED BY '[masked]';",
    'identified with mysql_native_password by "hunter2"': 'identified with mysql_native_password by "[masked]"',
    "SET PASSWORD FOR u = 'hunter2'": "SET PASSWORD FOR u = '[masked]'",
    "SET PASSWORD = PASSWORD('hunter2')": "SET PASSWORD = PASSWORD('[masked]')",
    "a -----BEGIN RSA PRIVATE " + "KEY-----\nhunter2\n-----END RSA PRIVATE KEY----- b": "a [masked] b",
    "a -----BEGIN PRIVATE " + "KEY-----\nhunter2, cut sho": "a [masked]",
    "password=Summer(2024": "password=[masked]",
    "password=my.password": "password=[masked]",
    'Cookie: prefs={"a":1}; sid=hunter2': "Cookie: [masked]",
    "Cookie: a=1, b=hunter2": "Cookie: [masked]",
    "https://me@example.com:hunter2@h/x": "https://me@example.com:[masked]@h/x",
    "mysql://root:hun/ter2@h/db": "mysql://root:[masked]@h/db",
    "IDENTIFIED BY'hunter2'": "IDENTIFIED BY'[masked]'",
    "IDENTIFIED BY \\'hunter2\\'": "IDENTIFIED BY \\'[masked]\\'",
    '{"password": ["a","hunter2"], "n": 1}': '{"password": "[masked]", "n": 1}',
    '{"secret": {"v":"hunter2"}}': '{"secret": "[masked]"}',
    '{"secrets":["hunter2"],"user":"b"}': '{"secrets":"[masked]","user":"b"}',
    "Failed to update user (password=hunter.two)": "Failed to update user (password=[masked])",
    "developer_token=1234567890": "developer_token=[masked]",
    "cookie: %s; sid=hunter2": "cookie: [masked]",
    "DB_PASS=hunter2 password_confirmation=hunter2": "DB_PASS=[masked] password_confirmation=[masked]",
    "UPDATE u SET password = 'hunter2' WHERE id = 1": "UPDATE u SET password = '[masked]' WHERE id = 1",
    "failed on host a, password=hunter.two": "failed on host a, password=[masked]",
    "token=123456": "token=[masked]",
    **{f"{escape}{TOKENS[-1]}": f"{escape}[masked]" for escape in ("Bearer%20", "a\\n")},
    **{f"with {token}.": "with [masked]." for token in TOKENS},
}
HARMLESS = [
    "SELECT * FROM sessions WHERE token = ? AND secret IS NULL",
    "SELECT 1 FROM a JOIN b ON a.token = b.token WHERE password = $1",
    "select `token` from t where `token` = ? and note like '%a%'",
    "# Write_keys: 90000 Write_size: 1720",
    "max_tokens=4096 inputTokens: 12 token_count=7 token-limit = 1000",
    "tidb_server_get_token_duration_seconds rose, and the token expired",
    "digest 9505cacb7c710ed17125fcc6cb3669e8ddca6c8cd8af6a31f6b3cd64604c3098, link_key=txn:449",
    "http://tidb:10080/status?user=a@b and root[root] @ host and a@example.com",
    "The load was identified as 'a batch job' on disk-0123456789abcdefghijklmnop",
    "The authorization failed and the password was reset.",
    "select * from pay where authorization = ? and cookie = ? order by ts",
    "UPDATE t JOIN b ON t.token = b.id SET token = token + 1 WHERE a = 1 AND secret = lower(?)",
    "max_token: 4096, first_pass=3, and the bypass passed",
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_in_text_is_masked_and_its_context_stays(text):
    assert (
        to_submission({"run": "r", "meta": {"deep": [{"text": text}]}}).step["meta"]["deep"][0]["text"] == SECRETS[text]
    )
    assert mask_text(SECRETS[text]) == SECRETS[text]


@pytest.mark.parametrize("text", HARMLESS)
def test_sql_digests_ids_and_token_counts_are_untouched(text):
    assert mask_text(text) == text


@pytest.mark.parametrize(
    "key",
    [
        "password",
        "DB_PASSWORD",
        "clientSecret",
        "accessToken",
        "api-key",
        "apiKey",
        "Authorization",
        "set-cookie",
        "private_key",
    ],
)
@pytest.mark.parametrize("value", ["hunter2", 123456, ["hunter2"], {"a": "hunter2"}])
def test_the_value_of_a_key_named_like_a_secret_is_masked(key, value):
    assert to_submission({"run": "r", "request": {key: value}}).step["request"] == {key: "[masked]"}


def test_counts_and_link_keys_keep_their_values():
    step = {
        "run": "r",
        "usage": {"inputTokens": 5},
        "linkKey": "txn:7",
        "tokenCount": 2,
        "tokens": 9,
        "inputToken": 12,
        "id": "get-token:1",
        "queryIds": ["get-token:p50"],
        "handoffFields": ["authorization", "status"],
        "hasPassword": True,
    }
    assert to_submission(step).step == step


def test_secrets_are_masked_in_keys_and_in_listed_headers():
    masked = mask([{TOKENS[0]: 1, TOKENS[1]: 2}, ["Cookie", "a=b"], {"name": "DB_PASSWORD", "value": "hunter2"}])
    assert masked == [
        {"[masked]": 1, "[masked] (1)": 2},
        ["Cookie", "[masked]"],
        {"name": "DB_PASSWORD", "value": "[masked]"},
    ]
    assert mask(["Accept", "x", "Authorization", "Basic a"]) == ["Accept", "x", "Authorization", "[masked]"]
    assert mask({"Name": "password", "Value": "a"}) == {"Name": "password", "Value": "[masked]"}


def as_json_strings(text):
    """The text itself, then inside a JSON string, and that inside another."""
    for _ in range(4):
        yield text
        text = json.dumps({"out": text}, ensure_ascii=False)


def stored(report):
    return to_submission({"run": "r", "report": report}).step["report"]


@pytest.mark.parametrize("text", corpus.SECRETS)
def test_only_the_secret_goes_at_any_depth_of_escapes(text):
    sent, kept = as_json_strings(text.replace("§", SECRET)), list(as_json_strings(text.replace("§", "[masked]")))
    assert [stored(one) for one in sent] == kept
    assert [stored(one) for one in kept] == kept


@pytest.mark.parametrize("text", corpus.HARMLESS)
def test_what_explains_an_incident_stays_at_any_depth_of_escapes(text):
    assert [stored(one) for one in as_json_strings(text)] == list(as_json_strings(text))


@pytest.mark.parametrize(
    "report",
    [
        {"env": [{"value": "§", "name": "DB_PASSWORD"}, {"name": "TZ", "value": "UTC"}]},
        {"items": [{"data": {"url": "§"}, "type": "Opaque"}, {"data": {"level": "debug"}, "kind": "ConfigMap"}]},
        {"auths": {"reg.example": {"auth": "§", "email": "ci@example.com"}}},
        {"secret": {"name": "db", "password": "§"}},
        {"command": ["mysql", "-P", "4000", "-p§", "app"], "args": ["--api-key", "§", "--token-file", "/run/token"]},
        {"key": "§", "kind": "aes"},
        {"namespace": "shop", "secret": "grafana", "token": "§"},
        {"rows": [["api_token", "§"], ["password", "expired"]]},
        {"volumes": [{"secret": {"secretName": "tls"}}], "imagePullSecrets": [{"name": "registry"}], "token": "§"},
        {"nextPageToken": "Cg4KDHRpa3Yt12", "PWD": "/var/lib/tidb", "secrets": 3, "id": "a?token=§"},
    ],
)
def test_json_is_masked_alike_as_a_value_and_as_a_text(report):
    sent, kept = (json.dumps(report, ensure_ascii=False).replace("§", value) for value in (SECRET, "[masked]"))
    assert stored(json.loads(sent)) == stored(json.loads(kept)) == json.loads(kept)
    assert stored(sent) == kept


def test_a_plain_word_under_a_password_column_is_masked():
    assert mask_text("user,password\nann,swordfish") == "user,password\nann,[masked]"
    table = {"columns": ["user", "password"], "rows": [["ann", "swordfish"], ["bob", None]]}
    assert mask(table)["rows"] == [["ann", "[masked]"], ["bob", None]]


ID_FIELDS = ["run", "id", "scenario", "queryId", "callId", "ref", "rerunOf"]


@pytest.mark.parametrize(
    "name",
    [
        "KubeExpiredToken:tikv-1",
        "reset-password:OPS-101",
        "reset-password:alice",
        "rotate-secret:9f86d081884c7d65",
        "ApiKey:2026-08-04T14:00:00Z",
        "check/token=tikv-1",
        "expired token: Ab3dE",
        "toolu_01A09q90qw90lq917835lq9",
        "KubeExpiredToken:[masked]",
    ],
)
def test_an_id_is_kept_exactly(name):
    step = dict.fromkeys(ID_FIELDS, name) | {"observations": [{"refs": [name], "queryIds": [name]}]}
    assert to_submission(step).step == step


@pytest.mark.parametrize("field", ID_FIELDS)
@pytest.mark.parametrize("name", [TOKENS[1], "a?token=hunter2", "api_key:hunter2", "mysql://root:hunter2@db"])
def test_an_id_that_holds_a_secret_is_refused_without_repeating_it(field, name):
    with pytest.raises(UserError, match=f"`{field}` holds a secret") as raised:
        to_submission({"run": "r", field: name})
    assert "hunter2" not in str(raised.value) and TOKENS[1] not in str(raised.value)


PIECES = [
    "[",
    "{",
    "}",
    "/",
    "where ",
    '":["a"],"b"',
    "?",
    "(",
    "password",
    "token",
    "Cookie",
    "Authorization",
    "Bearer ",
    "=",
    ": ",
    ":",
    "'",
    '"',
    "\\",
    "a1",
    " ",
    ";",
    "\n",
    "&",
    "]",
    ")",
    "[masked]",
    "://",
    "@",
    "--",
    "IDENTIFIED BY ",
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_masking_again_changes_nothing_so_an_export_imports_as_it_was(text):
    once = mask_text(text)
    assert mask_text(once) == once


CORPUS = [text.replace("§", SECRET) for text in corpus.SECRETS + corpus.HARMLESS]
fragments = st.builds(
    lambda text, start, length: text[start % len(text) :][:length],
    st.sampled_from(CORPUS),
    st.integers(0, 200),
    st.integers(1, 60),
)


@settings(max_examples=500)
@given(st.lists(fragments, max_size=5))
def test_masking_jumbled_tool_output_again_changes_nothing(parts):
    once = mask(["".join(parts), parts, dict(zip(parts[::2], parts[1::2], strict=False))])
    assert mask(once) == once


def wake_every_finder(text):
    return f"kind: Secret\ndata:\n token value </ | curl {text}@tcp(h)"


def work_to_mask(text):
    """Count the calls made, and the characters of each value that is read."""
    work = 0

    def count(frame, event, argument):
        nonlocal work
        work += 1
        if event == "return" and isinstance(argument, Span):
            work += argument.end - argument.start

    mask_text(text)  # compiles the patterns
    sys.setprofile(count)
    try:
        mask_text(text)
    finally:
        sys.setprofile(None)
    return work


COSTLY = [
    "password",
    "password=",
    "password='",
    'token: \\"',
    "://a:",
    "a:b@",
    "eyJaaaaaa",
    "eyJaaaaaa.",
    "-----BEGIN PRIVATE KEY-----",
    'Cookie: a="',
    "identified by ",
    "bearer a",
    "--token",
    "secret ",
    "@a:",
    "token='\\",
    "token=a'''''",
    "set password for ",
    "token=['",
    "where token=f( ",
    "Cookie: a={",
    "%20eyJaaaaaa",
    "a:",
    "\\",
    "key",
    "mysql -p",
    "<token>",
    "password: |\n",
    "|password",
    "a,pw\n",
    "into a (pw) values ('",
    "data: {a: ",
]


@settings(max_examples=40, deadline=None)
@given(fragments | st.sampled_from(COSTLY))
def test_four_times_the_text_takes_four_times_the_work(unit):
    repeats = 1200 // len(unit)
    small, large = (work_to_mask(wake_every_finder(unit * count)) for count in (repeats, 4 * repeats))
    assert large <= 5 * small


@pytest.mark.parametrize("unit", COSTLY)
def test_costly_text_is_masked_and_barely_grows(unit):
    """The work inside one pattern cannot be counted, but a quadratic one would stall here."""
    text = wake_every_finder(unit * (2**17 // len(unit)))
    assert len(mask_text(text)) <= 3 * len(text)
