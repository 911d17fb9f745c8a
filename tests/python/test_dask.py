"""Jobs on a real cluster of worker processes, against the same jobs on one machine."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time

import dask
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import kadray.dask

WORKERS = 3
ON_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
ENDLESS = {"size": [2000, 2000], "spp": 60_000}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    settings = {"distributed.scheduler.allowed-failures": 1, "temporary-directory": str(folder)}
    with (
        dask.config.set(settings),
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, memory_limit=0, **ON_LOOPBACK) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster, tmp_path, monkeypatch):
    with Client(cluster) as client:
        client.wait_for_workers(WORKERS)
        monkeypatch.chdir(tmp_path)
        yield client


@pytest.fixture
def job(scenes):
    def make(output, scene="cornell-box.pbrt", **keys):
        return {"scene": str(scenes / scene), "output": str(output), "size": [32, 24], "spp": 4} | keys

    return make


def write_list(path, jobs):
    path.write_text("".join((job if isinstance(job, str) else json.dumps(job)) + "\n" for job in jobs))
    return path


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.endswith(".kadray"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def statuses(records):
    return [record["status"] for record in records]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def busy_workers(client):
    return [address for address, tasks in client.processing().items() if tasks]


def kill_a_busy_worker(client, condition):
    """Does so in the background once the condition holds. The list that it gives then holds the worker's address."""
    processes, killed = client.run(os.getpid), []

    def kill():
        wait_until(condition)
        killed.append(wait_until(lambda: busy_workers(client))[0])
        os.kill(processes[killed[0]], signal.SIGKILL)

    threading.Thread(target=kill, daemon=True).start()
    return killed


@pytest.mark.parametrize("fetch", [False, True])
def test_every_image_arrives_although_a_worker_is_killed(client, command, job, tmp_path, fetch):
    def jobs(folder):
        kinds = [("cornell-box.pbrt", {"aov": ["depth", "id"]}), ("orchard/apple.obj", {"views": 2})]
        names = ["{}.png", "{}/{{frame}}.exr"]
        return [
            job(f"{folder}/{names[n % 2].format(n)}", kinds[n % 2][0], seed=n, spp=64, **kinds[n % 2][1])
            for n in range(30)
        ]

    command("batch", write_list(tmp_path / "jobs.jsonl", jobs("one")))
    killed = kill_a_busy_worker(client, (tmp_path / "many/4.png").exists)
    records = kadray.dask.batch(client, jobs("many"), fetch=fetch)
    assert statuses(records) == ["ok"] * 30
    assert killed and killed[0] not in client.nthreads()
    assert len(contents(tmp_path / "one")) == 15 * 4 + 15 * 3
    assert contents(tmp_path / "many") == contents(tmp_path / "one")
    workers = {record["worker"] for record in records}
    assert len(workers) > 1 and sum(not record["reused"] for record in records) <= 2 * len(workers)
    assert {record["threads"] for record in records} == {1}


def test_one_image_has_the_bytes_of_one_machine_although_a_worker_is_killed(client, command, scenes, tmp_path):
    (tmp_path / "one").mkdir()
    box = scenes / "cornell-box.pbrt"
    command("render", box, "-o", "one/box.png", "--size=200x150", "--spp=32", "--aov=depth,id", "--transparent")
    killed = kill_a_busy_worker(client, lambda: any(tmp_path.glob("many/box.png.parts/*.exr")))
    options = {"size": (200, 150), "spp": 32, "aov": ["depth", "id"], "transparent": True}
    records = kadray.dask.render(client, box, "many/box.png", **options)
    assert statuses(records) == ["ok"] * 16 and len({record["worker"] for record in records}) > 1
    assert killed and killed[0] not in client.nthreads()
    assert sum(record["samples"] for record in records) == 200 * 150 * 32
    assert contents(tmp_path / "many") == contents(tmp_path / "one")
    assert kadray.dask.render(client, box, "many/box.png", resume=True, **options) == []
    assert len(kadray.dask.render(client, box, "many/box.png", resume=True, parts=2, seed=1, **options)) == 2


