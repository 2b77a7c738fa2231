"""Make the built site complete in itself, so that it works offline and at any address."""

import re

from nbdev.config import get_config

# Quarto adds these to any page with HTML output. They serve Jupyter widgets, and the site has none.
WIDGET_SCRIPTS = re.compile(
    r"""<script [^>]*(?:/npm/(?:jquery|requirejs)@[^>]*>|>define\('jquery'.*?)</script>"""
)

if __name__ == "__main__":
    config = get_config()
    for page in config.doc_path.rglob("*.html"):
        to_root = "../" * (len(page.relative_to(config.doc_path).parts) - 1)
        text = WIDGET_SCRIPTS.sub("", page.read_text(encoding="utf-8"))
        # nbdev links each of the library's names to the hosted site.
        text = text.replace(f'<a href="{config.doc_url}/', f'<a href="{to_root}')
        page.write_text(text, encoding="utf-8")
