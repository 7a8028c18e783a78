"""Packages import one way."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("arrays", "compiling", "errors", "files", "metrics", "resources", "data", "prepare"),
    *("sampling", "learners", "study", "curves", "summary", "report", "result", "api"),
    *("planning", "demo", "cli", "__main__"),
]


def test_packages_import_only_from_those_above_them():
    source = ROOT / "src" / "samplecast"
    for path in set(source.rglob("*.py")) - {source / "__init__.py"}:
        own = LAYERS.index(path.relative_to(source).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("samplecast"):
                parts = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                assert max(map(LAYERS.index, parts)) <= own, (path, node.module)