def test_an_interrupted_image_goes_on_from_its_parts(client, cluster, command, scenes, tmp_path):
    flags = [scenes / "cornell-box.pbrt", "--size", "200x150", "--spp=64", "--exposure", "-1"]
    command("render", *flags, "-o", "one.exr")
    line = ["render", *map(str, flags), "-o", "many.exr", "--scheduler", cluster.scheduler_address]
    log = tmp_path / "many.exr.parts/log.jsonl"
    with subprocess.Popen([sys.executable, "-m", "kadray.dask", *line, "--parts=40"]) as process:
        try:
            wait_until(lambda: log.exists() and log.read_text().count("\n") >= 2)
            process.terminate()
            assert process.wait(120) == 130
        finally:
            process.kill()
    left = 40 - log.read_text().count("\n")
    assert f"many.exr: {left} parts" in command(*line, "--resume", module="kadray.dask").stderr
    assert contents(tmp_path).keys() == {"one.exr", "many.exr"}
    assert (tmp_path / "many.exr").read_bytes() == (tmp_path / "one.exr").read_bytes()


@pytest.mark.parametrize("fetch", [False, True])
def test_the_views_of_one_job_are_dealt_out(client, command, scenes, tmp_path, fetch):
    tree = scenes / "orchard/apple.obj"
    for folder in ("one", "many"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "transforms.json").write_text("not to be replaced")
    command("render", tree, "-o", "one/{frame}.png", "--orbit=7", "--size=24x24", "--spp=4")
    records = kadray.dask.render(client, tree, "many/{frame}.png", orbit=7, size=(24, 24), spp=4, fetch=fetch)
    assert sum(record["images"] for record in records) == 7
    assert contents(tmp_path / "many") == contents(tmp_path / "one")


def test_bad_jobs_are_recorded_and_the_rest_go_on(client, cluster, command, job, tmp_path):
    jobs = [job("a.png"), job("b.png", "absent.obj"), "{nonsense", job("c.png", colour=1), {"scene": "a.obj"}, "[]"]
    listed = write_list(tmp_path / "jobs.jsonl", [*jobs, "", job("d.png")])
    done = command("batch", listed, "--scheduler", cluster.scheduler_address, module="kadray.dask", status=1)
    records = sorted(map(json.loads, done.stdout.splitlines()), key=lambda record: record["line"])
    assert [record["line"] for record in records] == [1, 2, 3, 4, 5, 6, 8]
    assert statuses(records) == ["ok", *["failed"] * 5, "ok"]
    for record, word in zip(records[1:6], ["absent.obj", "jobs.jsonl:3:2", "colour", "output", "object"], strict=True):
        assert word in record["error"] and record["error"] in done.stderr
    assert contents(tmp_path).keys() == {"jobs.jsonl", "a.png", "d.png"}
    with pytest.raises(kadray.MissingFileError):
        kadray.dask.render(client, "absent.obj", "e.png")
    assert not (tmp_path / "e.png.parts").exists()


def test_a_job_that_kills_its_workers_takes_no_other_with_it(client, job, tmp_path):
    class Deadly(WorkerPlugin):
        """Ends a worker that runs one particular job, as the kernel would for want of memory."""

        def setup(self, worker):
            from kadray import _native

            self.run_job = run_job = _native.run_job
            _native.run_job = lambda keys, *rest: os._exit(9) if keys.get("seed") == 13 else run_job(keys, *rest)

        def teardown(self, worker):
            from kadray import _native

            _native.run_job = self.run_job

    client.register_plugin(Deadly(), name="deadly")
    try:
        records = kadray.dask.batch(client, [job(f"{seed}.png", seed=seed) for seed in range(10, 22)])
    finally:
        client.wait_for_workers(WORKERS)
        client.unregister_worker_plugin("deadly")
    assert statuses(records) == ["ok"] * 3 + ["crashed"] + ["ok"] * 8
    assert len(contents(tmp_path)) == 11


def test_a_slow_job_is_stopped(client, job):
    records = kadray.dask.batch(client, [job("slow.png", **ENDLESS)], job_timeout=0.5)
    assert statuses(records) == ["timeout"]
    # With the same scene, these would wait for it on its worker.
    assert statuses(kadray.dask.batch(client, [job(f"{n}.png") for n in range(6)], job_timeout=120)) == ["ok"] * 6


