"""The installed wheel, used as a notebook would use it."""

import signal
import subprocess
import sys
from pathlib import Path

import kerf
import numpy as np
import pandas as pd
import polars as pl
import pytest

QUICK = {"tune": 1, "graph_features": "none", "epochs": 30, "student_epochs": 60, "k": 2}


def tables(count: int = 600, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Customers pay others of their own segment, which their spend hints at."""
    random = np.random.default_rng(seed)
    segment = np.arange(count) % 3
    customers = pd.DataFrame({
        "id": 1000 + np.arange(count),
        "spend": 50 + 10 * segment + random.normal(0, 5, count),
        "town": random.choice(["hills", "coast"], count),
        "segment": np.array(["=home", "shop", "007"])[segment],
    })
    payer = np.repeat(np.arange(count), 4)
    payee = (payer + 3 * random.integers(1, count // 3, len(payer))) % count
    return customers, pd.DataFrame({"source": 1000 + payer, "target": 1000 + payee})


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def run(tmp_path_factory: pytest.TempPathFactory) -> kerf.Run:
    customers, payments = tables()
    return kerf.fit(nodes=customers, edges=payments, label_column="segment", out=tmp_path_factory.mktemp("runs") / "a", **QUICK)


def test_from_two_data_frames_to_predictions(capsys: pytest.CaptureFixture[str]) -> None:
    customers, payments = tables()
    new_customers, new_payments = tables(seed=1)
    run = kerf.fit(nodes=customers, edges=payments, label_column="segment")
    answers = run.predict(nodes=new_customers.drop(columns="segment"), edges=new_payments)

    joined = new_customers.merge(answers, left_on="id", right_on="node")
    assert len(joined) == len(new_customers)
    assert (joined.segment == joined.prediction).mean() > 0.9
    assert run.summary["teacher"]["test_accuracy"] > 0.9
    assert "epoch" in capsys.readouterr().out


def test_predictions_keep_the_users_ids_and_words(run: kerf.Run) -> None:
    customers, _ = tables()
    assert run.predictions.node.tolist() == customers.id.tolist()
    assert run.predictions.label.tolist() == customers.segment.tolist()


def test_polars_paths_and_lists_give_the_same_answers(run: kerf.Run) -> None:
    customers, payments = tables()
    customers.to_csv("customers.csv", index=False)
    halves = [pl.from_pandas(payments[:1000]), pl.from_pandas(payments[1000:])]
    answers = run.predict(nodes=Path("customers.csv"), edges=halves, probabilities=True)
    assert answers.prediction.tolist() == run.predictions.student.tolist()
    assert np.allclose(answers[["p_=home", "p_shop", "p_007"]].sum(axis=1), 1, atol=1e-5)
    assert run.predict(nodes=customers, edges=payments, ids=[1007, 1002]).node.tolist() == [1007, 1002]


def test_a_column_of_mixed_types_is_read_as_text(run: kerf.Run) -> None:
    customers, payments = tables()
    customers["id"] = [*customers.id[:-1], str(customers.id.iloc[-1])]
    assert run.predict(nodes=customers, edges=payments).prediction.tolist() == run.predictions.student.tolist()


def test_bins_are_categories_and_periods_are_dates() -> None:
    customers, payments = tables()
    months = pd.period_range("2020-01", periods=len(customers), freq="M")
    customers = customers.assign(band=pd.cut(customers.spend, 4), month=months)
    run = kerf.fit(nodes=customers, edges=payments, label_column="segment", **QUICK)
    kinds = {column["name"]: column["kind"] for column in run.summary["graph"]["inputs"]}
    assert (kinds["band"], kinds["month"]) == ("category", "date")


def test_a_run_stands_for_its_folder(run: kerf.Run) -> None:
    assert kerf.fit(init_from=run, k=1).predictions.split.tolist() == run.predictions.split.tolist()
    with pytest.raises(kerf.InputError, match="no run's folder"):
        kerf.Run("missing").predict()


def test_explain(run: kerf.Run) -> None:
    customers, payments = tables()
    reasons = run.explain(nodes=customers, edges=payments, ids=[1002])
    assert list(reasons.columns) == ["node", "kind", "name", "effect"]
    assert reasons[reasons.kind == "column"].name.iloc[0] == "spend"


def test_errors_are_exceptions_with_the_commands_message(run: kerf.Run) -> None:
    customers, payments = tables()
    with pytest.raises(kerf.InputError, match="did you mean --label-column"):
        kerf.fit(nodes=customers, edges=payments, label_colum="segment")
    with pytest.raises(ValueError, match="segmant"):
        kerf.fit(nodes=customers, edges=payments, label_column="segmant")
    assert not list(Path("runs").glob("*-data-*")), "a refused run leaves no copy of the data"
    with pytest.raises(kerf.InputError, match="spend.*--allow-drift"):
        run.predict(nodes=customers.assign(spend=customers.spend / 1000), edges=payments)


def test_a_pyg_data_goes_in_and_a_pyg_module_comes_out() -> None:
    import torch
    from torch_geometric.data import Data
    from torch_geometric.utils import remove_self_loops, to_undirected

    customers, payments = tables()
    place = torch.arange(len(customers))
    data = Data(
        x=torch.tensor(np.c_[customers.spend, customers.town == "hills"], dtype=torch.float32), y=place % 3,
        edge_index=to_undirected(remove_self_loops(torch.tensor(payments.to_numpy().T - 1000))[0]),
        train_mask=place < 300, val_mask=(place >= 300) & (place < 400), test_mask=place >= 400,
    )
    run = kerf.fit(data, feature_norm="standard", **QUICK)
    assert (run.predictions.split == "test").tolist() == data.test_mask.tolist()
    logits = run.predict(data, logits=True).filter(like="logit_").to_numpy()
    assert np.allclose(run.to_pyg()(data.x, data.edge_index).detach(), logits, atol=1e-4)


def test_an_interrupted_run_is_resumed() -> None:
    customers, payments = tables()
    customers.to_parquet("customers.parquet")
    payments.to_parquet("payments.parquet")
    cell = """import kerf, pandas as pd
kerf.fit(nodes=pd.read_parquet("customers.parquet"), edges=pd.read_parquet("payments.parquet"), label_column="segment",
         out="stopped", layers=2, hidden=16, epochs=2000, patience=0, student="none")"""
    with subprocess.Popen([sys.executable, "-c", cell], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as notebook:
        next(line for line in notebook.stdout or () if "epoch" in line)
        notebook.send_signal(signal.SIGINT)
        _, traceback = notebook.communicate()
    assert "KeyboardInterrupt: interrupted" in traceback
    assert not Path("stopped/summary.json").exists()
    assert kerf.resume("stopped").summary["teacher"]["epochs"] == 2000


def test_the_wheel_holds_the_commands_and_libmetis() -> None:
    coordinator = Path(sys.executable).with_name("coordinator")
    assert "--label-column" in subprocess.run([coordinator, "--help"], capture_output=True, text=True, check=True).stdout
    package = Path(kerf.__file__).parent
    assert package.is_relative_to(sys.prefix)
    linked = subprocess.run(["ldd", package / "bin/coordinator"], capture_output=True, text=True, check=True).stdout
    assert f"{package}/bin/../lib/libmetis" in linked
