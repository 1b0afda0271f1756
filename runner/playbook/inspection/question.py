"""The question that asks for an inspection. The Diagnostic Agent writes it, and the Evidence Agent reads it."""

_BEFORE_NAME = "What changed in "
_AFTER_NAME = " before the trouble began, and what is abnormal in it or in what it relies on?"
STOP_CONDITION = (
    "Its changes and conditions are set in order against the onset, or the provider states why they cannot be."
)


def ask_about(name: str) -> str:
    return f"{_BEFORE_NAME}{name}{_AFTER_NAME}"


def find_subject(question: str) -> str | None:
    """Find whom a question asks to have inspected. None if it is another question."""
    if question.startswith(_BEFORE_NAME) and question.endswith(_AFTER_NAME):
        return question.removeprefix(_BEFORE_NAME).removesuffix(_AFTER_NAME)
    return None
