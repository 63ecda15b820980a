import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cache.kit import files
from photos import labelled

import mt_labels as mt
from mt_labels.io.files import walk
from mt_labels.io.output import output_folder
from mt_labels.synth import load_materials, write_scenes

OLD = {"a.txt": b"old", "gone/b.txt": b"old"}
NEW = {"a.txt": b"new", "sub/c.txt": b"new"}


def write(out, contents, command="convert", **options):
    with output_folder(out, command, **options) as draft:
        for name, content in contents.items():
            draft.write(name, [content])


def shown(out):
    return {name: content for name, content in files(out).items() if not name.startswith(".")}


def test_a_run_leaves_its_result_alone_and_keeps_what_was_added(tmp_path):
    write(tmp_path, OLD)
    (tmp_path / "notes.md").write_bytes(b"mine")
    write(tmp_path, NEW)
    assert shown(tmp_path) == NEW | {"notes.md": b"mine"} and not (tmp_path / "gone").exists()


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    "name", ["a.txt", "gone/b.txt", "sub/c.txt"], ids=["edited", "stale", "foreign"]
)
def test_no_option_replaces_what_we_did_not_write(tmp_path, name, overwrite):
    write(tmp_path, OLD)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"own")
    before = files(tmp_path)
    with pytest.raises(mt.InputError, match=name):
        write(tmp_path, NEW, overwrite=overwrite)
    assert files(tmp_path) == before


def test_another_commands_result_a_rival_and_a_failure(tmp_path):
    write(tmp_path, OLD)
    with pytest.raises(mt.InputError, match="holds the result of convert"):
        write(tmp_path, NEW, "predict")
    with (
        pytest.raises(mt.InputError, match="another command"),
        output_folder(tmp_path, "convert") as draft,
    ):
        draft.write("a.txt", [b"half"])
        write(tmp_path, NEW)
    assert shown(tmp_path) == OLD and len(files(tmp_path)) == 3
    with pytest.raises(ZeroDivisionError), output_folder(tmp_path / "x/y", "convert"):
        raise ZeroDivisionError
    assert not (tmp_path / "x").exists()


def test_a_receipt_cannot_name_files_outside(tmp_path):
    write(tmp_path / "out", {"a.txt": b"old"})
    (tmp_path / "a.txt").write_bytes(b"old")
    receipt = tmp_path / "out/.mt-labels-output"
    receipt.write_text(receipt.read_text().replace("a.txt", "../a.txt"))
    with pytest.raises(mt.InputError, match="leads out"):
        write(tmp_path / "out", NEW)
    assert (tmp_path / "a.txt").exists()


STRIKE = """
import itertools, os, shutil, sys
from mt_labels.io.output import output_folder
import filelock
for step in itertools.count():
    shutil.copytree("old", f"struck/{step}")
    if os.fork() == 0:
        steps = itertools.count()
        def strike(event, arguments):
            if event in ("open", "os.rename", "os.remove", "os.rmdir") and next(steps) == step:
                os.kill(os.getpid(), int(sys.argv[1]))
        try:
            sys.addaudithook(strike)
            with output_folder(f"struck/{step}", "convert") as draft:
                draft.write("a.txt", [b"new"]), draft.write("sub/c.txt", [b"new"])
        finally:
            os._exit(next(steps) > step)
    if os.wait()[1] == 0:
        break
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_at_any_moment_leaves_no_mixture(tmp_path, number):
    write(tmp_path / "old", OLD)
    subprocess.run([sys.executable, "-c", STRIKE, str(int(number))], cwd=tmp_path, check=True)
    states = []
    for out in (tmp_path / "struck").iterdir():
        states.append(state := shown(out))
        if state not in (OLD, NEW):
            assert number == signal.SIGKILL and len(set(state.values())) < 2
            with pytest.raises(mt.InputError, match="half a result"):
                list(walk(str(out)))
        write(out, NEW)
        assert shown(out) == NEW and len(files(out)) == 3
    assert OLD in states and NEW in states


def test_an_interrupted_second_synth_leaves_the_first(tmp_path):
    write_scenes(tmp_path / "s", 3, size=96)
    before, calls = files(tmp_path / "s"), itertools.count()
    (tmp_path / "words").write_text("OTHER")

    def stop(done, total):
        if next(calls):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_scenes(
            tmp_path / "s",
            3,
            size=96,
            materials=load_materials(words=tmp_path / "words"),
            progress=stop,
        )
    assert files(tmp_path / "s") == before


def test_single_files_replace_only_their_like(cli):
    labelled("set", a=1)
    Path("mine.html").write_text("<html>mine")
    for command in (["check", "set"], ["eval", "set", "set"], ["diff", "set", "set"]):
        assert "not a report" in cli(*command, "--html", "mine.html").err
        assert cli(*command, "--html", "report.html").code == 0
    assert Path("mine.html").read_text() == "<html>mine"
