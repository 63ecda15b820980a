"""Dask and S3. The tests start their own servers, which listen on loopback only."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from cache.kit import build, contents, everything, files, make_samples, moved, start_build, wait_for

import mt_labels as mt
from mt_labels.cache import lock
from mt_labels.cache.store import open_store

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def endpoint():
    pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("no_proxy", "127.0.0.1")
        server.start()
        url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        build_opener(ProxyHandler({})).open(Request(f"{url}/bucket", method="PUT")).close()
        yield url
        server.stop()


@pytest.fixture
def s3(endpoint):
    options = {"endpoint_url": endpoint, "key": "dummy", "secret": "dummy"}
    return {"storage_options": {**options, "client_kwargs": {"region_name": "us-east-1"}}}


@pytest.fixture
def url():
    return f"s3://bucket/{uuid.uuid4().hex}/cache.zarr"


def objects(url, s3):
    import s3fs

    system = s3fs.S3FileSystem(**s3["storage_options"])
    system.invalidate_cache()
    found = system.cat(system.find(url))
    return {key.split("cache.zarr/")[1]: data for key, data in found.items()}


def test_s3_holds_the_files_of_a_local_build(samples, out, url, s3):
    samples = samples[:5]
    build(samples, url, workers=2, **s3)
    reader = mt.open_cache(url, **s3)
    samples[0] = moved(samples[0])
    summary = build(samples, url, **s3)
    assert (summary.photos_made, summary.targets_made) == (0, 1)
    build(samples, out)
    assert objects(url, s3) == files(out)
    assert contents(url, **s3) == contents(out)
    with pytest.raises(mt.CacheError, match="rebuilt"):
        everything(reader[0])

    store = open_store(url, s3["storage_options"])
    jpeg = next(name for name in files(out) if name.endswith("jpeg/c.0"))
    store.write({jpeg: [b"short"]})
    with pytest.raises(mt.CacheError, match=r"jpeg/c.0 is damaged"):
        contents(url, **s3)
    assert len(mt.open_cache(url, **s3).verify()) == 1


def test_the_commands_take_urls(cli, samples, url, endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    mt.write_dataset(samples[:2], "labels", "coco")
    assert cli("build", "labels", "--out", url, "--short-side", 48).code == 0
    assert cli("info", url, "--json").json["photos"] == 2
    assert cli("reconstruct", url, "--json").json["polygons"] == 2


def test_forked_readers_of_s3(samples, url, s3):
    torch = pytest.importorskip("torch")
    build(samples[:2], url, **s3)
    right = contents(url, **s3)
    loader = torch.utils.data.DataLoader(
        mt.open_cache(url, **s3), None, collate_fn=everything, num_workers=1, timeout=60,
        multiprocessing_context="fork",
    )  # fmt: skip
    assert list(loader) == right


def test_s3_places_that_are_not_ours(samples, url, s3):
    open_store(url, s3["storage_options"]).write({"mine.txt": [b"mine"]})
    for place in (url, f"{url}/mine.txt"):
        with pytest.raises(mt.InputError, match="not an mt-labels cache"):
            build(samples, place, **s3)
    assert objects(url, s3) == {"mine.txt": b"mine"}
    with pytest.raises(mt.CacheError, match="no such cache"):
        mt.open_cache(f"{url}-absent", **s3)
    with pytest.raises(mt.CacheError, match="s3://absent"):
        build(samples, "s3://absent/cache.zarr", **s3)


def test_an_s3_build_keeps_others_out_until_it_is_killed(samples, out, tmp_path, url, s3):
    samples = samples[:5]
    hang = "options['progress'] = lambda done, _: done and (open('busy', 'w'), time.sleep(99))"
    with start_build(tmp_path, samples, url, before=hang, **s3) as rival:
        try:
            wait_for((tmp_path / "busy").exists)
            with pytest.raises(mt.CacheError, match="another build is writing"):
                build(samples, url, **s3)
        finally:
            rival.kill()
    assert build(samples, url, **s3).photos_made < 5
    build(samples, out)
    assert objects(url, s3) == files(out)


def test_two_s3_builds_at_once_leave_one_whole_cache(samples, url, s3):
    with ThreadPoolExecutor(2) as pool:
        builds = {mu: pool.submit(build, samples[:2], url, mu=mu, **s3) for mu in (0.3, 0.6)}
    for future in builds.values():
        assert future.exception() is None or "another build" in str(future.exception())
    cache = mt.open_cache(url, **s3)
    assert cache.verify() == [] and builds[cache.settings.mu].exception() is None


def test_leases_of_other_machines(samples, url, s3):
    store = open_store(url, s3["storage_options"])
    build(samples[:1], url, **s3)

    def lease(age):
        document = {"machine": "elsewhere", "pid": 0, "time": time.time() - age}
        store.write({"parts/lease-other": [json.dumps(document).encode()]})

    def take_over(done, total):
        for name in store.names("parts"):
            if name.startswith("lease-"):
                store.remove(f"parts/{name}")

    lease(0)
    with pytest.raises(mt.CacheError, match="another build"):
        build(samples[:1], url, **s3)
    lease(lock.LEASE_SECONDS + 1)
    with pytest.raises(mt.CacheError, match="lost its hold"):
        build(samples[:1], url, mu=0.2, progress=take_over, **s3)
    assert mt.open_cache(url, **s3).settings.mu == 0.5


# A worker with no dashboard, nanny or outward address. It says when it has begun a job.
WORKER = """
import asyncio, pathlib, sys, time
import distributed.utils
from distributed import Worker
from mt_labels.cache import job
distributed.utils._get_ip = lambda *_, **__: "127.0.0.1"
if sys.argv[2] == "victim":
    def write_part(*arguments):
        write(*arguments)
        pathlib.Path("busy").touch()
        time.sleep(99)
    write, job.write_part = job.write_part, write_part
async def main():
    async with Worker(sys.argv[1], host="127.0.0.1", dashboard_address="127.0.0.1:0",
                      nthreads=1, local_directory=".") as worker:
        await worker.finished()
asyncio.run(main())
"""


def test_dask_with_a_worker_killed_mid_build(tmp_path, out, monkeypatch):
    distributed = pytest.importorskip("distributed")
    # Dask would look for this machine's address by pointing a socket at a public one.
    monkeypatch.setattr(distributed.utils, "_get_ip", lambda *_, **__: "127.0.0.1")
    samples = make_samples(tmp_path / "photos", 30)
    with ExitStack() as stack:
        cluster = distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", protocol="tcp://"
        )
        address = stack.enter_context(cluster).scheduler_address
        pool = stack.enter_context(ThreadPoolExecutor(1))
        workers = {}
        for role in ("victim", "survivor"):
            line = [sys.executable, "-c", WORKER, address, role]
            workers[role] = stack.enter_context(subprocess.Popen(line, cwd=tmp_path))
            stack.callback(workers[role].kill)
        wait_for(lambda: len(cluster.scheduler.workers) == 2)
        building = pool.submit(build, samples, out, scheduler=address)
        wait_for((tmp_path / "busy").exists)
        assert not building.done()
        workers["victim"].send_signal(signal.SIGKILL)
        summary = building.result(90)
    assert summary == build(samples, tmp_path / "local")
    assert files(out) == files(tmp_path / "local")
