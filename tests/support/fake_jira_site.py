"""The state of a fake Jira Service Management site, its switches, and what people do to it."""

import itertools
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from .fake_jira_bodies import LIMIT, doc, words

BOT, AGENT, CUSTOMER = "bot-account", "agent-account", "customer-account"
INTERNAL = "sd.public.comment"


@dataclass
class Switches:
    """Behaviour that is unconfirmed or differs between sites. The defaults are the kindest."""

    property_ignored: bool = False  # on create: not stored, and the comment is public
    property_stored_but_public: bool = False
    body_only_put_publishes: bool = False
    every_put_publishes: bool = False
    put_hides_a_public_comment: bool = True
    put_replaces_properties: bool = False
    expand_ignored: bool = False
    list_lag: int = 0  # how many listings miss a new comment
    page_size: int = 100
    anonymous_fallback: bool = False  # a bad token gets what a visitor gets
    scoped_token: bool = False  # works only at the gateway's address
    desk_status: int | None = None
    size_rule: str = "text"  # or "serialized"
    size_limit: int = LIMIT
    silent_truncation: bool = False
    normalises: bool = False
    notify_users_refused: bool = False
    utc_offset_minutes: int = 0
    history_cap: int | None = None  # of the expansion on Data Center
    account_type: str = "atlassian"
    lacks: tuple[str, ...] = ()  # permissions


@dataclass
class Comment:
    id: str
    author: str
    editor: str
    body: object
    created: datetime
    updated: datetime
    public: bool
    properties: dict
    unlisted: int = 0
    visibility: dict | None = None


@dataclass
class Issue:
    id: str
    key: str
    created: datetime
    updated: datetime
    fields: dict
    kind: str = "service_desk"
    is_request: bool = True
    old_keys: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    histories: list = field(default_factory=list)


class Site:
    def __init__(self, edition):
        self.edition = edition
        self.cloud = edition == "cloud"
        self.switches = Switches()
        self.token = "the-api-token"
        self.now = datetime(2026, 7, 31, 10, tzinfo=UTC)
        self.issues = []
        self.shown_to_customers = set()  # every text of the bot's that was ever public
        self.lock = threading.RLock()
        self._ids = itertools.count(9998)  # ids soon differ in length, so that they do not sort as text

    def switch(self, **switches):
        self.switches = Switches(**{**vars(self.switches), **switches})

    def tick(self):
        self.now += timedelta(seconds=1)
        return self.now

    def find(self, name):
        return next((i for i in self.issues if name.upper() in (i.id, i.key, *i.old_keys)), None)

    def add_issue(self, key, summary="Checkout is slow", description="Since ten o'clock.", **more):
        fields = {"summary": summary, "description": description, "priority": "High", "status": "Open", "labels": ""}
        self.issues.append(Issue(str(next(self._ids)), key, self.tick(), self.now, fields, **more))
        return self.issues[-1]

    def change(self, key, **fields):
        issue = self.find(key)
        items = [(name, issue.fields.get(name), value) for name, value in fields.items()]
        issue.fields |= fields
        issue.updated = self.tick()
        issue.histories.append((str(next(self._ids)), self.now, items))

    def move(self, key, new_key):
        issue = self.find(key)
        issue.old_keys.append(issue.key)
        issue.key = new_key

    def as_body(self, text):
        return doc(*text.split("\n")) if self.cloud and isinstance(text, str) else text

    def add_comment(self, key, text, author=CUSTOMER, public=True, properties=None):
        issue = self.find(key)
        issue.updated = self.tick()
        body = self.as_body(text)
        comment = Comment(str(next(self._ids)), author, author, body, self.now, self.now, public, properties or {})
        issue.comments.append(comment)
        self._watch(comment)
        return comment

    def edit(self, key, comment, text, editor=AGENT):
        comment.body, comment.editor = self.as_body(text), editor
        comment.updated = self.find(key).updated = self.tick()
        self._watch(comment)

    def publish(self, key, comment):
        comment.public, comment.properties[INTERNAL] = True, {"internal": False}
        self.edit(key, comment, comment.body)

    def delete(self, key, comment):
        issue = self.find(key)
        issue.comments.remove(comment)
        issue.updated = self.tick()

    def ours(self, key):
        return [comment for comment in self.find(key).comments if comment.author == BOT]

    def text(self, key):
        """The words of the bot's one comment, which must be internal."""
        (comment,) = self.ours(key)
        assert not comment.public
        return words(comment.body).replace("\r\n", "\n").strip()

    def _watch(self, comment):
        if comment.public and comment.author == BOT:
            self.shown_to_customers.add(words(comment.body).strip())
