"""Secrets become [masked], and the evidence around them stays.

`text` runs the finders (`shapes`, `assignments`, `commands`, `documents`, `delimited`, `kubernetes`) over a text, and
`structures` walks JSON. Both ask `names` what a name promises and `values` whether a value keeps that promise.

Masking takes linear time, and masking twice changes nothing more.
"""

from .patterns import MASK
from .structures import mask, mask_step
from .text import SecretInId, check_id, mask_text, may_hold_secret

__all__ = ["MASK", "SecretInId", "check_id", "mask", "mask_step", "mask_text", "may_hold_secret"]
