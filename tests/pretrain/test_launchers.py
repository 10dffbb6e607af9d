import pytest

from entitype.common.errors import InputError
from entitype.pretrain.launchers import RankInfo, find_rank_info

SRUN = {
    "SLURM_JOB_ID": "812",
    "SLURM_STEP_ID": "0",
    "SLURM_STEP_NUM_TASKS": "8",
    "SLURM_STEP_NODELIST": "gpu[07-08]",
    "SLURM_PROCID": "5",
    "SLURM_LOCALID": "1",
}
LAUNCHED = {
    "RANK": "3",
    "LOCAL_RANK": "0",
    "WORLD_SIZE": "4",
    "MASTER_ADDR": "a",
    "MASTER_PORT": "9",
}


@pytest.mark.parametrize(
    ("hosts", "first"),
    [
        ("solo", "solo"),
        ("a-1,b-2", "a-1"),
        ("gpu[07-09,12],cpu3", "gpu07"),
        ("r[2,4]n[08-11]", "r2n08"),
    ],
)
def test_sruns_tasks_meet_on_their_first_node(hosts, first):
    place = find_rank_info(SRUN | {"SLURM_STEP_NODELIST": hosts})
    assert (place.rank, place.local_rank, place.world_size, place.address) == (5, 1, 8, first)


def test_jobs_and_steps_on_one_node_get_ports_of_their_own():
    changes = {}, {"SLURM_JOB_ID": "813"}, {"SLURM_STEP_ID": "1"}
    assert len({find_rank_info(SRUN | change).port for change in changes}) == 3


def test_a_batch_script_without_srun_is_one_rank():
    assert (
        find_rank_info({"SLURM_NTASKS": "8", "SLURM_PROCID": "0", "SLURM_JOB_ID": "1"})
        == RankInfo()
    )


def test_a_launcher_inside_srun_wins():
    assert find_rank_info(SRUN | LAUNCHED) == RankInfo(3, 0, 4, "a", 9)


def test_a_missing_variable_is_named():
    with pytest.raises(InputError, match="MASTER_ADDR"):
        find_rank_info({"RANK": "1", "LOCAL_RANK": "1", "WORLD_SIZE": "2"})


@pytest.mark.parametrize(
    "variables",
    [
        SRUN | {"SLURM_STEP_NUM_NODES": "1"},
        LAUNCHED | {"LOCAL_WORLD_SIZE": "4"},
        LAUNCHED | {"LOCAL_SIZE": "4"},
        LAUNCHED | {"MASTER_ADDR": "localhost"},
    ],
)
def test_the_ranks_of_one_machine_meet_on_loopback(variables):
    assert find_rank_info(variables).address == "127.0.0.1"
    assert find_rank_info(LAUNCHED | {"LOCAL_SIZE": "2"}).address == "a"
