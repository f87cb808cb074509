"""Writing a file or a folder atomically, and choosing a safe name for it."""

import secrets
import shutil
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from rlcore.storage.archive import PARTIAL, replacing

_LONGEST_NAME = 50  # letters, each of up to four bytes


def safe_name(text: str) -> str:
    """Its words, joined by hyphens: part of a file's name on any system. Letters keep their combining marks."""
    kept = ""
    for character in unicodedata.normalize("NFC", text.lower()):
        is_mark = unicodedata.category(character).startswith("M") and kept[-1:].strip()
        kept += character if character.isalnum() or character == "_" or is_mark else " "
    return "-".join(kept.split())[:_LONGEST_NAME].strip("-") or "run"


def write_file(path: Path, data: bytes) -> None:
    with replacing(path.expanduser()) as file:
        file.write(data)


def write_folder(path: Path, files: Mapping[str, bytes]) -> None:
    """It never replaces a folder that holds anything."""
    path = path.expanduser().resolve()
    draft = path.parent / f".{secrets.token_hex(8)}{PARTIAL}"
    try:
        draft.mkdir()
        for name, data in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            write_file(draft / name, data)
        draft.replace(path)
    except OSError as error:
        raise ValueError(f"{path} cannot be written: {error.strerror}. Name a new folder in one that exists.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