def test_a_job_is_not_timed_while_it_waits_for_a_slow_one(job, tmp_path):
    jobs = [job(tmp_path / "slow.png", **ENDLESS), job(tmp_path / "slower.png", **ENDLESS), job(tmp_path / "quick.png")]
    with LocalCluster(n_workers=1, threads_per_worker=3, **ON_LOOPBACK) as wide, Client(wide) as client:
        assert statuses(kadray.dask.batch(client, jobs, job_timeout=2)) == ["timeout", "timeout", "ok"]
        records = kadray.dask.batch(client, [job(tmp_path / f"{seed}.png", seed=seed) for seed in range(9)])
    assert all(record["reused"] and record["threads"] <= min(3, os.cpu_count()) for record in records)


def test_the_loss_of_the_scheduler_ends_the_command(job, tmp_path):
    listed = write_list(tmp_path / "jobs.jsonl", [job(tmp_path / "a.png")])
    with LocalCluster(n_workers=0, **ON_LOOPBACK) as empty:
        line = [sys.executable, "-m", "kadray.dask", "batch", listed, "--scheduler", empty.scheduler_address]
        impatient = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}
        process = subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=impatient)
        wait_until(lambda: empty.scheduler.tasks or process.poll() is not None)
    try:
        assert "error: the cluster is gone" in process.communicate(timeout=120)[1]
        assert process.returncode == 1
    finally:
        process.kill()


def test_workers_stop_when_their_client_dies(client, cluster, job, tmp_path):
    def running():
        return sum(client.run(lambda dask_worker: dask_worker.state.executing_count).values())

    listed = write_list(tmp_path / "jobs.jsonl", [job("slow.png", **ENDLESS)])
    line = [sys.executable, "-m", "kadray.dask", "batch", listed, "--scheduler", cluster.scheduler_address]
    with subprocess.Popen(line) as process:
        try:
            wait_until(running)
        finally:
            process.kill()
    wait_until(lambda: not running())


@pytest.mark.parametrize(("fetch", "log"), [(False, None), (False, "log.jsonl"), (True, "log.jsonl")])
def test_resume_does_only_what_is_missing_or_has_changed(client, job, scenes, tmp_path, fetch, log):
    own = tmp_path / "own.pbrt"
    own.write_text((scenes / "cornell-box.pbrt").read_text())
    jobs = [job("out/kept.png"), job("out/lost.png"), job("out/reseeded.png"), job("out/edited.png", own)]
    assert statuses(kadray.dask.batch(client, jobs, fetch=fetch, log=log)) == ["ok"] * 4
    before = contents(tmp_path / "out")
    (tmp_path / "out/lost.png").unlink()
    jobs[2]["seed"] = 5
    own.write_text(own.read_text() + '\nLightSource "infinite"\n')
    if log:
        with open(log, "a") as file:
            file.write('{"line": 9, "cut sh')
    assert statuses(kadray.dask.batch(client, jobs, resume=True, fetch=fetch, log=log)) == ["skipped", "ok", "ok", "ok"]
    after = contents(tmp_path / "out")
    assert {name for name in before if before[name] != after[name]} == {"reseeded.png", "edited.png"}
    assert statuses(kadray.dask.batch(client, jobs, resume=True, fetch=fetch, log=log)) == ["skipped"] * 4


def test_fetched_files_never_replace_an_input(client, job, scenes, tmp_path):
    kadray.Scene().render(size=(8, 4)).save("sky.png")
    before = (tmp_path / "sky.png").read_bytes()
    (record,) = kadray.dask.batch(client, [job("sky.png", environment="sky.png")], fetch=True)
    assert "the scene reads this file" in record["error"] and (tmp_path / "sky.png").read_bytes() == before


def test_the_manual(client, cluster, command, run_examples, scenes, tmp_path):
    (tmp_path / "scheduler.json").write_text(json.dumps({"address": cluster.scheduler_address}))
    names = run_examples("dask.md", skip=lambda example: "SLURMCluster" in example)
    names["client"].close()
    assert len(list(tmp_path.glob("[ap]*/*.png"))) == 12 and (tmp_path / "box.depth.exr").exists()
    write_list(tmp_path / "jobs.jsonl", names["jobs"])
    lines = re.findall(r"^    kadray-dask (.*)", (scenes.parent / "docs/dask.md").read_text(), re.MULTILINE)
    batch, render = (command(*line.split(), module="kadray.dask").stderr for line in lines)
    assert "0 done, 2 finished before" in batch and "box.png: 16 parts" in render
