// Package configs embeds the recipes: settings that suit some kind of data.
// docs/training.md describes their format.
package configs

import "embed"

// Recipes holds a YAML file per recipe, and in races/ the candidates that compete with a recipe's model.
//
//go:embed *.yaml races
var Recipes embed.FS
