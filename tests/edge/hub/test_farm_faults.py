from benchmarks.farm_faults import FAULT_WEIGHTS, simulate_farm


def test_farm_loses_nothing_and_is_never_wrongly_healthy_through_random_faults(tmp_path):
    report = simulate_farm(tmp_path, faults=50, seed=0)
    assert report.errors == []
    assert report.faults.total() == 50 and len(report.faults) > len(FAULT_WEIGHTS) / 2
    assert len(report.audited) > 50 and report.cards["healthy"] > 100
