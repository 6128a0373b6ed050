"""The examples in the docs."""

import re
import sys

from daemon import ROOT


def code_of(page, heading=None):
    """The shell and Python examples of a page, or of one of its sections, as one script."""
    text, script = (ROOT / page).read_text(), ""
    if heading:
        text = text.split(f"\n## {heading}\n")[1].partition("\n## ")[0]
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            script += f"{sys.executable} - <<'END'\n{code}END\n"
        elif not code.startswith("make "):
            script += code
    return script
