"""The tool that the gateway adds to a server's own."""

from collections.abc import Callable

from ...client.verdict import Verdict
from ...domain.text import has_text
from ...domain.values import Json
from ...providers.agents.turns import CHECK_TOOL
from .messages import object_at, objects_in, reply_to, text_result

Judge = Callable[[str], Verdict]

_TOOL = {
    "name": CHECK_TOOL,
    "description": (
        "Call this with your complete final answer before you give it. It records the answer, and looks up its "
        "figures, names, times, quotes and actions in what your tools returned. If it lists repairs, make them and "
        "call it again."
    ),
    "inputSchema": {
        "type": "object",
        "properties": {"answer": {"type": "string", "description": "The whole answer, as the user will read it."}},
        "required": ["answer"],
    },
    "annotations": {"title": "Check the answer against the evidence", "destructiveHint": False, "openWorldHint": False},
}


def is_call(request: Json) -> bool:
    return request["method"] == "tools/call" and object_at(request, "params").get("name") == CHECK_TOOL


def add_to_list(page: Json) -> bool:
    """Adds the tool to the last page of a server's list. False if the page stays as it is."""
    tools = page.get("tools")
    if page.get("nextCursor") or not isinstance(tools, list):
        return False
    if any(tool.get("name") == CHECK_TOOL for tool in objects_in(tools)):
        return False
    page["tools"] = [*tools, _TOOL]
    return True


def answer_call(request: Json, judge: Judge) -> Json:
    """Gives the reply. Repairs are no tool error, since some agents end at one."""
    answer = object_at(object_at(request, "params"), "arguments").get("answer")
    if not isinstance(answer, str) or not has_text(answer):
        return reply_to(request, text_result("Give your whole answer, as text, in `answer`.", is_error=True))
    return reply_to(request, text_result(judge(answer).feedback))
