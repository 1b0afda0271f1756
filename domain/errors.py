"""Mistakes that a user can repair. Each message names the cause and the repair."""


class UserError(Exception):
    """The command line prints it and exits 2; the API answers with problem+json."""

    code = "invalid_input"


class TooLarge(UserError):
    code = "too_large"


class NotFound(UserError):
    code = "not_found"


class Forbidden(UserError):
    code = "forbidden"


class Conflict(UserError):
    code = "conflict"


class Erased(UserError):
    code = "run_erased"


class Unavailable(UserError):
    """The store cannot answer now. The same request may be sent again."""

    code = "unavailable"
