"""Files of OpenAI or Anthropic chat messages: a list, a request or a reply, or any of these on each line."""

from collections.abc import Iterator
from typing import Any

from ...domain.errors import UserError
from ...domain.text import excerpt
from ...domain.values import Json
from .chat import Part, Said, Spent, is_message, read_message, read_messages, read_output, read_spent
from .dialogue import turns_of
from .documents import as_list, as_object, first_of, read_documents, text_in
from .turns import Conversation, Start, Usage

_LISTS = ("messages", "input", "output", "choices")


def recognises(document: Any) -> bool:
    if isinstance(document, list):
        return any(map(recognises, document[:5]))
    fields = as_object(document)
    if "request" in fields and "response" in fields and isinstance(fields["request"], dict):
        return recognises(fields["request"])
    return is_message(fields) or "choices" in fields or any(recognises(as_list(fields.get(name))) for name in _LISTS)


def read(data: bytes) -> Iterator[Conversation]:
    """Yields each conversation. Its run has no id yet: these files hold none."""
    documents = read_documents(data)
    if len(documents) == 1 and isinstance(documents[0], list):
        documents = documents[0]
    if any(map(is_message, documents)):
        documents = [documents]
    for number, document in enumerate(documents, 1):
        if not recognises(document):
            raise UserError(f"Item {number} holds no chat messages. Give a list of them, or an object with `messages`.")
        fields = {"messages": document} if isinstance(document, list) else document
        yield Conversation(_start_of(fields), turns_of(_parts_of(fields)))


def _start_of(fields: Json) -> Start:
    labels = {**as_object(fields.get("metadata")), **fields}
    return Start(
        "",
        ticket=text_in(labels, "ticket"),
        build=text_in(labels, "build"),
        environment=text_in(labels, "environment"),
    )


def _parts_of(fields: Json) -> Iterator[Part]:
    """Reads a request, a reply, or a record that holds both."""
    spent = read_spent(fields)
    if spent:
        yield Spent(spent.model, Usage())
    instructions, _ = read_output(first_of(fields, "system", "instructions"))
    if isinstance(instructions, str):
        yield Said("system", instructions)
    if question := text_in(fields, "input"):
        yield Said("user", question)
    listed = [*as_list(first_of(fields, "messages", "input")), *as_list(fields.get("output"))]
    listed += [as_object(choice).get("message") for choice in as_list(fields.get("choices"))[:1]]
    parts = [part for item in [*listed, fields.get("request"), fields.get("response")] for part in _parts_of_item(item)]
    yield from parts
    # Where the messages have their own counts, this one is their total.
    if spent and not any(isinstance(part, Spent) and part.usage != Usage() for part in parts):
        yield spent


def _parts_of_item(item: Any) -> Iterator[Part]:
    """Reads a message, or a whole request or reply that stands in a message's place."""
    if is_message(item):
        yield from read_message(item)
    elif role := text_in(as_object(item), "role"):  # to pass it over could hide an answer or its evidence
        raise UserError(f"A message has the role {excerpt(role)}. The roles are system, user, assistant and tool.")
    elif isinstance(item, dict):
        yield from _parts_of(item)
    else:
        yield from read_messages(item)
