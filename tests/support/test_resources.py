"""A container's or a cluster job's limits count, however large the host."""

import joblib
import pytest

from multispike.support import resources

VERSION_2 = {
    "proc/self/cgroup": "0::/job/step\n",
    "sys/fs/cgroup/job/memory.max": "1000\n",
    "sys/fs/cgroup/job/memory.current": "900\n",
    "sys/fs/cgroup/job/memory.stat": "anon 600\nactive_file 100\ninactive_file 200\n",
    "sys/fs/cgroup/job/step/memory.max": "max\n",
    "sys/fs/cgroup/job/step/memory.current": "900\n",
}
# Docker lists the host's path, but mounts the container's group as the root.
VERSION_1 = {
    "proc/self/cgroup": "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": "900\n",
    "sys/fs/cgroup/memory/memory.stat": "total_active_file 100\ntotal_inactive_file 200\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_memory_limit_refuses_what_would_be_killed(tmp_path, monkeypatch, files):
    monkeypatch.setattr(resources, "_ROOT", tmp_path)
    resources.require_memory("this", 401, "ask for less")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    resources.require_memory("this", 400, "ask for less")
    with pytest.raises(MemoryError, match="ask for less"):
        resources.require_memory("this", 401, "ask for less")


def test_a_quota_limits_the_default_threads_only(monkeypatch):
    monkeypatch.setattr(resources.numba.config, "NUMBA_NUM_THREADS", 64)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)
    monkeypatch.setattr(resources, "_cores", resources._cores.__wrapped__)
    assert (resources.usable_threads(None), resources.usable_threads(5)) == (3, 5)
