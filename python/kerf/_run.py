"""Training, and what can be asked of a finished run."""

import json
import os
import shutil
import tempfile
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from kerf import _inputs
from kerf._commands import InputError, call, flags

if TYPE_CHECKING:
    import torch

Role = Literal["teacher", "student"]
AnyPath = str | os.PathLike[str]


class Run:
    """A run's folder, whether `fit` or the command made it. By default a method uses the last model that was trained."""

    def __init__(self, folder: AnyPath) -> None:
        self.folder = Path(folder).absolute()

    def __repr__(self) -> str:
        return f"kerf.Run({str(self.folder)!r})"

    def __fspath__(self) -> str:
        """Let a run stand for its folder, as in `init_from=run`."""
        return str(self.folder)

    def _file(self, name: str, remedy: str) -> Path:
        if not (self.folder / name).exists():
            raise InputError(f"{self.folder} has no {name}: {remedy}")
        return self.folder / name

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        path = self._file("summary.json", "it is no run's folder, or the run must first be finished with kerf.resume")
        summary: dict[str, Any] = json.loads(path.read_bytes())
        return summary

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The rows of predictions.csv, or for task="recommend" of recommendations.csv."""
        return table_from("coordinator", ["export", str(self.folder)], {"format": "parquet"}, quiet=True)

    @cached_property
    def embeddings(self) -> pd.DataFrame:
        """Those of task="link"."""
        return pd.read_parquet(self._file("embeddings.parquet", 'train with task="link"'))

    def model_file(self, model: Role | None = None) -> Path:
        last = "student" if "student" in self.summary else "teacher"
        return self.folder / f"{model or last}.safetensors"

    def predict(self, dataset: Any = None, *, model: Role | None = None, quiet: bool = False, **keywords: Any) -> pd.DataFrame:
        """Run `predict` on some data, given as to `fit`."""
        return table_from("predict", [], {"model": self.model_file(model), "dataset": dataset, **keywords}, quiet)

    def explain(self, dataset: Any = None, *, model: Role | None = None, quiet: bool = False, **keywords: Any) -> pd.DataFrame:
        """Run `predict explain` for some `ids`."""
        return table_from("predict", ["explain"], {"model": self.model_file(model), "dataset": dataset, **keywords}, quiet)

    def export(self, *, quiet: bool = False, **keywords: Any) -> None:
        """Run `coordinator export`, which needs `format` and `out`."""
        call("coordinator", ["export", str(self.folder), *flags(keywords)], quiet)

    def to_pyg(self, model: Role | None = None) -> "torch.nn.Module":
        """Return a module that takes unscaled `x` and `edge_index`, and returns logits. Its `about` describes the model."""
        from kerf import pyg  # PyTorch is optional, and slow to import

        return pyg.load_scaling(self.model_file(model))


def table_from(command: str, words: list[str], keywords: dict[str, Any], quiet: bool) -> pd.DataFrame:
    with tempfile.TemporaryDirectory(prefix="kerf-") as folder:
        out = keywords.pop("out", None) or Path(folder, "answers.parquet")
        if Path(out).suffix != ".parquet":
            raise InputError(f"out={str(out)!r} must end in .parquet; for another format, save the data frame")
        call(command, [*words, *_inputs.arguments({**keywords, "out": out}, Path(folder))], quiet)
        return pd.read_parquet(out)


def fit(dataset: Any = None, *, out: AnyPath | None = None, quiet: bool = False, **keywords: Any) -> Run:
    """Run `coordinator`, with its flags as keywords.

    `nodes`, `edges` and `features` take a pandas or polars data frame, a path, or a list of them; `tables` also a dict
    of data frames by name; `dataset` a name, a path or a PyG `Data`.
    """
    run = Run(out or Path("runs", time.strftime("%Y%m%d-%H%M%S-") + os.urandom(2).hex()))
    run.folder.parent.mkdir(parents=True, exist_ok=True)
    # A resumed run and an export read the data again, so its copy outlives this call.
    copies = Path(tempfile.mkdtemp(prefix=f"{run.folder.name}-data-", dir=run.folder.parent))
    settings = run.folder / "config.yaml"
    taken = settings.exists()
    try:
        call("coordinator", ["train", *_inputs.arguments({"dataset": dataset, "out": run.folder, **keywords}, copies)], quiet)
    finally:
        if taken or not settings.exists() or not any(copies.iterdir()):
            shutil.rmtree(copies)
    return run


def resume(folder: AnyPath, *, quiet: bool = False, **keywords: Any) -> Run:
    """Run `coordinator resume`, to go on after an interrupt."""
    run = Run(folder)
    call("coordinator", ["resume", str(run.folder), *flags(keywords)], quiet)
    return run
