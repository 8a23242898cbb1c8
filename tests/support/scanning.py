"""Scans miniature repositories that a test writes."""

from excise.scan.snapshot import scan_roots


def written(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())
    return root


def scanned(folder, files, **other_repositories):
    """The rows of a workspace in which `files` are the repository `app`."""
    repositories = {"app": files, **other_repositories}
    return scan_roots({name: written(folder / name, each) for name, each in repositories.items()}).rows


def links(rows, form):
    """Each reference of this form, as its token and its target's path, or else its outcome."""
    return {(r.token, r.target.partition(":")[2] if r.target else r.outcome) for r in rows.references if r.form == form}
