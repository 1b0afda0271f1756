"""The one Jira comment of a ticket, as text that any format can carry.

The comment shows one run: the ticket's newest with an outcome or an answer. An aborted run, a simulation or an
unsupported answer is shown only when there is nothing better. It gives:

- the outcome and reviews, then the accepted mechanism with its evidence, or the answer;
- how much of that was found in the evidence, what was not, and any waived rules;
- why a person is needed, and each proposed mitigation with its owner;
- the customer-safe summary, as the agent's wording;
- for each scenario the evidence against, and what stayed unknown;
- a link to the run.

An unsupported answer stands under that title, after what was not found. A run of ruleset 1 says that its evidence
was not read; a comment that 0.1.0 delivered gains that line only with its next real change. A failed query is listed
once. Causelog's own words never report a production action. Agents' text is quoted under labels, as text: it cannot
mention, link or embed anything. A body over 30,000 UTF-16 units is shortened, and says so.
"""
