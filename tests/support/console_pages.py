"""Reading the console's pages with no browser."""

from html.parser import HTMLParser
from urllib.parse import urldefrag

from starlette.testclient import TestClient

_VOID = {"meta", "link", "img", "input", "br"}


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def __getitem__(self, name):
        return self.attributes[name]

    def walk(self):
        for child in self.children:
            if isinstance(child, Element):
                yield child
                yield from child.walk()

    def all(self, selector):
        """By `#id`, `.class` or tag."""
        return [element for element in self.walk() if element._matches(selector)]

    def _matches(self, selector):
        if selector.startswith("#"):
            return self.attributes.get("id") == selector[1:]
        if selector.startswith("."):
            return selector[1:] in (self.attributes.get("class") or "").split()
        return self.tag == selector

    def one(self, selector):
        found = self.all(selector)
        assert len(found) == 1, f"{len(found)} of {selector} in: {self.text}"
        return found[0]

    def texts(self, selector):
        return [element.text for element in self.all(selector)]

    @property
    def text(self):
        return " ".join(" ".join(getattr(child, "text", child) for child in self.children).split())

    @property
    def fields(self):
        return {
            field["name"]: field["value"] for field in self.all("input") if field.attributes.get("type") == "hidden"
        }


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", ())]

    def handle_startendtag(self, tag, attributes):
        self.open[-1].children.append(Element(tag, attributes))

    def handle_starttag(self, tag, attributes):
        self.handle_startendtag(tag, attributes)
        if tag not in _VOID:
            self.open.append(self.open[-1].children[-1])

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag, f"</{tag}> closes nothing, on line {self.getpos()[0]}"

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parsed(response, status=200):
    assert response.status_code == status, f"{response.url}: {response.text}"
    assert response.headers["content-type"].startswith("text/html")
    parser = _Parser()
    parser.feed(response.text)
    return parser.open[0]


def crawl(client, skip=None):
    """Every page that links lead to, but those with `skip` in their address. Each must answer 200."""
    waiting, seen = ["/"], {"/"}
    while waiting:
        page = parsed(client.get(address := waiting.pop()))
        yield address, page
        links = (urldefrag(link["href"]).url for link in page.all("a") if "download" not in link.attributes)
        fresh = sorted({link for link in links if link and not (skip and skip in link)} - seen)
        assert all(link.startswith("/") and not link.startswith("//") for link in fresh), fresh
        seen.update(fresh)
        waiting += fresh


def signed_in(app, secret):
    client = TestClient(app)
    parsed(client.post("/sign-in", data={"token": secret}))
    return client
