"""The manual's examples run, its links lead somewhere, and packages import one way."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

from samplecast.study.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAYERS = [
    *("arrays", "compiling", "errors", "files", "metrics", "resources", "data", "prepare"),
    *("sampling", "learners", "study", "curves", "summary", "report", "result", "api"),
    *("planning", "demo", "cli", "__main__"),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", ["README.md", "docs/models.md", "docs/reference.md"])
def test_python_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for code in blocks(ROOT / name, "python"):
        exec(code, names)
    assert len(names["result"].fits)
    assert not names["result"].failed


def test_study_file_examples_are_valid():
    examples = [tomllib.loads(code) for page in PAGES for code in blocks(page, "toml")]
    assert examples
    for example in examples:
        Settings(**{k: v for k, v in example.items() if k not in ("out", "screen", "cohort")})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_packages_import_only_from_those_above_them():
    source = ROOT / "src" / "samplecast"
    for path in set(source.rglob("*.py")) - {source / "__init__.py"}:
        own = LAYERS.index(path.relative_to(source).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("samplecast"):
                parts = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                assert max(map(LAYERS.index, parts)) <= own, (path, node.module)
