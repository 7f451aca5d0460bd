import os

import pytest

from w2vcli.system import machine


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(12), raising=False)

    def lay_out(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return lay_out


V1 = {"own": "3:cpu,cpuacct:/docker/1\n", "cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({}, 12),
        ({"own": "0::/\n", "cpu.max": "max 100000\n"}, 12),
        ({"own": "0::/\n", "cpu.max": "6400000 100000\n"}, 12),
        ({"own": "0::/a/b\n", "a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 3),
        (V1 | {"cpu/cpu.cfs_quota_us": "50000\n"}, 1),
        (V1 | {"cpu/cpu.cfs_quota_us": "-1\n"}, 12),
    ],
)
def test_cpus_respect_affinity_and_quotas(cgroups, files, cpus):
    cgroups(files)
    assert machine.usable_cpus() == cpus


def test_memory_respects_a_container_limit(cgroups):
    cgroups({"own": "0::/job\n", "memory.max": "max\n", "job/memory.max": "123456\n"})
    assert machine.usable_memory() == 123456
