"""Each word that users read means one thing."""

import ast
import re
from pathlib import Path

import jinja2

import ufa_widgets as ufa

PACKAGE = Path(ufa.__file__).parent
# Where the flag paper's flags are shown, or named as a rival.
ABOUT_FLAGS = re.compile(r"flags|lessons|rivals|evaluate/table\.html")


def wording(path):
    """Its text, less names and docstrings."""
    source = path.read_text(encoding="utf-8")
    if path.suffix == ".js":
        texts = re.findall(r'"([^"\n]*)"', source)
    elif path.suffix == ".html":
        texts = [text for _, kind, text in jinja2.Environment().lex(source) if kind in ("data", "string")]
    else:
        nodes = list(ast.walk(ast.parse(source)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [str(n.value) for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    return [text for text in texts if " " in text or text.strip('"').istitle()]


def test_a_flag_is_a_range_of_a_variable_and_never_a_prediction():
    said = {
        (path.relative_to(PACKAGE).as_posix(), word.lower())
        for suffix in ("py", "html", "js")
        for path in PACKAGE.rglob(f"*.{suffix}")
        for text in wording(path)
        for word in re.findall(r"(?i)(?<![\w-])flag(?:s|ged|ging)?(?![\w-])", text)
    }
    assert {word for _, word in said} == {"flag", "flags"}
    assert [(name, word) for name, word in said if not ABOUT_FLAGS.search(name)] == []
