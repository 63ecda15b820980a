"""The papers' benchmarks: where to look for them, and how they are laid out."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from mt_labels.errors import InputError


@dataclass(frozen=True)
class Benchmark:
    layout: str
    page: str
    folders: str
    """A pattern for the folder and zip names that give it away."""
    short_side: int = 640


BENCHMARKS = {
    "ctw1500": Benchmark(
        "train_images/, ctw1500_train_labels/, test_images/ and gt_ctw1500/, or "
        "train/ and test/, each with text_image/ and text_label_curve/",
        "Yuliang Liu's page, https://github.com/Yuliang-Liu/Curve-Text-Detector",
        r"ctw[-_ ]?1500",
    ),
    "total-text": Benchmark(
        "Images/Train/ and Images/Test/, with txt_format/ or Groundtruth/Polygon/ split likewise",
        "Chee Seng Chan's page, https://github.com/cs-chan/Total-Text-Dataset",
        r"total[-_ ]?text",
    ),
    "icdar2015": Benchmark(
        "ch4_training_images/, ch4_training_localization_transcription_gt/, ch4_test_images/ and "
        "Challenge4_Test_Task1_GT/",
        "the Robust Reading Competition, https://rrc.cvc.uab.es/?ch=4",
        r"icdar[-_ ]?(?:20)?15|ch4_|challenge4",
        736,
    ),
    "icdar2013": Benchmark(
        "Challenge2_Training_Task12_Images/, Challenge2_Training_Task1_GT/, the same for Test, "
        "and Challenge2_Training_Task2_GT/ for characters",
        "the Robust Reading Competition, https://rrc.cvc.uab.es/?ch=2",
        r"icdar[-_ ]?(?:20)?13|challenge2",
        736,
    ),
    "msra-td500": Benchmark(
        "train/ and test/, each with IMG_*.JPG and IMG_*.gt",
        "IAPR TC11, http://www.iapr-tc11.org/mediawiki/index.php/"
        "MSRA_Text_Detection_500_Database_(MSRA-TD500)",
        r"(?:msra[-_ ]?)?td500",
        736,
    ),
    "synthtext": Benchmark(
        "gt.mat beside the folders 1/ to 200/",
        "Oxford's Visual Geometry Group, https://www.robots.ox.ac.uk/~vgg/data/scenetext/",
        r"synthtext",
    ),
}


def locate(
    source: str | os.PathLike[str], root: str | os.PathLike[str] | None
) -> tuple[Path, str | None]:
    """The path to read, and the benchmark if ``source`` names one."""
    name = os.fspath(source).lower()
    if name not in BENCHMARKS:
        path = Path(root or "", source)
        if not os.fspath(source) or not path.exists():
            raise InputError(
                f"{path}: no such file or folder, and not one of the benchmarks "
                f"({', '.join(BENCHMARKS)})"
            )
        return path, None
    homes = [Path(), Path("data"), *map(Path, filter(None, [os.environ.get("MT_LABELS_DATA")]))]
    places = [Path(root)] if root else [_spelled(home, name) for home in homes]
    for place in places:
        if place.exists():
            # A root that is the folder of all benchmarks is an easy slip.
            inner = _spelled(place, name) if root else place
            return inner if inner.is_dir() else place, name
    unset = "" if root or len(homes) > 2 else " ($MT_LABELS_DATA is not set)"
    raise not_found(name, f"{', '.join(str(place.absolute()) for place in places)}{unset}")


def not_found(name: str, where: str) -> InputError:
    benchmark = BENCHMARKS[name]
    return InputError(
        f"{name} was not found in {where}.\nExpected a folder with {benchmark.layout}.\n"
        f"Get it from {benchmark.page}, and name its folder with --root."
    )


def benchmark_in(path: str) -> str | None:
    """The benchmark that the innermost of a label file's last folders is named after."""
    for part in path.split("/")[:-4:-1]:
        for name, benchmark in BENCHMARKS.items():
            if re.match(benchmark.folders, part, re.I):
                return name
    return None


def settings_of(benchmark: str | None) -> dict[str, int]:
    """The MT paper's size for the benchmark, as `Dataset.settings`."""
    return {"short_side": BENCHMARKS[benchmark].short_side} if benchmark else {}


def _spelled(home: Path, name: str) -> Path:
    """``home/name``, in the letter case that it has there: downloads unpack to MSRA-TD500."""
    if home.is_dir() and not (home / name).exists():
        for path in home.iterdir():
            if path.name.lower().replace("-", "") == name.replace("-", ""):
                return path
    return home / name
