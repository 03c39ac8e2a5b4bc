"""Recognises private keys and well-known credential files, which a folder leaves out."""

import fnmatch
import re

CREDENTIALS_REASON = "a file of credentials; name it as a source to read it anyway"
PRIVATE_KEY_REASON = "holds a private key; name it as a source to read it anyway"

_SETTINGS = ("json", "yaml", "yml", "toml", "ini", "cfg", "conf", "xml", "properties")
_NAMES = (
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.keytab"),
    *("*.env", "*.env.local", "*.tfstate", "*.tfstate.*", "*.tfvars", "*.tfvars.json"),
    *("credentials", "kubeconfig", "*.kubeconfig", "kubeconfig.y*ml", "*.kdbx", "*.htpasswd"),
    *("htpasswd", "shadow", "netrc", "_netrc", "pgpass.conf", "rclone.conf", "wp-config.php"),
    *("client_secret*.json", "token.json", "auth.json", "local.settings.json", "*accesskeys.csv"),
    *("service[-_]account*.json", "*[-_.]credentials.json", "*_credentials.csv"),
    *(f"{stem}.{suffix}" for stem in ("credentials", "secret", "secrets") for suffix in _SETTINGS),
    "credentials.csv",
)
_NAME = re.compile("|".join(map(fnmatch.translate, _NAMES)))
_BACKUP = re.compile(r"(\.(bak|backup|old|orig|gz)|~)+$")

_ARMOUR = rb"-{4,5} ?BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
# Each pattern, by a part of it that is quick to look for. A manual may show a key's first line, so
# that line counts only where it opens the file or a body follows it, perhaps quoted or escaped.
_KEYS = {
    b"PRIVATE KEY": re.compile(
        rb"\A\s*%s|%s(?:\\{1,2}[nr]|[\s\"'`,+>#*/\\]){0,80}+"
        rb"(?:Proc-Type:|Version:|Comment:|[A-Za-z0-9+/]{16})" % (_ARMOUR, _ARMOUR)
    ),
    b"PuTTY-User-Key-File-": re.compile(rb"Private-Lines: \d+\s+[A-Za-z0-9+/]{16}"),
    b"AGE-SECRET-KEY-1": re.compile(rb"AGE-SECRET-KEY-1[0-9A-Z]{58}"),
    b"PrivateKey": re.compile(rb"PrivateKey ?= ?[A-Za-z0-9+/]{43}="),  # WireGuard's
    # A PEM key in Base64, as Kubernetes keeps one: plain, RSA, EC or OpenSSH.
    b"LS0tLS1CRUdJTiB": re.compile(
        rb"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NIIFBSSVZB)[\w+/]{40}"
    ),
}


def is_credential_file(name: str) -> bool:
    return bool(_NAME.match(_BACKUP.sub("", name.lower())))


def holds_private_key(text: bytes) -> bool:
    """`text` is in UTF-8."""
    return any(marker in text and pattern.search(text) for marker, pattern in _KEYS.items())
