"""Write the graph that an edge run with times trained on as an .npz for peers.py.

    rows_graph.py MODEL.onnx.parquet predictions.csv OUT.npz

Training computes only the rows of its own period, so the later ones are left out.
"""

import sys

import numpy as np
import pandas as pd


def main() -> None:
    labels = pd.read_csv(sys.argv[2]).query("split == 'train'").label.to_numpy()
    rows = pd.read_parquet(sys.argv[1])[: len(labels)]
    targets = np.repeat(np.arange(len(rows)), rows.sources.map(len))
    edges = np.stack([np.concatenate(rows.sources), targets])
    np.savez(sys.argv[3], x=np.stack(rows.x), y=labels, train_idx=np.arange(len(rows)), edge_index=edges, directed=True)


if __name__ == "__main__":
    main()
