import time
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Annotated, Any

from typer import Option

from mt_labels.phrases import counted

from ..console import remark
from ..options import Ocr, Sources, reads_labels


@reads_labels
def review(
    sources: Sources,
    out: Annotated[
        Path, Option(help="Becomes the corrected set. Name it again to go on with a review.")
    ],
    findings: Annotated[
        list[Path] | None, Option(help="The --json of check, audit or eval; may be repeated.")
    ] = None,
    ocr: Ocr = None,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Only print the page's address.")
    ] = False,
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1; 0 is any free one.")] = 0,
    **reading: Any,
) -> None:
    """Look through a set on a local page, and correct it. The source is never changed."""
    import webbrowser

    from mt_labels.viz.review import open_review
    from mt_labels.viz.review.recogniser import pretrained

    options: dict[str, Any] = {"findings": findings or (), "recogniser": pretrained(ocr)}
    with open_review(sources, out, port=port, on_note=_note, **options, **reading) as running:
        for note in running.remarks:
            _note(note)
        left = f", {counted(running.findings_left, 'finding')} to judge" if findings else ""
        remark(f"{counted(running.photos, 'photo')}{left}. Edits are saved as you go; Ctrl-C ends.")
        with suppress(KeyboardInterrupt):
            print(running.address, flush=True)
            if not no_browser:
                Thread(target=webbrowser.open, args=[running.address], daemon=True).start()
            while True:
                time.sleep(3600)
    left = f", and {counted(running.findings_left, 'finding')} left" if findings else ""
    remark(f"\n{out} is the set with edits on {counted(running.photos_edited, 'photo')}{left}.")


def _note(text: str) -> None:
    remark(f"Note: {text}")
