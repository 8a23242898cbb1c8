import ast
import random

import pytest

from excise.graph.model import Outcome
from excise.scan.code.declared import declared_packages
from support.scanning import links, scanned

SHOP = {"shop/__init__.py": "", "shop/cart.py": "", "shop/pay/__init__.py": "FEE = 1", "shop/pay/card.py": ""}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import shop.cart as c, os", {("shop.cart", "shop/cart.py")}),
        ("from shop import cart", {("cart", "shop/cart.py")}),
        (
            "from shop.pay import (\n  FEE,\n  card as c,\n)",
            {("shop.pay", "shop/pay/__init__.py"), ("card", "shop/pay/card.py")},
        ),
        ("from . import cart", {("cart", "shop/cart.py")}),
        ("from .pay.card \\\n  import *", {(".pay.card", "shop/pay/card.py")}),
        ("é = 'é'; import shop.cart", {("shop.cart", "shop/cart.py")}),
        ("def a(): ...\nclass B: ...\ndef f[T]():\n\timport shop.cart\r\n", {("shop.cart", "shop/cart.py")}),
        ("print 'old'\nimport shop.cart\ndef broken(:", {("shop.cart", "shop/cart.py")}),
        ("importlib.import_module('.card', 'shop.pay')", {(".card", "shop/pay/card.py")}),
        ('"""\nimport shop.cart\n"""\n# import shop.cart', set()),
        ('T = """\ndef f():\n    import shop.cart\ndef g(): ...\n"""', set()),
        ("import shop.gone", {("shop.gone", "BROKEN")}),
        ("from . import gone", {(".", "shop/__init__.py"), ("gone", "BROKEN")}),
        ("from ._version import v", {("._version", "INSTALL_TIME")}),
        ("import requests.auth", {("requests.auth", "EXTERNAL")}),
    ],
)
def test_imports(tmp_path, source, expected):
    assert links(scanned(tmp_path, SHOP | {"shop/main.py": source}), "import") == expected


@pytest.mark.parametrize(
    ("source", "severity"),
    [
        ("if typing.TYPE_CHECKING:\n  import shop.cart", "DEVELOPMENTAL"),
        ("if TYPE_CHECKING:\n  pass\nelse:\n  import shop.cart", "CRITICAL"),
        ("try:\n  import shop.cart\nexcept (OSError, ImportError) as e:\n  cart = None", "IMPORTANT"),
        ("with suppress(ImportError):\n  import shop.cart", "IMPORTANT"),
        ("try:\n  import shop.cart\nexcept ImportError:\n  raise SystemExit", "CRITICAL"),
        ("try:\n  import shop.cart\nexcept KeyError:\n  pass", "CRITICAL"),
        ("try:\n  pass\nexcept ImportError:\n  import shop.cart", "CRITICAL"),
        ("try:\n  def f():\n    import shop.cart\nexcept ImportError:\n  pass", "CRITICAL"),
    ],
)
def test_how_much_an_import_matters(tmp_path, source, severity):
    assert [each.strength for each in scanned(tmp_path, SHOP | {"main.py": source}).dependencies] == [severity]


