"""Print the median seconds of a peer's pass over a whole graph, without gradients.

    inference_peer.py dgl|pyg --dataset GRAPH.npz --gnn ...    the flags of peers.py
    inference_peer.py onnx GRAPH.npz MODEL.onnx

The graph is built and the first pass is run outside the time.
"""

import os
import statistics
import sys
import timeit
from collections.abc import Callable

import numpy as np
import peers
import torch

CORES = len(os.sched_getaffinity(0))


def with_onnx(dataset: str, model: str) -> Callable[[], object]:
    import onnxruntime

    data, options = np.load(dataset), onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False  # with them, 24 GiB are too few
    inputs = {"x": data["x"], "edge_index": np.stack(peers.symmetric(data, len(data["y"])).nonzero()).astype(np.int64)}
    session = onnxruntime.InferenceSession(model, options)
    return lambda: session.run(None, inputs)


def with_torch() -> Callable[[], object]:
    flags = peers.parse_flags()
    torch.set_num_threads(CORES)
    torch.set_grad_enabled(False)
    data = np.load(flags.dataset)
    x, connect = torch.from_numpy(data["x"]), peers.with_dgl if flags.peer == "dgl" else peers.with_pyg
    graph, convolution = connect(peers.symmetric(data, len(x)), flags.gnn)
    network = peers.Network(convolution, x.shape[1], int(data["y"].max()) + 1, flags).eval()
    return lambda: network([graph] * flags.layers, x)


if __name__ == "__main__":
    forward = with_onnx(*sys.argv[2:]) if sys.argv[1] == "onnx" else with_torch()
    print(statistics.median(timeit.repeat(forward, number=1, repeat=4)[1:]))
