"""Kills, full disks, damage, rivals, and places that are not ours."""

import errno
import itertools
import json
import resource
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pytest
import zarr
from cache.kit import Fatal, build, contents, files, moved, start_build, wait_for

import mt_labels as mt
from mt_labels.cache import is_cache
from mt_labels.cache.parts import recent_part

# Each child is forked from one warm script, and kills itself at its Nth change to the disk.
KILL_AT_EVERY_STEP = """
import itertools, shutil
mt.build_cache(samples, "warm", **options)
for step in itertools.count(0, 13):
    if os.path.exists(out):
        shutil.copytree(out, f"killed/{step}")
    if os.fork() == 0:
        steps = itertools.count()
        def strike(event, arguments):
            writes = event == "open" and arguments[2] & os.O_CREAT
            if writes or event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir"):
                if next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(strike)
        mt.build_cache(samples, f"killed/{step}", **options)
        os._exit(0)
    if (status := os.wait()[1]) != signal.SIGKILL:
        sys.exit(status != 0)
"""


@pytest.mark.parametrize("first", [True, False], ids=["first build", "rebuild"])
def test_a_kill_at_any_moment(samples, out, tmp_path, first):
    samples = samples[:5]
    allowed = []
    if not first:
        build(samples, out)
        allowed.append(contents(out))
    samples = list(map(moved, samples))
    assert start_build(tmp_path, samples, out, before=KILL_AT_EVERY_STEP).wait() == 0
    allowed.append(contents(tmp_path / "warm"))
    seen, targets_made = set(), set()
    for killed in (tmp_path / "killed").iterdir():
        recent_part.cache_clear()
        if first and not (killed / "zarr.json").exists():
            with pytest.raises(mt.CacheError, match="has not finished"):
                mt.open_cache(killed)
        else:
            seen.add(allowed.index(contents(killed)))
            assert mt.open_cache(killed).verify() == []
        targets_made.add(build(samples, killed).targets_made)
        assert files(killed) == files(tmp_path / "warm")
    assert len(seen) == len(allowed)
    assert {0, 5} < targets_made, "some builds must resume from half-way"


def test_workers_match_one_process_and_die_with_their_parent(samples, out, tmp_path):
    psutil = pytest.importorskip("psutil")
    hang = "options['progress'] = lambda done, _: done and (open('busy', 'w'), time.sleep(99))"
    with start_build(tmp_path, samples, out, workers=2, before=hang) as parent:
        try:
            wait_for((tmp_path / "busy").exists)
            workers = psutil.Process(parent.pid).children(recursive=True)
            with pytest.raises(mt.CacheError, match="another build is writing"):
                build(samples, out)
        finally:
            parent.kill()

    def dead(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(workers) >= 2
    wait_for(lambda: all(map(dead, workers)), 10)
    assert build(samples, out, workers=2).photos_made < 12
    build(samples, tmp_path / "alone")
    assert files(out) == files(tmp_path / "alone")


def test_a_dead_worker_is_an_error_not_a_hang(samples, out):
    samples[-1] = replace(samples[-1], image_path=Fatal())
    with pytest.raises(mt.CacheError, match="a worker process died"):
        build(samples, out, workers=2)


def test_a_full_disk_at_any_write(samples, out, monkeypatch):
    build(samples[:3], out)
    before, opener = contents(out), Path.open
    for room in itertools.count(0, 4):
        writes = itertools.count()

        def open_or_fail(path, mode="r", *rest, room=room, writes=writes, **more):
            stream = opener(path, mode, *rest, **more)
            if "w" in mode and next(writes) >= room:
                stream.close()
                raise OSError(errno.ENOSPC, "No space left on device")
            return stream

        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", open_or_fail)
            try:
                build(samples[:3], out, short_side=30)
                break
            except mt.CacheError as error:
                assert "No space left" in str(error)
        assert contents(out) == before and not list(out.rglob("draft*"))
    assert room > 16 and mt.open_cache(out)[0].image.shape == (30, 45, 3)


def test_a_write_that_the_system_cuts_short(samples, out):
    build(samples, out)
    before, limits = contents(out), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        with pytest.raises(mt.CacheError, match="cannot write"):
            build(samples, out, short_side=200)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(out) == before


def damages(data):
    yield None
    for length in (0, len(data) // 2, len(data) - 1):
        yield data[:length]
    for place in (0, len(data) // 3, len(data) // 2, len(data) - 1):
        yield data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :]


def test_damage_to_every_file(samples, out):
    samples = samples[:2]
    build(samples, out)
    right, whole = contents(out), files(out)
    assert len(whole) > 30
    for name, data in whole.items():
        for number, damaged in enumerate(damages(data)):
            (out / name).unlink() if damaged is None else (out / name).write_bytes(damaged)
            recent_part.cache_clear()
            try:
                assert contents(out) == right
            except mt.CacheError as error:
                assert name in str(error)
            if name != "zarr.json":
                [line] = mt.open_cache(out).verify()
                assert name in line
            if number in (0, 6):
                build(samples, out)
                assert files(out) == whole
            (out / name).write_bytes(data)


def test_a_flip_anywhere_in_the_manifest(samples, out):
    build(samples[:2], out)
    data = (out / "zarr.json").read_bytes()
    for place in range(len(data)):
        flipped = bytes([data[place] ^ 1 << place % 7])
        (out / "zarr.json").write_bytes(data[:place] + flipped + data[place + 1 :])
        with pytest.raises(mt.CacheError, match=r"damaged|version"):
            mt.open_cache(out)


def test_a_newer_format_is_refused_and_left_alone(samples, out):
    build(samples, out)
    document = json.loads((out / "zarr.json").read_text())
    document["attributes"]["mt_labels"]["version"] = 7
    (out / "zarr.json").write_text(json.dumps(document))
    before = files(out)
    for use in (mt.open_cache, lambda out: build(samples, out)):
        with pytest.raises(mt.CacheError, match=r"format version 7.*Upgrade"):
            use(out)
    assert files(out) == before


@pytest.mark.parametrize("thing", ["file", "photos", "zarr", "parts"])
def test_what_is_not_ours_is_never_touched(samples, out, tmp_path, thing):
    if thing == "file":
        out.write_text("mine")
    elif thing == "photos":
        shutil.copytree(tmp_path / "photos", out)
    else:
        zarr.create_group(out if thing == "zarr" else out / "parts")
    before = files(tmp_path)
    with pytest.raises(mt.InputError, match="not an mt-labels cache"):
        build(samples, out)
    with pytest.raises(mt.CacheError, match="not an mt-labels cache"):
        mt.open_cache(out)
    assert files(tmp_path) == before and not is_cache(out)


def test_a_users_files_inside_a_cache_stay(samples, tmp_path):
    out = tmp_path / "odd [1] *"
    out.mkdir()
    build(samples, out)
    notes = [out / "notes.txt", out / "parts" / "photos-of-mine"]
    for note in notes:
        note.write_text("mine")
    build(samples, out, short_side=30)
    assert [note.read_text() for note in notes] == ["mine", "mine"]


def test_a_cache_that_is_removed_during_its_build(samples, out):
    with pytest.raises(mt.CacheError, match="removed during the build"):
        build(samples, out, progress=lambda done, total: done == 0 and shutil.rmtree(out))
