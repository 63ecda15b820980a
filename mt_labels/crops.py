"""A straightened picture of each word with its text, for training a recogniser."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from mt_labels.arrays import Image
from mt_labels.convert import label_output
from mt_labels.crop_labels import LAYOUTS, Crop, label_files
from mt_labels.errors import InputError, LabelError, Problem
from mt_labels.geometry.ribbon import Ribbon
from mt_labels.geometry.straighten import MARGIN, check_strip, level_strip, ways_to_read
from mt_labels.inference.ocr import Ocr
from mt_labels.inference.ocr.spelled import spell_out
from mt_labels.io.files import StrPath
from mt_labels.io.images import encode_image
from mt_labels.io.output import Draft
from mt_labels.names import legal_name
from mt_labels.parts import are_parts
from mt_labels.results import Result
from mt_labels.runtime.pool import map_in_threads
from mt_labels.runtime.progress import Progress, tracked
from mt_labels.sample import Sample
from mt_labels.sample_files import photo_problem, read_labelled_photo
from mt_labels.sources import Reading, Source, read_dataset
from mt_labels.turned import way_of

_LEAST_SIDE = 2


@dataclass(frozen=True, eq=False, repr=False)
class Crops(Result):
    """What became of a set's instances. ``crops`` and ``skipped`` add up to ``instances``."""

    out: Path
    format: str
    instances: int
    crops: int
    splits: Mapping[str, int]
    skipped: Mapping[str, int]
    """By reason."""
    turned: Mapping[str, int]
    """Crops of text that runs ``down``, ``up`` or ``upside down`` in its photo."""
    bent: int
    model_labelled: int
    notes: Sequence[str]


