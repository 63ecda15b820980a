"""Mining one photo with the pretrained recogniser, which needs no training."""

import numpy as np

from mt_labels.arrays import Floats, Image
from mt_labels.inference.ocr import Ocr
from mt_labels.inference.ocr.alignment import classes_of, letters_of
from mt_labels.inference.ocr.spelled import spell_out
from mt_labels.sample import Characters, Sample

from .letter_boxes import letter_boxes
from .photo import Mined, merge_characters, searchable
from .rule import Verdict


def recognise_sample(sample: Sample, image: Image, ocr: Ocr, alphabet: str | None = None) -> Mined:
    """A box for each letter of each transcribed word, or none where the recogniser is unsure.

    ``image`` is the sample's photo in the frame of its polygons. Each letter of a transcription is
    one candidate. Those are mined that the recogniser knows, or with ``alphabet`` only those.
    """
    words, _, searched = searchable(sample)
    rows = np.flatnonzero(searched).tolist()
    texts = [sample.texts[row] for row in rows]
    spelled = spell_out(ocr.recogniser, image, [words[row] for row in rows], texts)
    polygons: list[Floats] = []
    letters, owners, scores, verdicts = [], [], [], []
    expected, outside = np.zeros((2, len(words)), np.int64)
    for row, text, word in zip(rows, texts, spelled, strict=True):
        own = letters_of(text)
        known = np.array([bool(classes_of(c, ocr.recogniser.classes)) for c in own], bool)
        wanted = known & np.array([alphabet is None or c in alphabet for c in own], bool)
        expected[row], outside[row] = wanted.sum(), (~wanted).sum()
        sure = word is not None and known.mean() >= 0.5 and word.is_sure
        verdict = Verdict.KEPT if sure else Verdict.IN_UNSURE_WORD
        verdicts += np.where(wanted, verdict, Verdict.OUTSIDE_ALPHABET).tolist()
        if word and sure:
            boxes, kept = letter_boxes(image, word), np.flatnonzero(wanted).tolist()
            polygons += [boxes[i].clip(0, image.shape[1::-1]).round(2) for i in kept]
            letters += [own[i] for i in kept]
            owners += [row] * len(kept)
            scores += word.alignment.scores[kept].round(5).tolist()
    mined = np.ones(len(letters), bool)
    new = Characters(polygons, letters, np.array(owners, np.int64), ~mined, np.array(scores), mined)
    return Mined(
        characters=merge_characters(sample.characters, new, searched),
        verdicts=np.array(verdicts, np.int64),
        corrected=0,
        searched=searched,
        found=np.bincount(new.words, minlength=len(words)),
        expected=expected,
        outside_alphabet=outside,
    )
