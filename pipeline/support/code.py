"""Where costly results are kept, each named by a hash of everything that made it.

DVC tracks small manifests that point here, so nothing large is copied into its cache, and
every experiment of a repository, also under `--temp` and `--queue`, shares the same results.
"""

import ast
import functools
from pathlib import Path

from .files import digest

PACKAGE = Path(__file__).parents[1]


@functools.cache
def code_digest(*patterns: str) -> str:
    """A hash of the package's matching files that ignores comments, docstrings and layout."""
    files = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    return digest([_without_docstrings(path) for path in files])


def _without_docstrings(path: Path) -> str:
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    return ast.unparse(tree)
