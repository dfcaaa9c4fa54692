// Command predict runs a trained model on a graph, once or as a server.
package main

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kerf-gnn/kerf/cmd/internal/predict"
	"github.com/kerf-gnn/kerf/dataset/dataflags"
	"github.com/kerf-gnn/kerf/internal/cli"
	"github.com/kerf-gnn/kerf/internal/fault"
)

func main() { cli.Main(root()) }

const outUsage = "the CSV `file` to write, or a .parquet one (default: standard output)"

func root() *cobra.Command {
	var ranking predict.Ranking
	table := &ranking.Table
	command := &cobra.Command{
		Use:   "predict --model FILE (data flags | --part FILE)",
		Short: "Write a trained model's answer for each node of a graph",
		Example: "  predict --model runs/cora/student.safetensors --dataset cora --out cora.csv\n" +
			"  predict --model student.safetensors --nodes users.csv --edges follows.csv --ids u-17,u-993\n" +
			"  predict --model teacher.safetensors --edges ratings.csv --top 10 --ids user_id:7",
		Args: cli.Arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			write, ranksTop := table.Write, command.Flags().Changed("top")
			if ranksTop && ranking.Top < 1 {
				return fault.Inputf("--top %d: ask for at least 1", ranking.Top)
			}
			if ranksTop || ranking.Similar != "" || ranking.Neighbours != nil {
				write = ranking.Write
			}
			return write(command.Context(), command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.StringVar(&table.Out, "out", "", outUsage)
	flags.BoolVar(&table.Probabilities, "probabilities", false, "add a calibrated column p_<class> for each class")
	flags.BoolVar(&table.Logits, "logits", false, "add a column logit_<class> for each class")
	flags.StringSliceVar(&table.IDs, "ids", nil, "predict only the nodes with these `ids`, from their neighbourhood alone")
	flags.IntVar(&ranking.Top, "top", 0, "for a recommend or link model, list the `N` best targets of each source, or of --ids")
	flags.StringSliceVar(&ranking.Neighbours, "neighbours", nil, "list those of a new source, which has only the targets with these `ids`")
	flags.StringVar(&ranking.Similar, "similar", "", "list the nodes of its kind that are most like the one with this `id`; 20, or --top")
	bindSource(flags, &table.Source)
	cli.ShowFirst(command, "model", "nodes", "edges", "tables", "dataset", "out", "ids", "probabilities", "top", "similar", "allow-drift")

	command.AddCommand(explainCommand(), serveCommand())
	return command
}

func explainCommand() *cobra.Command {
	var table predict.Table
	command := &cobra.Command{
		Use:     "explain --model FILE --ids LIST (data flags | --part FILE)",
		Short:   "List the columns and the neighbours that moved some answers most",
		Example: "  predict explain --model student.safetensors --nodes users.csv --edges follows.csv --ids u-17,u-993",
		Args:    cli.Arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			return table.Explain(command.Context(), command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&table.IDs, "ids", nil, "the `ids` of the nodes whose answers are to be explained")
	flags.StringVar(&table.Out, "out", "", outUsage)
	bindSource(flags, &table.Source)
	cli.ShowFirst(command, "model", "ids", "nodes", "edges", "tables", "dataset", "out")
	return command
}

func serveCommand() *cobra.Command {
	var server predict.Server
	command := &cobra.Command{
		Use:   "serve --model FILE (data flags | --part FILE)",
		Short: "Answer over HTTP, for known nodes and new ones",
		Example: "  predict serve --model runs/cora/student.safetensors --dataset cora\n" +
			`  curl localhost:8080/predict -d '{"ids": ["35"]}'`,
		Args: cli.Arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			return server.Serve(command.Context(), command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.StringVar(&server.Listen, "listen", "127.0.0.1:8080", "the `address` to listen on; port 0 takes a free one")
	flags.DurationVar(&server.Timeout, "timeout", 10*time.Second, "the longest that a request may take")
	bindSource(flags, &server.Source)
	cli.ShowFirst(command, "model", "nodes", "edges", "tables", "dataset", "listen", "timeout", "allow-drift")
	return command
}

func bindSource(flags *pflag.FlagSet, source *predict.Source) {
	flags.SortFlags = false
	flags.StringVar(&source.Model, "model", "", "a run's .safetensors `file`, or its int8 export")
	flags.StringVar(&source.Part, "part", "", "a part `file` of a partition: its own nodes, with cut edges dropped")
	flags.Var(cli.Budget(&source.MemoryBudget), "memory-budget",
		"memory for this process, such as 512MiB, met by using the disk; auto is what the machine has")
	flags.BoolVar(&source.AllowDrift, "allow-drift", false, "go on although a column or the degrees no longer look as they did in training")
	cli.Group(flags, "Prediction")
	dataflags.Bind(flags, &source.Data)
	cli.Group(flags, "Data")
}
