"""Keeps credentials out of the lines that Excise stores and shows."""

import re
from functools import lru_cache

MASK = "****"

_SECRET_FILE = re.compile(
    r"(?:^|/)(?:\.env(?:[.-][^/]*)?|[^/]*\.env|\.envrc|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|credentials|(?:credentials|secrets?)(?:\.\w+)?\.(?:json|ya?ml|toml|ini)"
    r"|[^/]*\.(?:pem|key|p12|pfx|tfvars|tfstate))$",
    re.IGNORECASE,
)
_WORDS = r"secret|token|pass(?:wd|word|phrase|(?![a-z]))|pwd|(?:api|access|private)[_-]?key|credential|auth(?!or)"
# Searched in lower case, to spare most lines the patterns below.
_HINT = re.compile(
    r"secret|token|pass|pwd|key|credential|auth|sig=|bearer|basic|://|hooks|gh[pousr]_|github_pat|glpat|xox|sk-|k_live"
    r"|k_test|npm_|hf_|aiza|akia|asia|eyj"
)
_VALUE = r"""(?:"[^"]*"?|'[^']*'?|[^\s,;&"']+)"""
# Each pattern's group 1 is kept, and the rest of its match is masked.
_SECRETS = [
    re.compile(r"(\b(?:Bearer|Basic)\s+)[\w.~+/=-]{8,}"),
    re.compile(rf"""((?:(?:{_WORDS})[\w-]{{0,30}}|[_-]key|[?&](?:key|sig))["']?\s*(?:=>|:=|[:=])\s*){_VALUE}""", re.I),
    re.compile(rf"""(--[\w-]{{0,30}}(?:{_WORDS})(?:\s+|["'],\s*)){_VALUE}""", re.IGNORECASE),
    re.compile(r"(://[^/\s:@]{0,200}:)[^/\s]{1,200}(?=@)"),
    re.compile(r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]+"),
    re.compile(
        r"()\b(?:(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_(?:live|test)_|npm_|hf_|AIza)[\w-]{16,}"
        r"|(?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
    ),
]


@lru_cache(maxsize=64)
def is_secret_file(path: str) -> bool:
    return _SECRET_FILE.search(path) is not None


def mask_secrets(path: str, line: str) -> str:
    """`line` without what looks like a credential. A line of a file such as .env is masked whole."""
    if is_secret_file(path):
        return MASK
    if _HINT.search(line.lower()):
        for pattern in _SECRETS:
            line = pattern.sub(rf"\g<1>{MASK}", line)
    return line
