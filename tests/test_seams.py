"""A new kind of term, and a record that no estimator made, work with all that reads a fit."""

from dataclasses import dataclass, replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from plans import fitted

from adjnet import AdjNet, diagnostics, load, plots
from adjnet.estimators.base import as_plan
from adjnet.inputs.tables import read_frame
from adjnet.results import storage
from adjnet.results.overview import overview
from adjnet.results.rating import as_frame, rating_tables
from adjnet.terms import learning
from adjnet.terms.protocol import Column, Lookup
from adjnet.terms.tables import REFUSE


@dataclass(frozen=True)
class Parity(Column):
    name: str
    base: int
    kind, rows = "parity", ["even", "odd"]

    @classmethod
    def learn(cls, name, summary, settings):
        return cls(name, 0) if name == "house" else None

    def locate(self, frame, unseen=REFUSE):
        return lambda rows: frame.numeric(self.name)[rows] % 2

    def based(self, level):
        return replace(self, base=self.rows.index(level))


def test_a_new_kind_needs_only_its_class_and_a_place_in_the_list(monkeypatch, tmp_path):
    for module in learning, storage:
        monkeypatch.setattr(module, "KINDS", [Parity, *learning.KINDS])
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"house": rng.integers(1, 99, 500), "area": rng.choice(list("abc"), 500)})
    y = rng.normal(X["house"] % 2 * 3.0, 0.1)
    model = AdjNet(1e-4, categorical=["house"], interactions=[("house", "area")]).fit(X, y)
    model.save(tmp_path / "model.json")
    table = load(tmp_path / "model.json").rating_table({"house": "odd"}).set_index("level")
    assert abs(table["coefficient"]["even"] + 3) < 0.1 and "even × a" in table.index
    assert len(diagnostics.bootstrap(model, X, y, samples=3)) == len(table)
    assert plots.relativities(model, "house").get_xticklabels()[1].get_text() == "odd"
    plt.close("all")


def test_the_tables_rate_as_predict_does():
    model, X, _ = fitted()
    for base in None, {"age": 20, "power": 4.5, "fuel": None}:
        eta = sum(table.eta(read_frame(X)) for table in rating_tables(model.fitted_, base))
        np.testing.assert_allclose(np.exp(eta), model.predict(X), rtol=1e-12)


def test_a_record_of_look_up_tables_with_intervals_and_no_penalty(tmp_path):
    model, X, y = fitted(interactions=None)
    own, record = model.terms_.axes, model.fitted_
    age = own["age"].coarsened(np.ones(own["age"].size), 4)
    lookups = Lookup((own["age"],)), Lookup((age, own["fuel"], own["garage"]))
    terms = replace(model.terms_, members=lookups)
    effects = np.random.default_rng(0).normal(size=terms.layout.size)
    by_slot = {k: 1 + effects**2 for k, v in vars(record.sums).items() if np.ndim(v)}
    figures = {"credibility": 0 * effects + 0.5, "lower": effects - 1, "upper": effects + 2}
    record = replace(record, terms=terms, effects=effects, coef=effects, figures=figures)
    record = replace(record, sums=replace(record.sums, **by_slot), tuning=None)

    storage.save(storage.describe(record, record.parameters), tmp_path / "model.json")
    again = storage.read(tmp_path / "model.json", storage.models(lambda found, _: found))
    tables = rating_tables(again, {"age": 30})
    eta = sum(table.eta(read_frame(X)) for table in tables)
    np.testing.assert_allclose(np.exp(eta), record.predict(X), rtol=1e-12)
    table = as_frame(again.family.link, tables)
    np.testing.assert_allclose(table["relativity_upper"] / table["relativity"], np.exp(2))
    assert (table["credibility"] == 0.5).all() and "5 × 4 × 2 cells" in str(overview(again, tables))
    as_plan(again, "The test").to_excel(tmp_path / "plan.xlsx")
    assert diagnostics.deviance(again, X, y) > 0
