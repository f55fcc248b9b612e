import pytest
import yaml
from helpers import ROOT

import multispike as ms
from multispike.paper.steps.config import parse_config

SWEEP = {"dimension": 100, "order": 4, "snrs": [2, 1], "samples": 10}


def sweep(**changes):
    return parse_config({"sweeps": {"mine": SWEEP | changes}}).sweeps["mine"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/**/*.yaml")), ids=lambda path: path.stem)
def test_shipped_configurations_are_valid(path):
    config = parse_config(yaml.safe_load(path.read_bytes()))
    assert config.runs or config.sweeps


@pytest.mark.parametrize(
    "samples",
    [
        "1e6",
        "1_000_000",
        1e6,
        10**6,
        "N^3",
        "N**3",
        "1e4 N",
        "100 * N^2",
        "N^(p-1)",
        "100N^(p - 2)",
        "0.01 N^p",
        "10^6",
        "N^4/100",
        "1000 N^(3/2)",
        "N^(3*p/4)",
    ],
)
def test_samples_however_they_are_typed(samples):
    assert sweep(samples=samples).points[0].model.samples == pytest.approx(1e6)


def test_seeds_are_a_count_or_a_list():
    assert list(sweep(seeds="050").seeds) == list(range(50))
    assert list(sweep(seeds=[7, "2"]).seeds) == [7, 2]


def test_each_method_of_a_sweep_gets_the_settings_that_it_takes():
    methods = ["gradient_flow", "Langevin", "online-sgd"]
    points = sweep(method=methods, temperature=[0.1, 0.2], step=0.01, batch=2).points
    assert {(each.options.method, each.options.noise) for each in points} == {
        (ms.GradientFlow(), "lazy"),
        (ms.Langevin(0.1, 0.01), "stored"),
        (ms.Langevin(0.2, 0.01), "stored"),
        (ms.OnlineSGD(0.01, 2), "fresh"),
    }


def test_a_sweep_is_the_product_of_its_lists_without_repeats():
    points = sweep(
        dimension=[10, "1e1", 20], snrs=[[1], [2, 1]], noise=["lazy", "stored"], device="gpu"
    ).points
    assert len(points) == 8
    assert {(each.options.noise, each.options.device) for each in points} == {
        ("lazy", "auto"),
        ("stored", "gpu"),
    }


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dimensoin": 3}, "sweeps: mine: unknown key 'dimensoin': did you mean 'dimension'"),
        ({"samples": None}, "samples is missing"),
        ({"samples": "N^p-2"}, "parentheses"),
        ({"samples": "N^"}, "must be a number such as"),
        ({"samples": "1 10 100 N"}, "not '1 10 100 N'"),
        ({"samples": "N^3/2"}, "parentheses"),
        ({"samples": "1/2 N"}, "parentheses"),
        ({"samples": "N.real"}, "must be a number such as"),
        ({"weights": [1, -1]}, "weights must not be negative"),
        ({"spike_overlaps": [[1, 2], [2, 1]]}, "no unit vectors"),
        ({"method": "langevn"}, "did you mean 'langevin'"),
        ({"method": "langevin"}, "needs a temperature"),
        ({"temperature": 1}, "set method to langevin"),
        ({"method": "gradient_descent", "step": 1}, "unstable"),
        ({"noise": "given"}, "from Python only"),
        ({"samples": "N^999"}, "finite"),
        ({"samples": "1,000"}, "not '1,000'"),
        ({"dimension": []}, "empty list"),
        ({"dimension": [100, 1]}, "do not fit in dimension 1"),
        ({"snrs": "3,2"}, "not '3,2'"),
        ({"seeds": "1:50"}, "seeds must be a number"),
        ({"seeds": [1, 1]}, "twice"),
        ({"seeds": 1e9}, "exceed the limit"),
        ({"device": "gpu"}, "stored"),
        ({"tolerance": 1}, "tolerance must be between"),
    ],
)
def test_bad_sweeps(changes, message):
    with pytest.raises(ValueError, match=message):
        sweep(**changes)


@pytest.mark.parametrize(
    "name", ["../up", "a b", "a;rm", "{x}", "a,b", "-rf", "=1", "a\n", "x" * 65]
)
def test_names_cannot_escape(name):
    with pytest.raises(ValueError, match="becomes a file name"):
        parse_config({"runs": {name: SWEEP}})


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "no runs, sweeps or limits"),
        ({"sweep": {}}, "did you mean 'sweeps'"),
        ({"runs": [SWEEP]}, "a name"),
        ({"runs": {"a": SWEEP | {"order": [3, 4]}}}, "move it under `sweeps`"),
        ({"runs": {"a": SWEEP}, "sweeps": {"A": SWEEP}}, "two experiments"),
        ({"runs": {"a": SWEEP}, "claims": True}, "must be figure1"),
    ],
)
def test_bad_files(config, message):
    with pytest.raises((ValueError, TypeError), match=message):
        parse_config(config)


def limit(**changes):
    return parse_config({"limits": {"mine": SWEEP | changes}, "seed": 3}).limits["mine"]


def test_a_limit_is_the_product_of_its_lists_without_repeats():
    found = limit(samples=["N", "N^2"], temperature=[0, "0.0", "1/M"], t_end="M^(1/2)")
    assert [(each["rule"], each["temperature"]) for each in found.points] == [
        (rule, heat) for rule in ("N", "N^2") for heat in (0, "1/M")
    ]
    assert (found.draws, found.seed) == (10_000, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"order": 2}, "limits: mine: .*order 3 or more"),
        ({"t_end": "1e9 M"}, "set t_end below"),
        ({"t_end": []}, "empty list"),
        ({"seeds": 10}, "unknown key 'seeds'"),
        ({"draws": 1e8}, "exceed the limit"),
    ],
)
def test_bad_limits(changes, message):
    with pytest.raises(ValueError, match=message):
        limit(**changes)
