import json

import pytest

from excise.graph.model import Outcome
from excise.scan.code.declared import declared_packages
from support.scanning import links, scanned


@pytest.mark.parametrize(
    ("name", "source", "severity"),
    [
        ("a.ts", 'import { a, type B } from "./cart.js"', "CRITICAL"),
        ("a.ts", "// é\nimport './cart'", "CRITICAL"),
        ("a.ts", 'import type from "./cart"', "CRITICAL"),
        ("a.ts", 'export * as cart from "./cart"', "CRITICAL"),
        ("a.ts", 'import cart = require("./cart")', "CRITICAL"),
        ("a.ts", 'import type { A } from "./cart"', "DEVELOPMENTAL"),
        ("a.ts", 'import {\n  type A,\n  type B as C,\n} from "./cart"', "DEVELOPMENTAL"),
        ("a.ts", 'export type * from "./cart"', "DEVELOPMENTAL"),
        ("a.ts", 'let a: import("./cart").Cart', "DEVELOPMENTAL"),
        ("a.js", '/** @type {import("./cart").Cart} */\nlet a', "DEVELOPMENTAL"),
        ("a.test.js", 'jest.mock("./cart")', "DEVELOPMENTAL"),
        ("a.cjs", 'const a = 1\nfunction f() { return require("./cart") }\nconst b = 2', "CRITICAL"),
        ("a.jsx", "const A = lazy(() => import(/* chunk */ `./cart`)); <p>from './other'</p>", "CRITICAL"),
        ("a.js", 'try { require("./cart") } catch { fallback() }', "IMPORTANT"),
        ("a.js", 'try { require("./cart") } catch (e) { throw e }', "CRITICAL"),
        ("a.js", 'import("./cart").catch(ignore)', "IMPORTANT"),
        ("a.vue", "<template>it's</template>\n<script setup lang='ts'>\nimport c from './cart'\n</script>", "CRITICAL"),
        ("a.js", '/*\nimport "./cart"\nconst a = 1\n*/ // require("./cart")', None),
        ("a.js", 'export const t = `\nimport a from "./cart"\nexport default 1`', None),
        ("a.js", 'loader.require("./cart")', None),
    ],
)
def test_imports(tmp_path, name, source, severity):
    rows = scanned(tmp_path, {"cart.ts": "", name: source})
    found = [(r.target, r.severity) for r in rows.references if r.form == "import"]
    assert found == ([("app:cart.ts", severity)] if severity else [])


def test_resolving(tmp_path):
    expected = {
        "./ui": "web/src/ui/index.tsx",
        "./logo.svg?raw": "web/src/logo.svg",
        "@lib/money": "lib/money.ts",
        "#env": "web/src/env.js",
        "@acme/kit": "kit/src/index.ts",
        "@acme/kit/tools/saw": "kit/src/tools/saw.ts",
        "./gone": "BROKEN",
        "../dist/built.js": "INSTALL_TIME",
        "./data/made.json": "INSTALL_TIME",
        "react/jsx-runtime": "EXTERNAL",
    }
    exports = {".": {"import": "./dist/esm/index.js"}, "./tools/*": "./dist/tools/*.js"}
    files = {path: "" for path in expected.values() if "/" in path} | {
        "web/.gitignore": "/src/data/\n",
        "tsconfig.base.json": '{ // Shared.\n"compilerOptions": {"paths": {"@lib/*": ["./lib/*"],},}}',
        "web/tsconfig.json": '{"extends": "../tsconfig.base.json"}',
        "web/package.json": '{"imports": {"#env": "./src/env.js"}}',
        "kit/package.json": json.dumps({"name": "@acme/kit", "exports": exports}),
        "test/fixtures/react/package.json": '{"name": "react"}',
        "web/src/main.ts": "".join(f'import "{specifier}"\n' for specifier in (*expected, "node:fs")),
    }
    assert links(scanned(tmp_path, files), "import") == set(expected.items())


@pytest.mark.parametrize(
    "source",
    [
        "import(`./locales/${name}.js`)",
        "require('./locales/' + name)",
        "require(path.join(__dirname, 'locales', name))",
        "import.meta.glob('./locales/*.js')",
        "require.context('./locales', true)",
    ],
)
def test_a_computed_import_possibly_uses_each_candidate(tmp_path, source):
    rows = scanned(tmp_path, {"main.js": source, "locales/en.js": "", "locales/ms.js": "", "other.js": ""})
    assert {r.target for r in rows.references if r.is_doubt} == {"app:locales/en.js", "app:locales/ms.js"}
    assert rows.dependencies == []


def test_a_file_below_an_unknown_folder_is_likely_the_one_that_fits(tmp_path):
    rows = scanned(tmp_path, {"main.js": "require(path.join(root, 'lib', 'cart.js'))", "lib/cart.js": ""})
    assert [each[:2] for each in rows.dependencies] == [("app:main.js", "app:lib/cart.js")]


def test_a_package_needs_its_entries_and_its_declared_packages(tmp_path):
    manifest = {
        "name": "web",
        "bin": {"web": "cli.js"},
        "scripts": {"check": "tsc"},
        "dependencies": {"@acme/kit": "^1", "lost": "workspace:*", "@scope/used": "1", "unused": "1"},
        "devDependencies": {"typescript": "5", "@types/scope__used": "1"},
    }
    files = {"package.json": json.dumps(manifest, indent=2), "cli.js": "require('@scope/used/deep')"}
    rows = scanned(tmp_path, files, kit={"package.json": '{"name": "@acme/kit"}'})
    assert {each.target for each in rows.dependencies if each.source == "app:package.json"} == {
        "app:cli.js",
        "kit:package.json",
    }
    assert [r.token for r in rows.references if r.outcome is Outcome.BROKEN] == ["lost"]
    declared = declared_packages(r for r in rows.references if r.outcome is Outcome.EXTERNAL)
    assert [each.declaration.token for each in declared if not (each.importers or each.named_in_manifest)] == ["unused"]
