"""Which processes count as one of many ranks."""

import pytest

from w2vcli.training.backends.mpi.launcher import launched_ranks


@pytest.mark.parametrize(
    ("variables", "ranks"),
    [
        ("PMI_SIZE=4 PMI_RANK=0", 4),
        ("PMI_SIZE=4 PMI_RANK=0 PMI_FD=1", 4),
        ("PMI_SIZE=4 PMI_RANK=2 PMI_FD=999", 1),
        ("PMI_SIZE=4", 1),
        ("PMI_SIZE=4 OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=1", 2),
        ("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0", 4),
        ("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 PMI_SIZE=4 PMI_RANK=0 SLURM_PTY_PORT=5", 1),
        ("SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=3 SLURM_PTY_PORT=5", 4),  # an srun in that shell
    ],
)
def test_inherited_variables_do_not_make_a_rank(monkeypatch, variables, ranks):
    monkeypatch.setattr("os.environ", dict(pair.split("=") for pair in variables.split()))
    assert launched_ranks()[0] == ranks
