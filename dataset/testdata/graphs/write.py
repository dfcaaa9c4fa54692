"""Write one small graph as networkx, igraph and SciPy save it. The files of Gephi and yEd only imitate those programs."""

import csv

import igraph
import networkx as nx
import scipy.io
import scipy.sparse

names = ["Zoë", 'Ann & "Lee"', "<c>", "007", "e", "alone"]
nodes = [
    dict(team="ab"[i % 2], age=20 + 1.5 * i, member=i < 2, fold=["train", "val", "test"][i // 2], joined=2000 + i)
    for i in range(len(names))
]
del nodes[3]["age"]
edges = [(0, 1, 2.5), (1, 2, 1.0), (3, 1, 4.0), (3, 4, 0.5)]

with open("nodes.csv", "w", newline="") as file:
    table = csv.DictWriter(file, ["id", *nodes[0]], lineterminator="\n")
    table.writeheader()
    table.writerows({"id": name, **node} for name, node in zip(names, nodes))
with open("edges.csv", "w", newline="") as file:
    rows = [("source", "target", "weight"), *((names[a], names[b], weight) for a, b, weight in edges)]
    csv.writer(file, lineterminator="\n").writerows(rows)

graph = nx.DiGraph()
graph.add_nodes_from(zip(names, nodes))
graph.add_weighted_edges_from((names[a], names[b], weight) for a, b, weight in edges)
nx.write_graphml(graph, "networkx.graphml")
nx.write_gexf(graph, "networkx.gexf")
nx.write_gml(graph, "networkx.gml")

other = igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")
other.vs["age"] = [node.get("age", float("nan")) for node in nodes]
other.write_graphml("igraph.graphml")
other.write_gml("igraph.gml")

matrix = nx.to_scipy_sparse_array(graph)
for layout in ["csr", "csc", "coo"]:
    scipy.sparse.save_npz(f"{layout}.npz", matrix.asformat(layout))
scipy.io.mmwrite("general.mtx", matrix)
scipy.io.mmwrite("symmetric.mtx", matrix + matrix.T, symmetry="symmetric")
