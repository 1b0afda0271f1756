"""Counts each failure once. A checkpoint has one failed query up to three times: as an error, a status and a gap."""

from collections.abc import Iterable

from ..domain.run.records import BoundedFailure

_MOST_MESSAGES = 50  # each is looked for in each gap


def distinct_failures(failures: Iterable[BoundedFailure]) -> list[BoundedFailure]:
    """Leave out each status and each gap that only repeats an acquisition error."""
    listed = list(failures)
    errors = [failure for failure in listed if failure["kind"] == "acquisition_error"]
    explained = {error.get("queryId") for error in errors}
    messages = list(dict.fromkeys(error["detail"] for error in errors))[:_MOST_MESSAGES]

    def is_repeat(failure: BoundedFailure) -> bool:
        if failure["kind"] == "coverage":
            return failure.get("queryId") in explained
        return failure["kind"] == "gap" and any(message in failure["detail"] for message in messages)

    return [failure for failure in listed if not is_repeat(failure)]
