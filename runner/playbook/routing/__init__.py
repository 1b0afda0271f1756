"""From an alert or a ticket to the playbooks, instances and window that it is about.

**An alert** goes to the playbook that lists its name in `alerts`. Failing that, the order is: a signal that reads
the same metrics as the alert's rule, one of the playbook's words in the alert's name, an instance that its labels
name, and its description. For a failed probe, a service's latency, errors and traffic are all read.

The labels `cluster`, `env` and their like choose the provider: the one named after the cluster, or whose series
carry it, or whose rules raised the alert. One whose name or series show another stage, as `staging` is to `prod`, is
passed over. If two could hold the cluster, nothing is confirmed. Queries leave out the instance's namesakes in other
clusters and namespaces.

**A ticket** goes to the playbooks whose words it has, for the instances that it names. Clauses that guess ("maybe
the backup?") or mention a deploy are not its symptom. A service's latency, errors and traffic are all read. A ticket
that names no service starts at the one that takes the users' requests. A host that the metrics lack is a gap, and no
other host is read in its place.

What is diagnosed depends on what was given:

- An alert: That alert only. Up to five other firing alerts appear as related risks.
- A ticket: What its text describes, with related risks likewise.
- Neither: The urgent firing alerts or, with none, the longest-firing.

Alerts of severity `none`, such as Watchdog, are heartbeats and are left out. If alerts cannot be listed, or the
alert to be taken fits no playbook, a discovery run is aborted with that reason.
"""
