"""The calls that we make. Addresses are built from the configured one, never taken from an answer."""

from collections.abc import Mapping
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote

from pydantic import ValidationError

from .errors import Delayed, JiraError
from .replies import (
    INTERNAL,
    MARKER,
    Account,
    Expanded,
    History,
    Issue,
    Page,
    Permissions,
    PostedComment,
    Property,
    Reply,
    RequestComment,
)
from .site import Site
from .transport import Transport, unreadable

Visibility = Literal["internal", "public", "unknown"]
R = TypeVar("R", bound=Reply)
Listed = TypeVar("Listed", PostedComment, History)

_DESK = "/rest/servicedeskapi/request"
_FIELDS = "project,created,updated,summary,description,status,priority,labels"
_PERMISSIONS = "ADD_COMMENTS,EDIT_OWN_COMMENTS,EDIT_ALL_COMMENTS,SERVICEDESK_AGENT"
_MOST_PAGES = 500


class Jira:
    def __init__(self, site: Site, token: str) -> None:
        self.site = site
        self._cloud = site.edition == "cloud"
        self._api = "/rest/api/3" if self._cloud else "/rest/api/2"
        self._transport = Transport(site, token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()

    def myself(self) -> Account:
        return self._get(Account, "reading our account", f"{self._api}/myself")

    def issue(self, key_or_id: str) -> Issue:
        try:
            return self._get(Issue, "reading the ticket", self._issue(key_or_id), {"fields": _FIELDS})
        except JiraError as error:
            if error.status != 404:
                raise
        self.myself()  # a failed login looks like a missing ticket
        raise JiraError("ticket_not_found", "Jira has no such ticket, or the account may not see it.", status=404)

    def check_request(self, issue: str) -> None:
        """Raise unless the service desk knows the issue as a customer request."""
        self._get(Reply, "reading the ticket as a customer request", f"{_DESK}/{issue}")

    def permissions(self, *, issue: str | None = None, project: str | None = None) -> set[str]:
        params = {"issueId": issue} if issue else {"projectKey": project}
        if self._cloud:
            params["permissions"] = _PERMISSIONS
        answer = self._get(Permissions, "reading our permissions", f"{self._api}/mypermissions", params)
        return {key for key, permission in answer.permissions.items() if permission.have_permission is True}

    def histories(self, issue: str) -> list[History] | None:
        """Every change of the issue, oldest first, or None if Jira gives only a part."""
        doing = "reading the ticket's history"
        if self._cloud:  # its expansion stops at the newest 100
            found, total = self._pages(History, doing, f"{self._issue(issue)}/changelog", {})
        else:  # it has no /changelog
            page = self._get(
                Expanded, doing, self._issue(issue), {"expand": "changelog", "fields": "updated"}
            ).changelog
            found, total = [_parse(History, doing, item) for item in page.items], page.total
        return sorted(found, key=lambda history: (history.created, int(history.id))) if len(found) >= total else None

    def comments(self, issue: str, account: str) -> list[PostedComment]:
        """Every comment, oldest first. A list that may lack one is an error, never a shorter list."""
        params = {"orderBy": "created", "expand": "properties"}
        found, total = self._pages(PostedComment, "listing the comments", f"{self._issue(issue)}/comment", params)
        if len(found) < total:
            raise Delayed("scan_incomplete", "Jira listed only some of the ticket's comments.", uncertain=False)
        return [self._with_marker(comment) if comment.written_by(account) else comment for comment in found]

    def comment(self, issue: str, comment: str) -> PostedComment | None:
        path = f"{self._issue(issue)}/comment/{comment}"
        found = self._find(PostedComment, "reading the comment", path, {"expand": "properties"})
        return found and self._with_marker(found)

    def visibility(self, issue: str, comment: PostedComment) -> Visibility:
        """The service desk is the authority. The other signs can only cast doubt."""
        if comment.jsd_public is True:
            return "public"
        path = f"{_DESK}/{issue}/comment/{comment.id}"
        public = self._get(RequestComment, "asking the service desk who sees the comment", path).public
        if public is True:
            return "public"
        stored = (comment.value_of(INTERNAL) or {}).get("internal", True)
        agreed = public is False and str(stored).lower() == "true" and (comment.jsd_public is False or not self._cloud)
        return "internal" if agreed else "unknown"

    def create(self, issue: str, body: Any, marker: Mapping[str, Any]) -> str:
        doing = "creating the comment"
        answer = self._transport.send(doing, "POST", f"{self._issue(issue)}/comment", body=_mark_internal(body, marker))
        return _parse(PostedComment, doing, answer).id

    def update(self, issue: str, comment: str, body: Any, marker: Mapping[str, Any], *, quietly: bool) -> None:
        params = {"notifyUsers": "false"} if quietly else None
        path = f"{self._issue(issue)}/comment/{comment}"
        self._transport.send("writing the comment", "PUT", path, params, _mark_internal(body, marker))

    def delete(self, issue: str, comment: str) -> bool:
        """Whether the comment is gone. The account may lack the right to delete."""
        try:
            self._transport.send("deleting the comment", "DELETE", f"{self._issue(issue)}/comment/{comment}")
        except JiraError as error:
            if error.status not in (400, 403, 404):
                raise
            return self.comment(issue, comment) is None
        return True

    def _issue(self, key_or_id: str) -> str:
        return f"{self._api}/issue/{quote(key_or_id, safe='')}"

    def _with_marker(self, comment: PostedComment) -> PostedComment:
        if comment.properties is not None:
            return comment
        # `expand=properties` is undocumented on these calls, and the property's own address is not.
        marker = self._find(Property, "reading the marker", f"{self._api}/comment/{comment.id}/properties/{MARKER}")
        return comment.model_copy(update={"properties": (marker,) if marker else ()})

    def _pages(self, model: type[Listed], doing: str, path: str, params: dict[str, Any]) -> tuple[list[Listed], int]:
        found: dict[str, Listed] = {}
        start = total = 0
        for _ in range(_MOST_PAGES):
            page = self._get(Page, doing, path, {**params, "startAt": start, "maxResults": 100})
            found |= {item.id: item for item in (_parse(model, doing, raw) for raw in page.items)}
            # A total that shrank means that items moved up, and one may have slipped between two pages.
            start, total = start + len(page.items), max(total, page.total)
            if not page.items or start >= page.total:
                break
        return list(found.values()), total

    def _get(self, model: type[R], doing: str, path: str, params: Mapping[str, Any] | None = None) -> R:
        return _parse(model, doing, self._transport.send(doing, "GET", path, params))

    def _find(self, model: type[R], doing: str, path: str, params: Mapping[str, Any] | None = None) -> R | None:
        try:
            return self._get(model, doing, path, params)
        except JiraError as error:
            if error.status != 404:
                raise
        self.myself()  # a failed login also answers 404
        return None


def _parse(model: type[R], doing: str, answer: Any) -> R:
    try:
        return model.model_validate(answer)
    except ValidationError:
        raise unreadable(doing) from None


def _mark_internal(body: Any, marker: Mapping[str, Any]) -> dict[str, Any]:
    """Both properties go with every write: Jira does not promise to keep one that is left out."""
    return {
        "body": body,
        "properties": [{"key": INTERNAL, "value": {"internal": True}}, {"key": MARKER, "value": dict(marker)}],
    }
