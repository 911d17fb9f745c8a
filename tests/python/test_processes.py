"""Threads, signals, forks and the command."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kadray

SMALL = {"size": (16, 16), "spp": 4}
# It would take hours.
ENDLESS = {"size": (2000, 2000), "spp": 60_000}


@pytest.fixture
def box(scenes):
    return kadray.load(scenes / "cornell-box.pbrt")


def interrupt_after(action):
    """Acts on another thread once the main one is inside the extension, and then presses Ctrl-C."""

    def act():
        while sys._current_frames()[threading.main_thread().ident].f_code.co_name != "_render":
            time.sleep(0.01)
        time.sleep(0.2)
        try:
            action()
        finally:
            os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=act, daemon=True).start()


def in_fork(work):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe()

    def child():
        try:
            sender.send(work())
        except kadray.Error as error:
            sender.send(error)

    process = context.Process(target=child)
    process.start()
    try:
        assert receiver.poll(120), "the child hangs"
        return receiver.recv()
    finally:
        process.kill()
        process.join()


def test_python_runs_during_a_render_and_ctrl_c_ends_it(box):
    before, ran = box.render(**SMALL).color, []
    interrupt_after(lambda: ran.append(True))
    with pytest.raises(KeyboardInterrupt):
        box.render(**ENDLESS)
    assert ran
    assert (box.render(**SMALL).color == before).all()


def test_the_picture_is_the_same_on_any_number_of_threads(box):
    pictures = []
    try:
        for count in (1, 3):
            kadray.set_threads(count)
            assert kadray.threads() == count
            pictures.append(box.render(**SMALL).color)
    finally:
        kadray.set_threads(None)
    assert (pictures[0] == pictures[1]).all()


def test_threads_can_share_a_scene(box):
    def render(seed):
        return box.render(seed=seed, **SMALL).color

    with ThreadPoolExecutor(4) as executor:
        together = list(executor.map(render, range(12)))
    assert np.array_equal(together, [render(seed) for seed in range(12)])


def test_the_child_of_a_fork_renders_old_and_new_scenes(box, scenes):
    expected = box.render(**SMALL).color
    assert np.array_equal(in_fork(lambda: box.render(**SMALL).color), expected)
    assert np.array_equal(in_fork(lambda: kadray.load(scenes / "cornell-box.pbrt").render(**SMALL).color), expected)


@pytest.mark.skipif("KADRAY_OIDN" not in os.environ, reason="needs Open Image Denoise")
def test_the_child_of_a_fork_denoises_as_its_parent_did(box):
    def render():
        return box.render(size=(128, 128), spp=1, denoise=True).color

    expected = render()
    assert not np.array_equal(box.render(size=(128, 128), spp=1).color, expected)
    assert np.array_equal(in_fork(render), expected)


def test_a_scene_that_was_busy_at_the_fork_is_refused(box):
    outcomes = []
    interrupt_after(lambda: outcomes.append(in_fork(lambda: box.render(**SMALL).color)))
    with pytest.raises(KeyboardInterrupt):
        box.render(**ENDLESS)
    assert "forked" in str(outcomes[0])


def test_the_command_has_the_usual_exit_statuses(command, tmp_path):
    assert kadray.__version__ in command("--version").stdout
    assert "Usage: kadray" in command("render", status=2).stderr
    assert "absent.obj" in command("render", tmp_path / "absent.obj", "-o", tmp_path / "a.png", status=1).stderr


def test_the_command_does_not_import_numpy(command):
    imports = command("--version", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "kadray._native" in imports and "numpy" not in imports


def test_a_batch_runs_beside_a_folder_that_shadows_the_package(command, scenes, tmp_path):
    (tmp_path / "kadray").mkdir()
    (tmp_path / "kadray/__init__.py").write_text("raise SystemExit(9)")
    job = {"scene": str(scenes / "cornell-box.pbrt"), "output": "box.png", **SMALL}
    (tmp_path / "jobs.jsonl").write_text(json.dumps(job))
    command("batch", "jobs.jsonl", cwd=tmp_path)
    assert (tmp_path / "box.png").read_bytes().startswith(b"\x89PNG")


def test_ctrl_c_ends_the_command_without_a_traceback(tmp_path):
    (tmp_path / "a.pbrt").write_text('WorldBegin\nMaterial "hair"\nShape "sphere"\nLightSource "infinite"\n')
    line = [sys.executable, "-m", "kadray", "render", "a.pbrt", "--approximate", "--spp", "60000"]
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "approximated" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 130
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()
