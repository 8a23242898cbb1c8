"""Edited code is run by real Python, Node and Bash."""

import shutil
import subprocess
import sys

import pytest
from edits.marked import COMMENT_OUT, REDIRECT, REMOVE, STUB, check, edit, node

from excise.removal.edits.review import undefined_names

TAX, DUTY = node("pay/tax.py"), node("pay/law/duty.py")
TAX_JS = node("src/tax.js")
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


def stubbed(path, text, target, action=STUB):
    result = edit(path, text, action, "import", target)
    assert {cleanup.action for cleanup in result.cleanups} == {STUB}, result.cleanups[0].reason
    assert undefined_names(path, text.replace("«", "").replace("»", "").encode(), result.data) == []
    return result.data.decode()


@pytest.mark.parametrize("action", [STUB, COMMENT_OUT, REMOVE])
@pytest.mark.parametrize(
    "text",
    [
        "from «pay.tax» import rate\nimport os\ndef use():\n\treturn rate(1)\n",
        "from «pay.tax» import (\n    RATE as R,\n    unused,\n)\ndef use():\n    return 2 * R\n",
        "from «pay.tax» import ON\ndef use():\n    return 1 if ON else 2\n",
        "from «pay.tax» import KIND\ndef use():\n    return 'a' == KIND\n",
        "from «pay.tax» import KIND\nALL = {'a': KIND}\ndef use():\n    return f'{ALL[chr(97)]}'\n",
        "import os, «pay.tax»\ndef use():\n    return pay.tax.rate(os.sep)\n",
        "import «pay.tax» as t\ndef use():\n    return t.rate\nif __name__ == '__main__':\n    t.go()\n",
        "from os import «tax», sep\ndef use():\n    return tax.rate(sep)\n",
        "from «pay.tax» import Base\nclass Mine(Base):\n    x = 1\ndef use():\n    return Mine()\n",
        "import typing\nfrom «pay.tax» import B\ndef use(a: B | None = None, b: typing.Optional[B] = 1): B.x\n",
        "def use():\n    from «pay.tax» import rate\n    return rate()\n",
        "from «pay.tax» import a\nfrom «pay.tax» import b\ndef use():\n    return a.x + b.x\n",
    ],
)
def test_stubbed_python_loads_and_fails_only_where_it_is_used(text, action):
    module = {"__name__": "module"}
    exec(stubbed("pay/run.py", text, TAX, action), module)
    with pytest.raises(RuntimeError, match="is unavailable: tax was removed"):
        module["use"]()


