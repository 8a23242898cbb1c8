"""Compares the file-to-file imports that a scan finds with those of grimp or dependency-cruiser.

    python benchmarks/imports_agreement.py python FOLDER PACKAGE [--python PYTHON_WITH_GRIMP]
    python benchmarks/imports_agreement.py javascript PROJECT SUBFOLDER [--depcruise PROGRAM] [--ts-config FILE]

FOLDER holds the package. It lists every difference, and fails if either direction agrees less than 99.5%.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from excise.graph.model import Confidence, Outcome
from excise.scan.forms import Form
from excise.scan.snapshot import scan_roots

REQUIRED = 0.995
GRIMP = """
import grimp, json, sys
graph = grimp.build_graph(sys.argv[1], cache_dir=None)
print(json.dumps({module: sorted(graph.find_modules_directly_imported_by(module)) for module in graph.modules}))
"""


def output_of(command, folder):
    return json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)


def grimp_imports(options):
    def path_of(module):
        stem = module.replace(".", "/")
        return f"{stem}/__init__.py" if (options.root / stem).is_dir() else f"{stem}.py"

    modules = output_of([options.python, "-B", "-c", GRIMP, options.part], options.root)
    return {path_of(module): set(map(path_of, imported)) for module, imported in modules.items()}


def cruiser_imports(options):
    command = [options.depcruise, options.part, "--no-config", "--ts-pre-compilation-deps", "--output-type", "json"]
    command += ["--do-not-follow", "node_modules", *(["--ts-config", options.ts_config] if options.ts_config else [])]
    return {
        module["source"]: {
            each["resolved"] for each in module["dependencies"] if (options.root / each["resolved"]).is_file()
        }
        for module in output_of(command, options.root)["modules"]
        if module["source"].startswith(f"{options.part}/")
    }


def scanned_imports(root):
    """By pair of files, the line that makes it."""
    return {
        (reference.path, reference.target.partition(":")[2]): reference.text.strip()
        for reference in scan_roots({"scanned": root}).rows.references
        if reference.form == Form.IMPORT
        and reference.outcome is Outcome.RESOLVED
        and reference.confidence is not Confidence.POSSIBLE
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("language", choices=("python", "javascript"))
    parser.add_argument("root", type=Path)
    parser.add_argument("part")
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--depcruise", default="depcruise")
    parser.add_argument("--ts-config")
    options = parser.parse_args()

    peer = grimp_imports(options) if options.language == "python" else cruiser_imports(options)
    # Importing itself is no dependency. Files that the peer skips, as grimp does namespaces, cannot be compared.
    theirs = {(source, target) for source, targets in peer.items() for target in targets if source != target}
    scanned = scanned_imports(options.root)
    ours = {pair for pair in scanned if pair[0] in peer and pair[0] != pair[1]}
    for source, target in sorted(theirs - ours):
        print(f"only the peer: {source} -> {target}")
    for pair in sorted(ours - theirs):
        print(f"only Excise:   {pair[0]} -> {pair[1]}   {scanned[pair]}")
    found, confirmed = (len(ours & theirs) / max(len(side), 1) for side in (theirs, ours))
    print(f"Excise finds {found:.2%} of the peer's {len(theirs):,} imports.")
    print(f"The peer finds {confirmed:.2%} of Excise's {len(ours):,}.")
    return 0 if min(found, confirmed) >= REQUIRED else 1


if __name__ == "__main__":
    sys.exit(main())
