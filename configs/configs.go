// Package configs embeds the recipes: settings that suit some kind of data.
// docs/training.md describes their format.
package configs

import "embed"

// Recipes holds a YAML file per recipe.
//
//go:embed *.yaml
var Recipes embed.FS
