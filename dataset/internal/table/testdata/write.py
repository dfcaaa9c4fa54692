"""Write the Parquet files of this folder, with PyArrow 23."""

from datetime import date
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

columns = {
    "int8": pa.array([-128, None, 127], pa.int8()),
    "uint32": pa.array([2**32 - 1, None, 0], pa.uint32()),
    "float16": pa.array(np.array([1.5, np.nan, -0.25], np.float16)),
    "decimal": pa.array([Decimal("12.50"), None, Decimal("-0.05")], pa.decimal128(9, 2)),
    "wide_decimal": pa.array([Decimal(7), None, Decimal(-100)], pa.decimal128(38, 9)),
    "date": pa.array([date(1969, 12, 31), None, date(2024, 2, 29)]),
    "timestamp": pa.array([-1, None, 10**6], pa.timestamp("us", "Europe/Paris")),
    "time": pa.array([1500, None, 86399000], pa.time32("ms")),
    "category": pa.array(["é", None, "b"]).dictionary_encode(),
    "binary": pa.array([b"\xff\x00", None, b"ab"]),
    "nothing": pa.nulls(3),
    "halves": pa.FixedSizeListArray.from_arrays(pa.array(np.arange(6, dtype=np.float16)), 2),
    "flags": pa.array([[True, False], None, [False, False]], pa.large_list(pa.bool_())),
    "nested": pa.array([[[1, 2], [3, 4]], None, []]),
    "order": pa.array([{"item": "tea", "from": {"x": 1}, "to": {"x": 2}}, None, {"item": "jam", "from": {"x": 3}, "to": {"x": 4}}]),
}
pq.write_table(pa.table(columns), "types.parquet", row_group_size=2, store_decimal_as_integer=True, store_schema=False)
nothing = pa.array([], pa.int64())
pq.write_table(pa.table({"source": nothing, "target": nothing}), "empty.parquet", store_schema=False)

# Spark ML's VectorUDT.
indices, values = (pa.list_(pa.field("element", kind, nullable=False)) for kind in (pa.int32(), pa.float64()))
vector = pa.struct([pa.field("type", pa.int8(), nullable=False), ("size", pa.int32()), ("indices", indices), ("values", values)])
vectors = pa.array([(0, 4, [1, 3], [0.5, 2]), (1, None, None, [1, 2, 3, 4]), (0, 4, [], []), None], vector)
pq.write_table(pa.table({"features": vectors, "id": list("abcd")}), "spark.parquet", store_schema=False)