def test_parsing_only_parts_finds_what_the_standard_parser_does(tmp_path):
    pieces = [
        "import m{}\n",
        "def f():\n    import m{}\n",
        "class C:\n    def f(self):\n        from m{} import x\n",
        "@d\ndef g():\n    return {}\n",
        'S = """\ndef f():\n    import m{}\nclass D: ...\n"""\n',
        "T = '''\nclass E:\n    import m{}\n'''\n",
        "# import m{}\n",
        "try:\n    import m{}\nexcept ImportError:\n    pass\n",
    ]
    choose = random.Random(1)
    files = {f"f{n}.py": "".join(choose.choice(pieces).format(i) for i in range(8)) for n in range(150)}
    expected = {
        (path, node.module if isinstance(node, ast.ImportFrom) else node.names[0].name, node.lineno)
        for path, text in files.items()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    assert {(r.path, r.token, r.line) for r in scanned(tmp_path, files).references if r.form == "import"} == expected


def test_layouts(tmp_path):
    files = {
        "a/pyproject.toml": '[project]\nname = "acme-a"',
        "a/src/acme/one/core.py": "",
        "b/pyproject.toml": '[project]\nname = "acme-b"\n[tool.setuptools.package-dir]\n"acme.two" = "code"',
        "b/code/util.py": "",
        "tests/fixtures/x/pyproject.toml": '[project]\nname = "flask"',
        "tests/fixtures/x/flask/__init__.py": "",
        "bot/__init__.py": "",
        "bot/acme/brain.py": "",
        "bot/main.py": "import acme.brain",
        "tools/helper.py": "",
        "tools/go.py": "import helper, flask, acme.one.core\nfrom acme.two import util",
    }
    assert links(scanned(tmp_path, files), "import") == {
        ("helper", "tools/helper.py"),
        ("acme.brain", "bot/acme/brain.py"),
        ("flask", "EXTERNAL"),
        ("acme.one.core", "a/src/acme/one/core.py"),
        ("util", "b/code/util.py"),
    }


@pytest.mark.parametrize(
    ("path", "source", "confidence"),
    [
        ("main.py", "import_module(f'shop.pay.{kind}')", "POSSIBLE"),
        ("main.py", "name = 'shop.pay.' + kind\n__import__(name)", "POSSIBLE"),
        ("main.py", "import_module('%s.card' % app)", "POSSIBLE"),
        ("shop/pay/all.py", "import_module(f'.{kind}', __package__)", "POSSIBLE"),
        ("shop/pay/all.py", "pkgutil.iter_modules([dirname(__file__)])", "POSSIBLE"),
        ("settings.py", "BACKENDS = ['shop.pay.card.Backend']", "LIKELY"),
        ("Procfile", "web: gunicorn shop.pay.card:app", "LIKELY"),
        ("run.sh", "python3 -m shop.pay.card", "LIKELY"),
        ("pyproject.toml", '[project]\nname = "x"\nscripts.pay = "shop.pay.card:main"', "EXACT"),
        ("main.py", "logging.getLogger('shop.pay.card')", None),
    ],
)
def test_a_module_in_use_without_an_import(tmp_path, path, source, confidence):
    rows = scanned(tmp_path, SHOP | {path: source})
    assert {r.confidence for r in rows.references if r.target == "app:shop/pay/card.py"} == {confidence} - {None}


def test_an_init_file_with_code_is_possibly_needed_by_its_modules(tmp_path):
    doubts = [(r.source, r.target) for r in scanned(tmp_path, SHOP).references if r.is_doubt]
    assert doubts == [("app:shop/pay/card.py", "app:shop/pay/__init__.py")]


def test_packages_across_repositories(tmp_path):
    library = {"pyproject.toml": '[project]\nname = "Shop_Kit"', "src/kit/__init__.py": ""}
    needs = '["shop-kit>=1", "PyYAML", "left-over; os_name == \\"nt\\""]'
    files = {"pyproject.toml": f'[project]\nname = "web"\ndependencies = {needs}', "main.py": "import kit, yaml"}
    rows = scanned(tmp_path, files, library=library)
    assert {each[:2] for each in rows.dependencies} == {
        ("app:pyproject.toml", "library:pyproject.toml"),
        ("app:main.py", "library:src/kit/__init__.py"),
    }
    assert {n.id: n.parent for n in rows.nodes}["app:main.py"] == "app:pyproject.toml"
    declared = declared_packages(r for r in rows.references if r.outcome is Outcome.EXTERNAL)
    assert {each.declaration.token: len(each.importers) for each in declared} == {"PyYAML": 1, "left-over": 0}


def test_files_that_are_run_or_loaded_by_convention_are_entry_points(tmp_path):
    files = {"conftest.py": "", "a/migrations/0001.py": "", "go.py": "if __name__ == '__main__': ...", "lib.py": ""}
    assert {n.path for n in scanned(tmp_path, files).nodes if not n.entry_point} == {"lib.py"}


@pytest.mark.parametrize(
    ("path", "source", "target"),
    [
        ("tests/unit/test_a.py", "def test(db): ...", "tests/conftest.py"),
        ("shop/migrations/0002_b.py", "dependencies = [('shop', '0001_a')]", "shop/migrations/0001_a.py"),
        ("Dockerfile", 'CMD ["python", "-m", "worker"]', "worker.py"),
        ("a.ipynb", '{"cells": [{"source": ["from app import util"]}]}', "app/util.py"),
        ("package.json", '{"scripts": {"s": "node scripts/seed"}}', "scripts/seed.js"),
        ("site/a.mdx", "import { f } from './util'", "site/util.ts"),
    ],
)
def test_what_a_tool_loads_is_a_dependency(tmp_path, path, source, target):
    rows = scanned(tmp_path, {path: source, target: ""})
    assert [each[:2] for each in rows.dependencies] == [(f"app:{path}", f"app:{target}")]
