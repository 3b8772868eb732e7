"""Threads, forks, signals, exit and lost devices. What could hang runs in a process of its own."""

import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from jobs import assert_same, one_map

import gpureel
from gpureel import _options, _process
from gpureel._cache import Cache

PRELUDE = '''
import os, signal, sys, threading, time
import gpureel
from jobs import one_map

endless = gpureel.Job.from_wgsl("""
    @group(0) @binding(0) var<storage, read_write> x: array<u32>;
    @compute @workgroup_size(1) fn main() { while x[0] != 1 { x[0] += 2; } }""")

def spin():
    endless.run(sizes={"n": 1}, backend="cpu")

def wait_for_the_run():
    while gpureel._process.programs.made == 0:
        time.sleep(0.01)
    time.sleep(0.3)

def spin_in_background():
    threading.Thread(target=spin, daemon=True).start()
    wait_for_the_run()

double = one_map("a * 2")

def attempt(backend):
    try:
        print(double.run({"x": [4]}, backend=backend)["y"], flush=True)
    except gpureel.DeviceError as error:
        print(error, flush=True)

def in_child(*backends):
    if os.fork() == 0:
        signal.alarm(30)
        for backend in backends:
            attempt(backend)
        sys.exit()
    assert os.wait()[1] == 0
'''


def lines_of(script):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(
        command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=60, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_threads_share_one_engine_and_one_program():
    gpureel.release()
    job, before = one_map("a * 5"), (_process.engines.made, _process.programs.made)
    inputs = [np.full(1000, value, "f4") for value in range(64)]
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda x: job.run({"x": x}, backend="cpu")["y"], inputs)
        assert_same(np.stack(list(found)), np.stack(inputs) * 5)
    assert (_process.engines.made, _process.programs.made) == (before[0] + 1, before[1] + 1)


def test_python_runs_on_and_exits_while_a_job_runs():
    assert lines_of("spin_in_background(); print('awake')") == ["awake"]


def test_ctrl_c_ends_a_call_and_the_next_one_works():
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            spin()
        except KeyboardInterrupt:
            attempt("cpu")"""
    assert lines_of(script) == ["[8.]"]


def test_ctrl_c_stops_the_run_though_its_traceback_is_kept():
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def interrupt():
            wait_for_the_run()
            os.kill(os.getpid(), signal.SIGINT)
        try:
            threading.Thread(target=interrupt).start()
            spin()
        except KeyboardInterrupt as error:
            sys.last_value = error
        def is_busy():
            before = time.process_time()
            time.sleep(0.5)
            return time.process_time() - before > 0.005
        print(all(is_busy() for _ in range(20)))"""
    assert lines_of(script) == ["False"]


def test_no_room_on_the_host_for_a_result_or_a_copy():
    script = """
        import resource, numpy as np
        from jobs import echo
        job, x = echo(shape='["n"]'), np.zeros(20 << 20, "f4")
        job.run({"x": x}, backend="cpu")
        inputs = [x, x[::-1], x.view("u1"), x.view(bool)]
        pages = int(open("/proc/self/statm").read().split()[0])
        resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + (8 << 20), -1))
        for each in inputs:
            try:
                job.run({"x": each}, backend="cpu")
            except gpureel.OutOfMemoryError as error:
                print(str(error).partition(" MiB")[0])"""
    copy = "no room for a copy of the input `x`: Unable to allocate"
    expected = ["Unable to allocate 80.0", f"{copy} 80.0", f"{copy} 320.", f"{copy} 80.0"]
    assert lines_of(script) == expected


def test_dask_is_needed_only_for_its_own_module():
    script = """
        print("dask" in sys.modules or "locket" in sys.modules)
        sys.modules["dask"] = None
        try:
            import gpureel.dask
        except ImportError as error:
            print(error)"""
    assert lines_of(script) == ["False", "gpureel.dask needs Dask: pip install 'gpureel[dask]'"]


def test_a_forked_child_opens_engines_of_its_own():
    assert lines_of("attempt('cpu'); in_child('cpu', 'wgpu'); attempt('cpu')") == ["[8.]"] * 4


def test_a_forked_child_is_refused_its_parent_s_drivers():
    first, refusal, *rest = lines_of("attempt('wgpu'); in_child('wgpu', 'cpu'); attempt('wgpu')")
    assert "forked after its parent had started the GPU drivers" in refusal
    assert [first, *rest] == ["[8.]"] * 3


def test_a_child_forked_in_the_middle_of_a_call_is_refused():
    [refusal] = lines_of("spin_in_background(); in_child('cpu')")
    assert "forked while another thread was in gpureel" in refusal


def test_the_call_after_a_lost_device_opens_it_anew():
    job = one_map("a * 2")
    assert job.run({"x": [1]}, backend="wgpu")["y"] == [2]
    _process.with_engine(_options.Target("wgpu", None, None), lambda engine: engine.destroy())
    with pytest.raises(gpureel.DeviceLostError):
        job.run({"x": [2]}, backend="wgpu")
    assert job.run({"x": [3]}, backend="wgpu")["y"] == [6]


def test_discarding_waits_for_what_another_thread_is_dropping():
    is_dropping, is_dropped = threading.Event(), threading.Event()

    class Slow:
        def __del__(self):
            is_dropping.set()
            time.sleep(0.2)
            is_dropped.set()

    cache = Cache(1)
    cache.get("key", Slow)
    with ThreadPoolExecutor() as pool:
        pool.submit(cache.discard, lambda *_: True)
        assert is_dropping.wait(60)
        cache.discard(lambda *_: True)
        assert is_dropped.is_set()
