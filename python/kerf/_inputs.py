"""Data in memory becomes files, which is all that the commands read."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kerf._commands import InputError, flag, flags

DATA_KEYWORDS = ("dataset", "nodes", "edges", "features", "tables")


def arguments(keywords: Mapping[str, Any], folder: Path) -> list[str]:
    """Return the flags for keywords, after saving in folder the data that is no file yet."""
    spelt = flags({keyword: value for keyword, value in keywords.items() if keyword not in DATA_KEYWORDS})
    for keyword in DATA_KEYWORDS:
        for name, data in named_pieces(keyword, keywords.get(keyword)).items():
            spelt.append(flag(keyword, data if isinstance(data, str) else save(data, folder, name)))
    return spelt


def named_pieces(keyword: str, value: Any) -> Mapping[str, Any]:
    """A list stands for a repeated flag, and a dict gives tables their names."""
    if value is None:
        return {}
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return {f"{keyword}-{number}": piece for number, piece in enumerate(value, 1)}
    return {keyword: value}


def save(data: Any, folder: Path, name: str) -> str:
    if isinstance(data, os.PathLike):
        return os.fspath(data)
    if Path(name).name != name:
        raise InputError(f"{name!r} cannot be the name of a table, since it is no file's name")
    if isinstance(data, np.ndarray):
        path = folder / f"{name}.npy"
        np.save(path, data)
    elif hasattr(data, "write_parquet"):  # polars
        path = folder / f"{name}.parquet"
        data.write_parquet(path)
    elif hasattr(data, "to_parquet"):  # pandas
        path = folder / f"{name}.parquet"
        try:
            with_plain_columns(data).to_parquet(path, engine="pyarrow")
        except pa.ArrowException as error:
            raise InputError(f"{name}: Parquet cannot hold the data frame: {error}") from error
    elif hasattr(data, "edge_index"):  # PyG
        path = folder / f"{name}.npz"
        np.savez(path, **arrays_of(data))
    else:
        raise InputError(f"{name}: a {type(data).__name__} is no path, data frame, NumPy array or PyG Data")
    return str(path)


def with_plain_columns(frame: Any) -> Any:
    """Parquet cannot hold 7 beside "7a", nor the bins of `cut`, so such a column goes as text, as it would in a CSV file."""
    if frame.columns.has_duplicates:
        raise InputError(f"a data frame has two columns named {frame.columns[frame.columns.duplicated()][0]!r}")
    frame = frame.copy(deep=False)
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.PeriodDtype):  # which would be stored as a count
            frame[name] = frame[name].dt.to_timestamp()
        elif isinstance(getattr(dtype, "categories", frame[name]).dtype, pd.IntervalDtype):
            frame[name] = frame[name].astype(object).map(str, na_action="ignore")
    for name in frame.columns[frame.dtypes == "object"]:
        try:
            pa.array(frame[name], from_pandas=True)
        except (pa.ArrowException, OverflowError):
            frame[name] = frame[name].map(str, na_action="ignore")
    return frame


def arrays_of(data: Any) -> dict[str, Any]:
    """Return all of a Data's tensors, so that the command can name those that it does not use."""
    tensors = {name: value for name, value in data.to_dict().items() if hasattr(value, "numpy")}
    return {name: tensor.detach().cpu().to_dense().numpy() for name, tensor in tensors.items()}