def write_crops(
    source: Source,
    out: StrPath,
    to: str = "paddleocr",
    *,
    height: int = 48,
    margin: float = MARGIN,
    ocr: Ocr | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Crops:
    """Write a PNG of each transcribed instance, and a label file, with a folder for each split.

    Args:
        to: ``paddleocr``, ``doctr`` or ``imagefolder``.
        height, margin: As in `straighten`.
        ocr: With it, each crop is turned the way in which the recogniser reads its text. Without,
            an instance's ``top_left_vertex`` decides, or else its shape.
        reading: As in `read_dataset`.
    """
    if (to := to.strip().lower()) not in LAYOUTS:
        raise InputError(f"cannot write crops for {to!r}; choose from {', '.join(LAYOUTS)}")
    check_strip(height, margin)
    data = read_dataset(source, **reading)
    homes = [f"{legal_name(sample.split)}/" if sample.split else "" for sample in data]
    by_home: dict[str, list[Crop]] = defaultdict(list)
    counts, problems = Counter[tuple[str, str]](), list[Problem]()
    with label_output(data, out, "crops", overwrite=overwrite) as draft:
        work = partial(_crop_photo, draft, height, margin, ocr)
        results = map_in_threads(work, zip(data, homes, _stems(data), strict=True))
        for home, (crops, own, problem) in tracked(
            zip(homes, results, strict=True), len(data), progress
        ):
            by_home[home] += crops
            counts += own
            problems += filter(None, [problem])
        if problems and not reading.get("skip_bad"):
            raise LabelError(problems, "Fix these, or pass --skip-bad to go on without them.")
        tally = {
            kind: {k: n for (c, k), n in sorted(counts.items()) if c == kind}
            for kind in ("skipped", "turned")
        }
        if not (every := [crop for crops in by_home.values() for crop in crops]):
            reasons = ", ".join(f"{n:,} {why}" for why, n in tally["skipped"].items())
            raise InputError(
                f"no instance gives a crop ({reasons or 'there are none'}). "
                "To add outlines or texts, run: mt-labels label SOURCE --out DIR"
            )
        for name, text in label_files(by_home, to).items():
            draft.write(name, [text.encode(errors="backslashreplace")])
    notes = [f"{what}: {count:,}" for (kind, what), count in counts.items() if kind == "note"]
    return Crops(
        Path(out),
        to,
        instances=sum(len(sample.polygons) for sample in data),
        crops=len(every),
        splits={home.rstrip("/") or "none": len(crops) for home, crops in by_home.items()},
        **tally,
        bent=counts["bent", ""],
        model_labelled=sum(crop.model_labelled for crop in every),
        notes=[*notes, *data.remarks(), *(f"left out: {problem}" for problem in problems)],
    )


def _stems(samples: Sequence[Sample]) -> Iterator[str]:
    """A name for each photo that any label file can hold, and that no other in its split has."""
    taken = set()
    for sample in samples:
        plain = "".join(c if c.isalnum() or c in "-." else "_" for c in sample.name)[-60:]
        stem, number = (plain := plain.lstrip("._") or "photo"), 1
        while (sample.split, stem.casefold()) in taken:
            stem = f"{plain}-{(number := number + 1)}"
        taken.add((sample.split, stem.casefold()))
        yield stem


def _crop_photo(
    draft: Draft, height: int, margin: float, ocr: Ocr | None, job: tuple[Sample, str, str]
) -> tuple[list[Crop], Counter[tuple[str, str]], Problem | None]:
    sample, home, stem = job
    texts = [" ".join(text.split()) for text in sample.texts]
    reasons = np.select(
        [sample.ignore, np.array([not text for text in texts], bool), are_parts(sample)],
        ["ignored", "no text", "part of an instance"],
        "",
    ).tolist()
    counts = Counter(("skipped", reason) for reason in reasons if reason)
    if not (rows := [row for row, reason in enumerate(reasons) if not reason]):
        return [], counts, None
    try:
        image = read_labelled_photo(sample)
    except InputError as error:
        counts["skipped", "unusable photo"] += len(rows)
        return [], counts, photo_problem(sample, error)
    crops = []
    for row, way in zip(rows, _ways(sample, rows, image, ocr), strict=True):
        if way is None or (reason := _fault(way, image)):
            counts["skipped", reason if way else "unusable outline"] += 1
            continue
        crop = Crop(
            f"{stem}_{row}.png", texts[row], sample.name, row, bool(sample.model_labelled[row])
        )
        draft.write(
            f"{home}images/{crop.file}", [encode_image(level_strip(image, way, height, margin))]
        )
        crops.append(crop)
        if quarter := round(way.angle / 90) % 4:
            counts["turned", ("down", "upside down", "up")[quarter - 1]] += 1
        counts["bent", ""] += len(way.top) > 2 and len(way.outline()) > 4
        if crop.text != sample.texts[row]:
            counts["note", "texts whose tabs, line breaks or spare spaces became one space"] += 1
    return crops, counts, None


def _ways(
    sample: Sample, rows: list[int], image: Image, ocr: Ocr | None
) -> Iterator[Ribbon | None]:
    polygons, texts = [sample.polygons[row] for row in rows], [sample.texts[row] for row in rows]
    spelled = spell_out(ocr.recogniser, image, polygons, texts) if ocr else [None] * len(rows)
    for row, polygon, text, word in zip(rows, polygons, texts, spelled, strict=True):
        if word and word.is_sure:
            yield word.ribbon
        else:
            ways = ways_to_read(polygon, text)
            yield way_of(ways, polygon, sample.attributes[row]) if ways else None


def _fault(way: Ribbon, image: Image) -> str:
    """Why the crop would not show its text, if so."""
    if min(way.length, way.height) < _LEAST_SIDE or way.aspect > 500:
        return "too thin"
    points = way.at(np.linspace(0.05, 0.95, 10)[:, None], [0.25, 0.5, 0.75])
    inside = ((points >= 0) & (points <= image.shape[1::-1])).all(-1)
    return "" if inside.mean() > 0.5 else "outside the photo"
