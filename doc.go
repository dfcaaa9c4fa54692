// Package kerf is the root of a partition-parallel trainer for graph neural
// networks. Programs load graphs with package dataset and run trained models
// with package models; the commands are under cmd.
package kerf
