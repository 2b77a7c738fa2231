import os
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from adjnet import datasets
from adjnet.datasets import load_fremtpl2, motor_effects, motor_portfolio

POLICIES = pd.DataFrame(
    {
        "IDpol": [7, 3, 5],
        "ClaimNb": [3, 0, 1],
        "Exposure": [0.5, 1.2, 0.1],
        "Area": ["D", "B", "D"],
        "VehPower": [5, 6, 7],
        "VehAge": [0, 2, 9],
        "DrivAge": [55, 52, 18],
        "BonusMalus": [50, 50, 100],
        "VehBrand": ["B12", "B1", "B1"],
        "VehGas": ["Regular", "Diesel", "Diesel"],
        "Density": [1217, 54, 3],
        "Region": ["R82", "R22", "R22"],
    }
)
CLAIMS = pd.DataFrame({"IDpol": [7, 99, 7], "ClaimAmount": [100.0, 5.0, 20.5]})


@pytest.fixture
def folder(tmp_path):
    POLICIES.to_csv(tmp_path / "freMTPL2freq.csv")
    CLAIMS.to_parquet(tmp_path / "freMTPL2sev.parquet")
    return tmp_path


def test_the_seed_decides_the_portfolio():
    assert motor_portfolio(500).equals(motor_portfolio(500))
    assert not motor_portfolio(500).equals(motor_portfolio(500, seed=1))


@pytest.mark.parametrize("n_rows", [0, 1, 30])
def test_every_size_has_the_same_types_and_levels(n_rows):
    policies = motor_portfolio(n_rows)
    assert len(policies) == n_rows
    assert policies.dtypes.equals(motor_portfolio(1000).dtypes)


@pytest.mark.parametrize("n_rows", [-1, 2.5, "10"])
def test_a_bad_size_is_refused(n_rows):
    with pytest.raises(ValueError, match="n_rows"):
        motor_portfolio(n_rows)


def test_claims_and_amounts_follow_the_true_table_at_every_level():
    policies = motor_portfolio(300_000)
    claims, cost = datasets.BASE_FREQUENCY * policies["exposure"], datasets.BASE_SEVERITY
    for name, table in motor_effects().items():
        rows = table.set_index("level").loc[policies[name]]
        claims, cost = claims * rows["frequency"].to_numpy(), cost * rows["severity"].to_numpy()
    errors = pd.DataFrame(
        {
            "count": policies["claims"] - claims,
            "count_variance": claims,
            "cost": policies["amount"] / cost - policies["claims"],
            "cost_variance": policies["claims"] / 2,
        }
    )
    for name in motor_effects():
        sums = errors.groupby(policies[name], observed=True).sum()
        for kind in ("count", "cost"):
            assert (sums[kind].abs() < 4.5 * np.sqrt(sums[f"{kind}_variance"])).all()
    assert ((policies["amount"] > 0) == (policies["claims"] > 0)).all()


def test_amounts_are_summed_per_policy(folder):
    policies = load_fremtpl2(folder)
    assert policies["ClaimAmount"].tolist() == [120.5, 0, 0]
    assert policies["PaidNb"].tolist() == [2, 0, 0]
    assert policies[list(POLICIES)].to_dict("list") == POLICIES.to_dict("list")


def test_openml_gives_the_same_frame_as_a_folder(folder, monkeypatch):
    quoted = POLICIES.assign(VehGas="'" + POLICIES["VehGas"] + "'")
    served = {41214: quoted.astype({"IDpol": float, "Area": "category"}), 41215: CLAIMS}
    monkeypatch.setattr(
        "adjnet.datasets.fetch_openml",
        lambda data_id, as_frame: SimpleNamespace(frame=served[data_id]),
    )
    pd.testing.assert_frame_equal(load_fremtpl2(), load_fremtpl2(folder))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="freMTPL2freq.csv"):
        load_fremtpl2(tmp_path)


def test_a_file_with_semicolons_is_explained(folder):
    POLICIES.to_csv(folder / "freMTPL2freq.csv", sep=";")
    with pytest.raises(ValueError, match="commas between"):
        load_fremtpl2(folder)


@pytest.mark.skipif(not os.environ.get("ADJNET_DATA"), reason="ADJNET_DATA names no data folder")
def test_the_real_files():
    policies = load_fremtpl2(os.environ["ADJNET_DATA"])
    assert len(policies) == 678_013
    assert not policies.isna().any(axis=None)
    assert policies["Region"].nunique() == 22
