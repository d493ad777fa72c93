"""A hash of what some code computes, read from its source.

It covers the named definitions and all that they refer to, in whichever file. It ignores layout,
comments, annotations, messages, imports as such, and the version of Python.
"""

import ast
import functools
from collections import defaultdict
from pathlib import Path
from typing import Any

from .files import digest

PACKAGE = Path(__file__).parents[1]
PLUMBING = Path(__file__).parent  # files and messages, which decide no number
MESSAGES = ("say", "print", "warnings", "logging")  # calls to these, or into them
IDLE_FIELDS = ("annotation", "returns", "ctx", "kind", "type_comment", "msg", "exc", "cause")


@functools.cache
def code_digest(module: str | Path, *names: str) -> str:
    """Of the `names` that the file `module` defines or imports."""
    walk = Walk()
    for name in names:
        walk.resolve(Path(module), name.split("."))
    return digest(sorted(walk.forms))


class Module:
    def __init__(self, path: Path) -> None:
        tree = ast.parse(path.read_bytes(), path)
        self.imports: dict[str, tuple[Path, list[str]]] = {}  # a folder, and a dotted name there
        self.stars: list[tuple[Path, list[str]]] = []
        for node in (n for n in ast.walk(tree) if isinstance(n, ast.Import | ast.ImportFrom)):
            level, parent = getattr(node, "level", 0), getattr(node, "module", None)
            folder = path.parents[level - 1] if level else PACKAGE.parent
            for alias in node.names:
                parts = [*(parent.split(".") if parent else []), *alias.name.split(".")]
                if alias.name == "*":
                    self.stars.append((folder, parts[:-1]))
                elif alias.asname or isinstance(node, ast.ImportFrom):
                    self.imports[alias.asname or alias.name] = folder, parts
                else:
                    self.imports[parts[0]] = folder, parts[:1]
        self.statements = defaultdict(list)  # by the name that each binds, or None
        for line in tree.body:
            targets = getattr(line, "targets", [getattr(line, "target", line)])
            targets = [part for target in targets for part in getattr(target, "elts", [target])]
            for name in {getattr(t, "id", None) or getattr(t, "name", None) for t in targets}:
                self.statements[name].append(line)


class Walk:
    def __init__(self) -> None:
        self.forms: set[str] = set()
        self._modules: dict[Path, Module] = {}
        self._seen: set[tuple[Path, str | None]] = set()

    def resolve(self, path: Path, parts: list[str]) -> list[str]:
        """Takes in what a dotted name means in a file, and spells it the same from any file."""
        module = self._visit(path)
        if parts[0] in module.statements:
            self._take(path, parts[0])
        elif parts[0] in module.imports:
            folder, target = module.imports[parts[0]]
            file, parts = _locate(folder, target + parts[1:])
            return self.resolve(file, parts) if file and parts else parts
        for file, _ in (_locate(*star) for star in module.stars):
            parts = self.resolve(file, parts) if file else parts
        return parts

    def _visit(self, path: Path) -> Module:
        """Whatever importing the file does, other than binding names, counts too."""
        if path not in self._modules:
            module = self._modules[path] = Module(path)
            self._take(path, None)
            for file, _ in (_locate(*target) for target in module.imports.values()):
                if file:
                    self._visit(file)
        return self._modules[path]

    def _take(self, path: Path, name: str | None) -> None:
        if (path, name) not in self._seen and not path.is_relative_to(PLUMBING):
            self._seen.add((path, name))
            forms = self._form(self._modules[path].statements.get(name, []), path)
            self.forms.update(map(digest, [forms] if name else forms))

    def _form(self, node: Any, path: Path) -> Any:
        """The syntax tree as nested lists, without what is idle."""
        if isinstance(node, list):
            return [self._form(item, path) for item in node if not _is_idle(item)]
        if not isinstance(node, ast.AST):
            return repr(node)
        if parts := _dotted(node):
            return ".".join(self.resolve(path, parts))
        # An argument's type brings its methods in, though the annotation itself is left out.
        self._form(getattr(node, "annotation", None), path)
        fields = ((key, value) for key, value in ast.iter_fields(node) if key not in IDLE_FIELDS)
        forms = {key: self._form(value, path) for key, value in fields if value not in (None, [])}
        return [type(node).__name__, forms]


def _locate(folder: Path, parts: list[str]) -> tuple[Path | None, list[str]]:
    """The project's file that a dotted name starts with, if any, and the rest of the name."""
    for length in range(len(parts), -1, -1):
        stem = folder.joinpath(*parts[:length])
        for file in (stem / "__init__.py", Path(f"{stem}.py")):
            if stem != PACKAGE.parent and _exists(file):
                return file, parts[length:]
    return None, parts


def _exists(file: Path) -> bool:
    """In this letter case: `Counter` is a class, also where the disk takes it for counter.py."""
    return file.is_file() and file.name in (entry.name for entry in file.parent.iterdir())


def _dotted(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Attribute) and (parts := _dotted(node.value)):
        return [*parts, node.attr]
    return [node.id] if isinstance(node, ast.Name) else []


def _is_idle(node: Any) -> bool:
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(called)):
            return any(name in MESSAGES for name in _dotted(called)[:1])
        case ast.If(ast.Name("TYPE_CHECKING")):
            return True
    return False
