"""Write README.md from nbs/index.ipynb, with links that lead to the notebooks in the repository."""

import re
from pathlib import Path

from nbconvert import MarkdownExporter
from traitlets.config import Config

NOTICE = "<!-- Generated from nbs/index.ipynb by `make export`. -->\n"

if __name__ == "__main__":
    config = Config({"RegexRemovePreprocessor": {"patterns": [r"# ?\| hide"]}})
    text, _ = MarkdownExporter(config=config).from_filename("nbs/index.ipynb")
    text = re.sub(r"\]\(([\w/-]+\.ipynb)\)", r"](nbs/\1)", text)
    text = re.sub(r"\n{3,}", "\n\n", re.sub(r" +\n", "\n", text))
    Path("README.md").write_text(NOTICE + text.strip() + "\n", encoding="utf-8")
