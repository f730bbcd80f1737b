"""Fetch a named dataset, so that it appears whole or not at all."""

import os
from pathlib import Path

from pyagc.io.datasets.catalog import Entry
from pyagc.io.datasets.layouts import Layout, find_layout
from pyagc.io.datasets.verification import reading
from pyagc.utils.errors import InputError
from pyagc.utils.transfer import fetch, install, staging_folder, unzip


def download(entry: Entry, root: Path, target: Path) -> None:
    """Put the files of `entry` into `target`, a folder under `root`.

    An archive that lies in either folder is used. Otherwise, where ``PYAGC_MIRROR`` is set, the
    files come from ``MIRROR/NAME/FILE``.
    """
    urls = entry.urls
    if mirror := os.environ.get("PYAGC_MIRROR", "").rstrip("/"):
        urls = {file: f"{mirror}/{entry.name}/{file}" for file in urls}
    places = [target / entry.archive, root / entry.archive] if entry.archive else []
    by_hand = next(filter(Path.is_file, places), None)
    try:
        with staging_folder(root.absolute()) as staging:
            draft = staging / "files"
            draft.mkdir()
            if entry.archive:
                archive = by_hand or fetch(urls[entry.archive], staging / entry.archive)
                with reading(archive):
                    draft = unzip(archive, draft)
            else:
                for file, url in urls.items():
                    fetch(url, draft / file)
            draft, layout = _dataset_in(draft)
            if not entry.archive:  # An archive has checksums. Loose files show damage when read.
                layout.read()
            install(draft, target)
    except (OSError, ValueError) as error:
        kind = error.kind if isinstance(error, InputError) else "not_found"
        cause = "the data is damaged" if kind == "damaged" else str(error)
        failure = f"unpacked from {by_hand}" if by_hand else "downloaded"
        raise InputError(
            f"{entry.name} is not in {root} and could not be {failure} ({cause}). "
            f"Fetch {_sources(urls)} and put {'it' if len(urls) == 1 else 'them'} in {target}.",
            kind=kind,
        ) from error


def _dataset_in(draft: Path) -> tuple[Path, Layout]:
    for folder in draft, *sorted(draft.glob("*/")):
        if layout := find_layout(folder):
            return folder, layout
    raise InputError("it is not the dataset")


def _sources(urls: dict[str, str]) -> str:
    bases = {url.removesuffix(file) for file, url in urls.items()}
    if len(bases) == 1 and len(urls) > 1:
        return f"{', '.join(urls)} from {bases.pop()}"
    return ", ".join(f"{file} from {url}" for file, url in urls.items())
