"""Finds the specifics of a text in the evidence, and gives a receipt for each. Pure, and uses no model.

The reader is heuristic. It looks up these kinds of specific:

- Quantity: found as a number, rounded or converted; a point, statistic, change or slope of a series; a count or sum
  of rows; the time from a start to its end, or between like log lines; a sum, difference or ratio of two found
  figures near it. Refused if it is nowhere: bytes, cores, milliseconds, a number of three digits or more. Only
  marked: a small integer, a share, a factor, a duration; in an answer, a total, mean or rate over more than 20
  values.
- Name: found as a whole token or a usual short form: `tikv-2` and `tikv-2.peer.svc:20160`, never `tikv-21`; also
  with other separators, as `max_size` and `maxSize`. Refused if it is nowhere: a pod, hash, address, version,
  numbered host or error code. Only marked: any other name.
- Time: found as that instant to the precision written, in a zone that the text or the question names, or as an
  epoch. Refused if it is nowhere: a clock time. Only marked: a date alone, "around 09:20", a time within two minutes
  of a recorded one.
- Quote: found as its words in order, apart from case, punctuation, escapes and marked omissions; up to three words
  may be left out at a time. Refused if it is nowhere: words given as the evidence's own that are like nothing in it.
  Only marked: a near quote.
- Trend: found as a series of the entity that rose, fell or stayed flat. Refused if the entity's series says
  otherwise.
- Action: found as a call that did it and did not fail; for "we", also an `action_taken` review. Refused if it is
  nowhere: "I restarted…", "Rolled back…". Only marked: "has been restarted".

- A figure is rounded to the digits written. "About" widens that to 5%. `MB` may be 10^6 or 2^20 bytes. An HTTP code,
  an exit code and a port match exactly.
- A code is also found by its meaning: 403 as `Forbidden`, exit code 137 as `OOMKilled`.
- Among many points, some round to any figure. So a series that is not tied to a figure by its unit, its entity or a
  word of the answer gives no receipt.
- An output that only looks cut, by a note such as `[truncated]` or by stopping in mid-record, turns a refusal into a
  mark.
- A whole number up to 12 is in nearly any evidence, so it is found only beside a word of its sentence.
- Quantities, names and times are read in any language, with decimal commas. Unit words and advice are recognised in
  English and, less fully, in Chinese, Japanese, Korean, German, French, Spanish and Russian. In another language,
  put advice in a `bash` code block or under an English heading such as "Next steps", or its figures are looked up
  too.
- Advice is not looked up, except where it takes something as seen: "raise it from 640Mi" and a garbled pod name are
  marked, never refused. A table's column such as "Recommended" is advice. So is what stands under "Fix", unless a
  call of the run changed something.
- A series **moves** if it leaves its level by more than four standard deviations of its noise and by 5% of that
  level (0.2% for an availability near 100%). It **stands at a limit** within 5% of one that the evidence gives.

To be found, state figures as the evidence has them, and put the two figures of a share or a difference beside it.

Reading has these limits:

- 100,000 characters or 1,000 look-ups of a text; 5,000 look-ups of a step. Past that, the rest of the text is one
  `doubtful` specific.
- 600 places tried for one specific. Past that, it is `doubtful`, never `not_found`.
- 2,000 rows of a table. Past that, its numbers are found, but not added up or scoped by entity.
- 24 series of a report for a statistic; 100 for a trend, a bound or a claim. Past that, name the entity, so that its
  own series are the ones read. Points are found in any series.
- JSON nested 64 deep. Past that, it is not read.
"""

from .confirm import confirm
from .findings import Place, Reading, Receipt, SeriesFacts, Specific
from .passage import Claimed, Passage, Source
from .reader import Reader

__all__ = [
    "Claimed",
    "Passage",
    "Place",
    "Reader",
    "Reading",
    "Receipt",
    "SeriesFacts",
    "Source",
    "Specific",
    "confirm",
]
