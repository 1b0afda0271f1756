"""One HTTP request to Jira. Nothing is retried here: only the caller knows whether a resend is safe."""

import re
from collections.abc import Mapping
from typing import Any

import httpx

from ...domain.errors import UserError
from ...projections.comment.text import printable
from .errors import Delayed, JiraError
from .site import TOKEN_VARIABLE, Site

_LONGEST_WAIT = 3600


class Transport:
    def __init__(self, site: Site, token: str) -> None:
        if not re.fullmatch(r"[!-~]+", token := token.strip()):
            raise UserError(f"Set {TOKEN_VARIABLE} to the API token of the Jira account, and to nothing else.")
        self._site = site
        self._http = httpx.Client(
            base_url=site.url,
            timeout=site.timeout_seconds,
            headers={"Accept": "application/json", "X-ExperimentalApi": "opt-in"},
        )
        if site.edition == "cloud":
            self._http.auth = httpx.BasicAuth(site.email or "", token)
        else:
            self._http.headers["Authorization"] = f"Bearer {token}"

    def close(self) -> None:
        self._http.close()

    def send(
        self, doing: str, method: str, path: str, params: Mapping[str, Any] | None = None, body: Any = None
    ) -> Any:
        """Jira's JSON answer. `doing` names the call in errors, as in "reading the ticket"."""
        try:
            response = self._http.request(method, path, params=params, json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            reason = f"Could not connect to Jira ({error}). Check `url`, the network and the site's certificate."
            raise Delayed("unreachable", reason, uncertain=False, site_wide=True) from error
        except httpx.HTTPError as error:
            reason = f"Jira gave no answer while {doing} ({type(error).__name__})."
            raise Delayed("no_answer", reason, uncertain=True) from error
        self._check_login(response)
        _check_status(doing, response)
        try:
            return response.json() if response.content else None
        except ValueError as error:
            raise unreadable(doing) from error

    def _check_login(self, response: httpx.Response) -> None:
        # An expired token can be served as an anonymous visitor, with a 200 or a 404.
        verdict = response.headers.get("X-Seraph-LoginReason", "")
        if response.status_code != 401 and "FAILED" not in verdict and "DENIED" not in verdict:
            return
        reason = f"Jira refused the login. Check that {TOKEN_VARIABLE} is right and has not expired."
        if self._site.edition == "cloud" and "/ex/jira/" not in self._site.url:
            reason += " A token with scopes works only with url = https://api.atlassian.com/ex/jira/CLOUD_ID."
        raise JiraError("login_failed", reason, status=401)


def unreadable(doing: str) -> Delayed:
    reason = f"The answer while {doing} is not one of Jira's API. Check `url` and `edition`."
    return Delayed("unreadable_answer", reason, uncertain=True)


def _check_status(doing: str, response: httpx.Response) -> None:
    if response.is_success:
        return
    status, said = response.status_code, _complaint(response)
    answered = f"Jira answered {status} while {doing}."
    if response.is_redirect:
        raise JiraError("redirected", f"{answered} Redirects are not followed: set `url` to the final address.")
    if status == 429:
        one_issue = response.headers.get("RateLimit-Reason") == "jira-per-issue-on-write"
        wait = max(1, _retry_after(response))
        raise Delayed("rate_limited", answered, uncertain=False, wait=wait, site_wide=not one_issue)
    if status >= 500 or status == 408:
        wait = _retry_after(response)
        raise Delayed("unavailable", answered, uncertain=True, wait=wait, site_wide=wait > 0, said=said)
    raise JiraError("refused", answered, status=status, said=said)


def _retry_after(response: httpx.Response) -> float:
    seconds = response.headers.get("Retry-After", "")
    return min(float(seconds), _LONGEST_WAIT) if seconds.isdecimal() else 0


def _complaint(response: httpx.Response) -> str:
    """Jira's own words, from whichever of its error shapes the body has. It may also be HTML, or empty."""
    try:
        body = response.json()
        words = [*(body.get("errorMessages") or ()), *(body.get("errors") or {}).values()]
        words += [body.get("errorMessage"), body.get("message")]
    except (ValueError, AttributeError, TypeError):
        return ""
    return printable("; ".join(dict.fromkeys(str(word) for word in words if word)))[:500]
