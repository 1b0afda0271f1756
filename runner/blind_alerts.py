"""Grafana's alerts about a rule that could not see, which carry the words of a rule that did not fire."""

from ..domain.run.records import AlertRecord
from ..providers.alert_webhooks import STATE_REASON

_NO_DATA = "its query returned no data"
_ERROR = "its query failed"
_BY_ALERT_NAME = {"DatasourceNoData": _NO_DATA, "DatasourceError": _ERROR}
_BY_STATE_REASON = {"NoData": _NO_DATA, "Error": _ERROR}


def explain_blindness(alert: AlertRecord) -> str | None:
    """Say why the alert's rule could not be evaluated, or return None for an alert that measured something."""
    labels = alert.get("labels") or {}
    name = alert.get("alertName") or labels.get("alertname") or ""
    reason = _BY_ALERT_NAME.get(name) or _BY_STATE_REASON.get(labels.get(STATE_REASON, ""))
    if reason is None:
        return None
    return (
        f"Grafana could not evaluate an alert rule, because {reason}. "
        "That does not show that the rule's condition was met, so it was not diagnosed. "
        "Check the rule's data source, its query, and whether the metric is still collected."
    )
