"""The parts of Jira's answers that we read."""

from typing import Annotated, Any

from pydantic import AliasChoices, AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

# Ids go into addresses, so nothing but digits is taken for one.
Id = Annotated[str, Field(pattern=r"^[0-9]{1,20}$")]

MARKER = "causelog.marker"
INTERNAL = "sd.public.comment"


class Reply(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, coerce_numbers_to_str=True)


class Account(Reply):
    # Cloud knows an account by `accountId` and Data Center by `key`. Display names are not unique.
    id: str | None = Field(None, validation_alias=AliasChoices("accountId", "key"))
    account_type: str | None = None
    display_name: str | None = None


class Property(Reply):
    key: str
    value: Any = None


class PostedComment(Reply):
    id: Id
    body: Any = None
    author: Account | None = None
    update_author: Account | None = None
    created: AwareDatetime
    updated: AwareDatetime
    jsd_public: Any = None  # not a bool field: neither "false" nor an absent value may read as internal
    properties: tuple[Property, ...] | None = None
    restriction: Any = Field(None, validation_alias="visibility")  # the role or group that alone may read it
    parent_id: str | None = None  # the comment that it replies to

    def value_of(self, key: str) -> dict[str, Any] | None:
        values = (found.value for found in self.properties or () if found.key == key)
        return next((value for value in values if isinstance(value, dict)), None)

    @property
    def marker(self) -> dict[str, Any] | None:
        return self.value_of(MARKER)

    def written_by(self, account: str) -> bool:
        return self.author is not None and self.author.id == account

    def last_edited_by(self, account: str) -> bool:
        editor = self.update_author or self.author
        return editor is not None and editor.id == account


class Named(Reply):
    name: str | None = None


class Project(Reply):
    key: str
    project_type_key: str | None = None


class Fields(Reply):
    project: Project
    created: AwareDatetime
    updated: AwareDatetime
    summary: str | None = None
    description: Any = None
    status: Named | None = None
    priority: Named | None = None
    labels: tuple[str, ...] | None = None


class Issue(Reply):
    id: Id
    key: str
    fields: Fields


class Change(Reply):
    field: str
    field_id: str | None = None
    from_string: str | None = None


class History(Reply):
    id: Id
    created: AwareDatetime
    items: tuple[Change, ...] = ()


class Page(Reply):
    total: int
    items: tuple[dict[str, Any], ...] = Field(validation_alias=AliasChoices("comments", "values", "histories"))


class Expanded(Reply):
    changelog: Page


class Permission(Reply):
    have_permission: Any = None


class Permissions(Reply):
    permissions: dict[str, Permission]


class RequestComment(Reply):
    public: Any = None
