from pathlib import Path

import pytest
from photos import labelled

import mt_labels as mt


@pytest.fixture
def source(tmp_path):
    labelled(tmp_path / "set/train", a=1, b=2, **{"my sign": 3})
    return labelled(tmp_path / "set/test", a=4).parent


@pytest.mark.parametrize(
    "content",
    [
        "train/a\nmy sign\n",
        '\ufeffPhotos to fix\r\n\r\n C:\\data\\train\\A.JPG \r\n"my sign.jpg"\r\n',
        "name;split;count\na;train;3\nmy sign;train;1\n;;\n",
        "train/a.jpg, my sign.jpg",
        '["train/a", "my sign"]',
        '{"findings": [{"photo": "a", "split": "val"}, {"photo": null}, {"photo": "my sign"}]}',
        '{"mistakes": [{"photo": "train/a"}, {"photo": "train/my sign"}]}',
    ],
)
def test_lists_as_people_and_commands_save_them(source, tmp_path, content):
    (tmp_path / "list").write_bytes(content.encode())
    kept = mt.read_dataset(source, only=tmp_path / "list")
    assert [s.full_name for s in kept] == ["train/a", "train/my sign"]


def test_a_result_flags_photos_and_unknown_names_are_said(source):
    result = mt.evaluate(source, mt.read_dataset(source, only=["a"]), split="train")
    assert [s.name for s in mt.read_dataset(source, only=result)] == ["b", "my sign"]
    assert "of no photo here: zebra" in mt.read_dataset(source, only=["b", "zebra"]).notes[-1]
    with pytest.raises(mt.InputError, match="names no photo"):
        mt.read_dataset(source, only=["zebra"])
    with pytest.raises(mt.InputError, match="flags no photo"):
        mt.read_dataset(source, only=mt.evaluate(source, source))


def test_only_the_problems_of_the_chosen_photos_count(source):
    Path(source, "train/gt_b.txt").write_text("1,2,x,4,5,6,7,8,word")
    assert len(mt.read_dataset(source, only=["a"])) == 2
    with pytest.raises(mt.LabelError, match=r"gt_b\.txt"):
        mt.read_dataset(source, only=["b"])


@pytest.mark.parametrize("content", ["3,001.jpg\n1,007.jpg", "3;001\n1;007", "1,3\n7,1", "001 007"])
def test_a_count_beside_a_name_is_no_name(tmp_path, content):
    (tmp_path / "list").write_text(content)
    kept = mt.read_dataset([mt.Sample(f"{n:03}", []) for n in range(9)], only=tmp_path / "list")
    assert [s.name for s in kept] == ["001", "007"]
