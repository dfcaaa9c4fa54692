// Package partition cuts a graph into parts, stores them in a folder, shares
// them among workers, and joins a worker's parts into the graph it computes on.
// Which node goes to which part is decided by partition/metis.
package partition
