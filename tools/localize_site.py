"""Make the built site complete in itself, so that it works offline, and tidy its pages."""

import re

from bs4 import BeautifulSoup
from nbdev.config import get_config

# Quarto adds these to any page with HTML output. They serve Jupyter widgets, and the site has none.
WIDGET_SCRIPTS = re.compile(
    r"""<script [^>]*(?:/npm/(?:jquery|requirejs)@[^>]*>|>define\('jquery'.*?)</script>"""
)
# nbdev links any word in backticks to a function of that name, so `predict` would lead to a kernel.
PLAIN_WORD = re.compile(r'<a href="[^"]*#([a-z]+)">(<code>\1</code>)</a>')
# The site has no fixed address and no repository, so nbdev's links to them lack a host.
# A method has no anchor, so its class stands in.
SITE_LINK = re.compile(r'(<a href="|\]\()//([\w/]+\.html(?:#\w+)?)(?:\.\w+)?')
SOURCE_LINK = re.compile(r'<a\s+href="[./]*/blob/[^>]*>source</a>')
# It also links a name that is already a link's text, which leaves the inner link as Markdown.
LINK_IN_LINK = re.compile(r"\[(<code>[\w.]+</code>)\]\([^)\s]*\)(?=</a>)")
ARRAY = re.compile(r"numpy\.ndarray\[tuple\[[^]]*\], numpy\.dtype\[[\w.]+(?:\[[\w.]+\])?\]\]")
MODULE = re.compile(r"\b(?:__main__|adjnet|collections|matplotlib|os|pandas|typing)\.(?:\w+\.)*")


def tidy_signatures(page: BeautifulSoup) -> None:
    "nbdev spells out every type in full, and repeats signatures whose source is on the page."
    sources = page.select(".cell[data-exports]")
    for section in page.select(".cell > section.level3"):
        heading, cell = section.h3, section.parent
        if not (heading and cell and (signature := section.select_one("pre code"))):
            continue
        definition = re.compile(rf"^(?:def|class) {re.escape(heading.text)}\b", re.MULTILINE)
        source = next((s for s in sources if s.pre and definition.search(s.pre.text)), None)
        if source is None:
            signature.string = MODULE.sub("", ARRAY.sub("ndarray", signature.text))
            signature["class"] = "signature"
        else:
            source.insert(0, page.new_tag("span", id=str(section["id"])))
            for entry in page.select(f'#TOC li:has(> a[href="#{section["id"]}"])'):
                entry.decompose()
            cell.decompose()


def relink(text: str, depth: int) -> str:
    "Make nbdev's links relative, for a page that is `depth` folders down."
    return SITE_LINK.sub(rf"\1{'../' * depth}\2", SOURCE_LINK.sub("", text))


if __name__ == "__main__":
    site = get_config().doc_path
    for path in [*site.rglob("*.html"), *site.rglob("*.html.md")]:
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".html":
            text = PLAIN_WORD.sub(r"\2", WIDGET_SCRIPTS.sub("", text))
            text = LINK_IN_LINK.sub(r"\1", text)
            tidy_signatures(page := BeautifulSoup(text, "html.parser"))
            text = str(page)
        path.write_text(relink(text, len(path.relative_to(site).parts) - 1), encoding="utf-8")
    for name in "sitemap.xml", "robots.txt":  # they need an address
        (site / name).unlink(missing_ok=True)
