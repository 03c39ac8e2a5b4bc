"""Recognises private keys and well-known credential files, which a folder leaves out."""

import fnmatch
import re

CREDENTIALS_REASON = "a file of credentials; name it as a source to read it anyway"
PRIVATE_KEY_REASON = "holds a private key; name it as a source to read it anyway"

_SETTINGS = ("json", "yaml", "yml", "toml", "ini", "cfg", "conf", "xml", "properties")
_STAGES = ("local", "dev", "development", "test", "staging", "prod", "production")
_NAMES = (
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.keytab"),
    *("*.env", "*.tfstate", "*.tfstate.*", "*.tfvars", "*.tfvars.json"),
    *("credentials", "kubeconfig", "*.kubeconfig", "kubeconfig.y*ml", "*.kdbx", "*.htpasswd"),
    *("htpasswd", "shadow", "netrc", "_netrc", "pgpass.conf", "rclone.conf", "wp-config.php"),
    *("client_secret*.json", "token.json", "auth.json", "local.settings.json", "*accesskeys.csv"),
    *("service[-_]account*.json", "*[-_.]credentials.json", "*_credentials.csv"),
    *(f"{stem}.{suffix}" for stem in ("credentials", "secret", "secrets") for suffix in _SETTINGS),
    *(f"{stem}.*.{suffix}" for stem in ("credentials", "secrets") for suffix in _SETTINGS),
    *(f"{stem}.{stage}" for stem in ("env", "*.env") for stage in _STAGES),
    "credentials.csv",
)
_NAME = re.compile("|".join(map(fnmatch.translate, _NAMES)))
_COPY_MARKS = re.compile(r"(\.(bak|backup|old|orig|gz)|~)+$| ?\(\d+\)| (- )?copy( \d+)?")

_ARMOUR = rb"-{4,5} ?BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
# Code and markup put these between a key's lines: escapes, string prefixes, calls and punctuation.
_GLUE = rb"\\{1,2}[nr]|&#\w{1,4};|[bru][\"']|\w{1,30} ?(?:\(|\+=|\.(?=\w))|[\s\"'`,.;()+>#*/\\]"
# Each pattern is filed under a part that is quick to find. A manual may show a key's first line, so
# that line counts only where it opens the file or a body follows it, perhaps quoted or escaped.
_KEYS = {
    b"PRIVATE KEY": re.compile(
        rb"\A\s*%s|%s(?:%s){0,80}+"
        rb"(?:Proc-Type:|Version:|Comment:|[A-Za-z0-9+/]{16})" % (_ARMOUR, _ARMOUR, _GLUE)
    ),
    b"PuTTY-User-Key-File-": re.compile(rb"Private-Lines: \d+\s+[A-Za-z0-9+/]{16}"),
    b"AGE-SECRET-KEY-1": re.compile(rb"AGE-SECRET-KEY-1[0-9A-Z]{58}"),
    # WireGuard writes its keys so.
    b"PrivateKey": re.compile(rb"PrivateKey ?= ?[A-Za-z0-9+/]{43}="),
    b'"kty"': re.compile(rb'"d"\s*:\s*"[\w-]{40}'),  # A JSON Web Key has "d" only if it is private.
    # A PEM key in Base64, as Kubernetes keeps one: plain, RSA, EC or OpenSSH.
    b"LS0tLS1CRUdJTiB": re.compile(
        rb"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NIIFBSSVZB)[\w+/]{40}"
    ),
}


def is_credential_file(name: str) -> bool:
    return bool(_NAME.match(_COPY_MARKS.sub("", name.lower())))


def holds_private_key(text: bytes) -> bool:
    """`text` is in UTF-8."""
    return any(marker in text and pattern.search(text) for marker, pattern in _KEYS.items())
