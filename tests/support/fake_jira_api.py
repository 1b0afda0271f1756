"""The REST calls of the fake Jira, written from Atlassian's specifications and from public reports."""

import re
from dataclasses import dataclass, field
from datetime import timedelta, timezone

from . import fake_jira_bodies as bodies
from .fake_jira_site import BOT, INTERNAL, Site

PERMISSIONS = ("BROWSE_PROJECTS", "ADD_COMMENTS", "EDIT_OWN_COMMENTS", "DELETE_OWN_COMMENTS", "SERVICEDESK_AGENT")


@dataclass
class Answer(Exception):
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


def refusal(status, *messages, **errors):
    return Answer(status, {"errorMessages": list(messages), "errors": errors})


class Api(Site):
    def route(self, call):
        api = "/rest/api/3" if self.cloud else "/rest/api/2"
        issue, desk = f"{api}/issue/([^/]+)", "/rest/servicedeskapi/request/([^/]+)"
        routes = {
            f"GET {api}/myself": self._myself,
            f"GET {api}/mypermissions": self._permissions,
            f"GET {issue}": self._get_issue,
            f"GET {issue}/comment": self._list,
            f"POST {issue}/comment": self._create,
            f"GET {issue}/comment/([^/]+)": self._get_comment,
            f"PUT {issue}/comment/([^/]+)": self._update,
            f"DELETE {issue}/comment/([^/]+)": self._delete,
            f"GET {api}/comment/([^/]+)/properties/([^/]+)": self._property,
            f"GET {desk}": self._request,
            f"GET {desk}/comment/([^/]+)": self._request_comment,
        } | ({f"GET {issue}/changelog": self._changelog} if self.cloud else {})
        for pattern, handler in routes.items():
            if match := re.fullmatch(pattern, call.line):
                try:
                    with self.lock:
                        return handler(call, *match.groups())
                except Answer as answer:
                    return answer
        return Answer(404, {"message": f"null for uri: {call.path}", "status-code": 404})

    def time(self, moment):
        local = moment.astimezone(timezone(timedelta(minutes=self.switches.utc_offset_minutes)))
        return f"{local:%Y-%m-%dT%H:%M:%S}.{local.microsecond // 1000:03}{local:%z}"

    def user(self, account):
        kind = self.switches.account_type if account == BOT else "atlassian"
        identity = {"accountId": account, "accountType": kind} if self.cloud else {"key": account, "name": "login"}
        return {**identity, "displayName": account.removesuffix("-account").title()}

    def comment_json(self, issue, comment, expand=False):
        shown = {
            "self": f"https://jira.example.com/rest/api/2/issue/{issue.id}/comment/{comment.id}",
            "id": comment.id,
            "author": self.user(comment.author),
            "updateAuthor": self.user(comment.editor),
            "body": comment.body,
            "created": self.time(comment.created),
            "updated": self.time(comment.updated),
        }
        if comment.visibility:
            shown["visibility"] = comment.visibility
        if self.cloud:
            shown["jsdPublic"] = comment.public
        if expand and not self.switches.expand_ignored:
            shown["properties"] = [{"key": key, "value": value} for key, value in comment.properties.items()]
        return shown

    def _issue(self, name):
        if issue := self.find(name):
            return issue
        raise refusal(404, "Issue does not exist or you do not have permission to see it.")

    def _comment(self, issue, comment_id):
        if comment := next((comment for comment in issue.comments if comment.id == comment_id), None):
            return comment
        raise refusal(404, f"Can not find a comment for the id: {comment_id}.")

    def _require(self, permission):
        if permission in self.switches.lacks:
            raise refusal(400, "You do not have the permission for this comment.")

    def _myself(self, call):
        return Answer(200, self.user(BOT))

    def _permissions(self, call):
        known = {key: key not in self.switches.lacks for key in PERMISSIONS} | {"EDIT_ALL_COMMENTS": False}
        asked = call.query.get("permissions", "").split(",") if self.cloud else known
        if not set(asked) <= set(known):
            return refusal(400, "Unrecognized permission")
        if (project := call.query.get("projectKey")) and not any(i.key.startswith(f"{project}-") for i in self.issues):
            return refusal(404, f"Could not find project with key {project}")
        return Answer(200, {"permissions": {key: {"key": key, "havePermission": known[key]} for key in asked}})

    def _get_issue(self, call, name):
        issue = self._issue(name)
        fields = {
            "project": {"key": issue.key.rsplit("-")[0], "projectTypeKey": issue.kind},
            "created": self.time(issue.created),
            "updated": self.time(issue.updated),
            "summary": issue.fields["summary"],
            "description": self.as_body(issue.fields["description"]),
            "priority": {"name": issue.fields["priority"]},
            "status": {"name": issue.fields["status"]},
            "labels": issue.fields["labels"].split(),
        }
        shown = {
            "id": issue.id,
            "key": issue.key,
            "fields": {name: fields[name] for name in call.query["fields"].split(",")},
        }
        if call.query.get("expand") == "changelog":
            histories = self._histories(issue)
            kept = histories[::-1][:100] if self.cloud else histories[: self.switches.history_cap]
            shown["changelog"] = {"startAt": 0, "maxResults": len(kept), "total": len(histories), "histories": kept}
        return Answer(200, shown)

    def _histories(self, issue):
        def item(name, old, new):
            named = {"field": name, "fieldtype": "jira"} | ({"fieldId": name} if self.cloud else {})
            return {**named, "from": None, "fromString": old, "to": None, "toString": new}

        return [
            {"id": number, "created": self.time(created), "items": [item(*change) for change in changes]}
            for number, created, changes in issue.histories
        ]

    def _page(self, call, name, items):
        start, size = int(call.query.get("startAt", 0)), min(int(call.query["maxResults"]), self.switches.page_size)
        return Answer(200, {"startAt": start, "maxResults": size, "total": len(items), name: items[start:][:size]})

    def _changelog(self, call, name):
        return self._page(call, "values", self._histories(self._issue(name)))

    def _list(self, call, name):
        issue = self._issue(name)
        if call.query.get("orderBy", "created") != "created":
            return refusal(400, "The field to order by should be one of [created].")
        expand = call.query.get("expand") == "properties"
        listed = [self.comment_json(issue, comment, expand) for comment in issue.comments if not comment.unlisted]
        for comment in issue.comments:
            comment.unlisted = max(0, comment.unlisted - 1)
        return self._page(call, "comments", listed)

    def _get_comment(self, call, name, comment_id):
        issue = self._issue(name)
        expand = call.query.get("expand") == "properties"
        return Answer(200, self.comment_json(issue, self._comment(issue, comment_id), expand))

    def _property(self, call, comment_id, key):
        for comment in (comment for issue in self.issues for comment in issue.comments):
            if comment.id == comment_id and key in comment.properties:
                return Answer(200, {"key": key, "value": comment.properties[key]})
        return refusal(404, "The property was not found.")

    def _saved(self, call):
        """The body and the properties of a write, as Jira would keep them."""
        body, switches = call.json["body"], self.switches
        properties = {item["key"]: item["value"] for item in call.json.get("properties", ())}
        if isinstance(body, str) == self.cloud:
            raise refusal(400, comment="Comment body is not valid!")
        if (self.cloud and not bodies.is_valid(body)) or not all(isinstance(v, dict) for v in properties.values()):
            raise refusal(400, "INVALID_INPUT")
        if bodies.size(body, switches.size_rule) > switches.size_limit:
            if not switches.silent_truncation:
                raise refusal(400, "CONTENT_LIMIT_EXCEEDED", comment="CONTENT_LIMIT_EXCEEDED")
            body = bodies.truncated(body, switches.size_rule, switches.size_limit)
        return bodies.normalised(body) if switches.normalises else body, properties

    def _create(self, call, name):
        issue, switches = self._issue(name), self.switches
        self._require("ADD_COMMENTS")
        body, properties = self._saved(call)
        if switches.property_ignored:
            properties.pop(INTERNAL, None)
        heeded = issue.kind == "service_desk" and "SERVICEDESK_AGENT" not in switches.lacks
        internal = heeded and not switches.property_stored_but_public and properties.get(INTERNAL) == {"internal": True}
        comment = self.add_comment(name, body, BOT, not internal, properties)
        comment.unlisted = switches.list_lag
        return Answer(201, self.comment_json(issue, comment))

    def _update(self, call, name, comment_id):
        issue, switches = self._issue(name), self.switches
        comment = self._comment(issue, comment_id)
        self._require("EDIT_OWN_COMMENTS")
        if comment.author != BOT or (switches.notify_users_refused and "notifyUsers" in call.query):
            return refusal(400, "You do not have the permission for this comment.")
        body, properties = self._saved(call)
        if switches.every_put_publishes or (switches.body_only_put_publishes and INTERNAL not in properties):
            comment.public = True
        elif INTERNAL in properties and switches.put_hides_a_public_comment:
            comment.public = properties[INTERNAL] != {"internal": True}
        comment.properties = properties if switches.put_replaces_properties else comment.properties | properties
        self.edit(name, comment, body, BOT)
        return Answer(200, self.comment_json(issue, comment))

    def _delete(self, call, name, comment_id):
        comment = self._comment(self._issue(name), comment_id)
        self._require("DELETE_OWN_COMMENTS")
        if comment.author != BOT:
            return refusal(400, "You do not have the permission for this comment.")
        self.delete(name, comment)
        return Answer(204)

    def _desk_issue(self, name):
        issue = self._issue(name)
        status = self.switches.desk_status or (403 if issue.kind != "service_desk" else not issue.is_request and 404)
        if status:
            raise Answer(status, None if status == 403 else {"errorMessage": "The request could not be found."})
        return issue

    def _request(self, call, name):
        issue = self._desk_issue(name)
        return Answer(200, {"issueId": issue.id, "issueKey": issue.key, "serviceDeskId": "1"})

    def _request_comment(self, call, name, comment_id):
        comment = self._comment(self._desk_issue(name), comment_id)
        return Answer(200, {"id": comment.id, "body": bodies.words(comment.body), "public": comment.public})
