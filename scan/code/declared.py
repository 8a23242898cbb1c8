"""Third-party packages. They are no nodes: their declarations and imports are stored as EXTERNAL references."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ...graph.model import Outcome, Reference
from ..facts import Link
from ..forms import Form
from .folders import parent

# Distributions whose import name cannot be told from their own.
_IMPORT_NAMES = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "djangorestframework": "rest_framework",
    "grpcio": "grpc",
    "mysqlclient": "mysqldb",
    "opencv_python": "cv2",
    "opencv_python_headless": "cv2",
    "pillow": "pil",
    "protobuf": "google",
    "pycryptodome": "crypto",
    "pymupdf": "fitz",
    "scikit_image": "skimage",
    "scikit_learn": "sklearn",
    "setuptools": "pkg_resources",
}


class DeclaredPackage(NamedTuple):
    declaration: Reference  # Its token is the package's name.
    section: str  # "dependencies", "devDependencies", "optional-dependencies", ...
    importers: list[Reference]  # In the manifest's folder or below it.
    named_in_manifest: bool  # A script or a tool's settings name it, so it may be used without any import.


def declaration_link(section: str, named_in_manifest: bool) -> Link:
    return Link(None, f"{section}{', named in the manifest' if named_in_manifest else ''}", Outcome.EXTERNAL)


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def import_names(distribution: str) -> set[str]:
    """What a Python distribution may be imported as. Too many names only make a package look used."""
    name = canonical(distribution)
    bare = re.sub(r"^(?:python_|py_?|django_|flask_|types_)", "", name)
    parts = {part for part in name.split("_") if part not in ("python", "py", "django", "flask", "types")}
    return {
        name,
        bare,
        bare.replace("_", ""),
        re.sub(r"_?(?:python|py)$", "", name),
        _IMPORT_NAMES.get(name, name),
        *parts,
    }


def npm_package(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def declared_packages(external: Iterable[Reference]) -> list[DeclaredPackage]:
    """From the references whose outcome is EXTERNAL."""
    declarations = []
    imports: dict[tuple[str, str, str], list[Reference]] = defaultdict(list)
    for reference in external:
        if reference.form == Form.PACKAGE:
            declarations.append(reference)
        elif reference.rule == "python package":
            imports[reference.repository, reference.rule, reference.token.partition(".")[0].lower()].append(reference)
        elif reference.rule == "npm package":
            imports[reference.repository, reference.rule, npm_package(reference.token)].append(reference)
    found = []
    for declaration in declarations:
        name, folder = declaration.token, f"{parent(declaration.path)}/".lstrip("/")
        if declaration.path.endswith(".json"):
            typed = name.removeprefix("@types/")
            rule, names = "npm package", {name, f"@{typed.replace('__', '/')}" if "__" in typed else typed}
        else:
            rule, names = "python package", import_names(name)
        users = [user for each in sorted(names) for user in imports.get((declaration.repository, rule, each), ())]
        section, _, named = declaration.rule.partition(", ")
        found.append(
            DeclaredPackage(declaration, section, [u for u in users if u.path.startswith(folder)], bool(named))
        )
    return found