def test_a_stubbed_package_still_offers_its_other_names(tmp_path):
    (tmp_path / "pay").mkdir()
    (tmp_path / "pay/wage.py").write_text("from . import rate\nBASE = 3\n")
    (tmp_path / "pay/__init__.py").write_text(
        stubbed("pay/__init__.py", "from «.tax» import rate\nfrom .wage import BASE\n", TAX)
    )
    command = [sys.executable, "-c", "from pay import *; print(BASE); rate()"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == "3\n" and "rate is unavailable: tax was removed" in run.stderr


def test_a_guarded_import_takes_its_fallback():
    module = {}
    exec(stubbed("a.py", "try:\n    import «tax»\nexcept ImportError:\n    tax = None\n", TAX), module)
    assert module["tax"] is None


def test_a_guarded_import_leaves_its_name_defined_and_an_earlier_value_alone():
    text = "b = 1\ntry:\n    from «tax» import a, b\nexcept ImportError:\n    pass\nc = a, b\n"
    module = {}
    exec(stubbed("a.py", text, TAX), module)
    assert module["c"] == (None, 1)


def test_a_name_that_another_module_may_import_is_stubbed():
    module = {}
    exec(stubbed("a.py", "from «tax» import rate\n", TAX), module)
    assert "rate" in module


def test_a_stubbed_exception_catches_nothing_else():
    module = {}
    exec(
        stubbed("a.py", "from «tax» import E\ndef use():\n    try:\n        1 / 0\n    except E:\n        pass\n", TAX),
        module,
    )
    with pytest.raises(ZeroDivisionError):
        module["use"]()


@pytest.mark.parametrize(
    ("action", "text", "expected"),
    [
        (REMOVE, "import os\nimport «pay.tax»\nos.sep\n", "import os\nos.sep\n"),
        (COMMENT_OUT, "import «tax»\n", "# WARNING: tax was removed, so this is disabled.\n# import tax\n"),
        (REMOVE, "if x:\n    import «tax»\n", "if x:\n    pass  # tax was removed.\n"),
        (REMOVE, "from pay import a, «tax», b\n", "from pay import a, b\n"),
        (STUB, "from «pay.tax» import *\n", None),
        (STUB, "from «pay.tax» import rate\nX = rate()\n", None),
        (STUB, "from «pay.tax» import rate\ndef f():\n    return rate()\nX = f()\n", None),
        (STUB, "from «pay.tax» import wrap\n@wrap\ndef f(): ...\n", None),
        (STUB, "import «pay.tax»\ndef f():\n    return pay.tax.a + pay.wage.b\n", None),
        (STUB, "importlib.import_module('«pay.tax»')\n", None),
        (REDIRECT, "from «pay.tax» import rate\n", "from pay.law.duty import rate\n"),
        (REDIRECT, "from «.tax» import rate\n", "from .law.duty import rate\n"),
        (REDIRECT, "from . import «tax», wage\n", "from . import wage\nfrom .law import duty as tax\n"),
        (REDIRECT, "import «pay.tax» as t\n", "import pay.law.duty as t\n"),
        (REDIRECT, "import «pay.tax»\npay.tax.rate()\n", "import pay.law.duty\npay.law.duty.rate()\n"),
        (REDIRECT, "import_module('«pay.tax»')\n", "import_module('pay.law.duty')\n"),
        (STUB, "from «pay.tax» import K\nALL = {K: 1}\n", None),
        (REDIRECT, "import «tax»\n", "import law.duty as tax\n"),
    ],
)
def test_python(action, text, expected):
    check("pay/run.py", text, action, expected, "import", TAX, DUTY)


SCRIPTS = {
    "a.mjs": "import { rate as r, unused } from '«./tax.js»';\nexport const use = () => r(1);\n",
    "b.mjs": "import * as tax from '«./tax.js»'\nexport function use() { return tax.rate }\n",
    "c.mjs": "import Base from '«./tax.js»';\nclass A extends Base {}\nexport const use = () => new A();\n",
    "d.mjs": "export { rate as use, default } from '«./tax.js»';\n",
    "e.mjs": "export const use = async () => (await import('«./tax.js»')).rate;\n",
    "f.mjs": "import { RATE } from '«./tax.js»';\nexport const use = () => `${RATE}`;\n",
    "g.cjs": "const { rate, a: [b] } = require('«./tax»');\nexports.use = () => rate(b);\n",
    "h.cjs": "const tax = require('«./tax»');\nexports.tax = tax;\nexports.use = () => ({ ...tax });\n",
    "i.cjs": "exports.use = function () {\n  let a = 1\n  require('«./tax»').rate(a)\n}\n",
}


@needs_node
@pytest.mark.parametrize("action", [STUB, COMMENT_OUT])
def test_stubbed_javascript_loads_and_fails_only_where_it_is_used(tmp_path, action):
    for name, text in SCRIPTS.items():
        (tmp_path / name).write_text(stubbed(name, text, TAX_JS, action))
    program = f"""for (const name of {list(SCRIPTS)}) {{
        const module = await import('./' + name);
        try {{ await module.use(); console.log('no error') }} catch (error) {{ console.log(error.message) }}
    }}"""
    run = subprocess.run(["node", "--input-type=module", "-e", program], cwd=tmp_path, capture_output=True, text=True)
    messages = [line.partition(" ")[2] for line in run.stdout.splitlines()]
    assert messages == ["is unavailable: tax was removed"] * len(SCRIPTS), run.stderr


@pytest.mark.parametrize(
    ("action", "text", "expected"),
    [
        (REMOVE, "import a from '«./tax»';\nx.a();\n", "x.a();\n"),
        (STUB, "import '«./tax»';\n", "// WARNING: tax was removed, so this is disabled.\n// import './tax';\n"),
        (
            STUB,
            "import type { A } from '«./tax»';\nlet a: A<1>;\n",
            "type A<_T0 = any> = any; /* tax was removed. */\nlet a: A<1>;\n",
        ),
        (STUB, "import { a } from '«./tax»';\nexport const b = a();\n", None),
        (STUB, "import { ON } from '«./tax»';\nconst f = () => { if (ON) go(); };\n", None),
        (
            STUB,
            "import * as T from '«./tax»';\nlet a: T.A;\n",
            "// tax was removed.\ndeclare namespace T {\n  type A = any;\n}\nlet a: T.A;\n",
        ),
        (STUB, "jest.mock('«./tax»');\n", None),
        (REDIRECT, "import a from '«./tax»';\n", "import a from './law';\n"),
        (REDIRECT, "import a from '«./tax.js»';\n", "import a from './law/index.js';\n"),
        (REDIRECT, "import a from '«@/tax»';\n", "import a from '@/law';\n"),
    ],
)
def test_typescript(action, text, expected):
    check("src/run.ts", text, action, expected, "import", node("src/tax.ts"), node("src/law/index.ts"))


@pytest.mark.parametrize(
    ("action", "text", "output", "status"),
    [
        (STUB, "echo a\nsh «bin/pilot.sh» -v > /dev/null\necho b\n", "a\n", 1),
        (STUB, "if «bin/pilot.sh»; then echo a; else echo b; fi\n", "b\n", 0),
        (STUB, '"$ROOT"/«bin/pilot.sh» || echo b\n', "b\n", 0),
        (COMMENT_OUT, "echo a\n«bin/pilot.sh» \\\n  -v\necho b\n", "a\nb\n", 0),
        (COMMENT_OUT, "if true; then\n  «bin/pilot.sh»\n  «bin/pilot.sh»\nfi\necho b\n", "b\n", 0),
        (REMOVE, "for a in x «pilot» y; do echo $a; done\n", "x\ny\n", 0),
    ],
)
def test_shell(action, text, output, status):
    script = edit("go.sh", text, action, "shell").data
    run = subprocess.run(["bash"], input=script.decode(), capture_output=True, text=True)
    assert (run.stdout, run.returncode) == (output, status)
    assert ("pilot is unavailable" in run.stderr) >= (action is STUB) and "No such file" not in run.stderr


@pytest.mark.parametrize(
    "text", ["source «bin/pilot.sh»\n", "cp a «bin/pilot.sh» b\n", "A=«bin/pilot.sh»\n", "D=$(«bin/pilot.sh»)\n"]
)
def test_shell_that_needs_a_person(text):
    check("go.sh", text, STUB, None, "shell")


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        (
            "CREATE TABLE trip (id numeric(4, 2),\n pilot_id int REFERENCES «pilot»(id));",
            "trip DROP CONSTRAINT trip_pilot_id_fkey;",
        ),
        ("ALTER TABLE a.trip ADD CONSTRAINT fk FOREIGN KEY (p, q) REFERENCES «pilot»;", "a.trip DROP CONSTRAINT fk;"),
    ],
)
def test_a_foreign_key_is_offered_as_sql(text, statement):
    assert f"ALTER TABLE {statement}" in check("a.sql", text, STUB, None, "foreign-key").cleanups[0].reason
