package collection

import (
	"encoding/json"
	"io"

	"gopack/internal/module"
	"gopack/internal/option"
)

// Describe writes the registry as JSON, for the tests that compare it with the peers' documentation.
func Describe(registry module.Registry, out io.Writer) error {
	type description struct {
		Peers, Lacks []string
		Options      option.Table
		Returns      []module.Return
		Converges    bool
	}
	all := map[string]description{}
	for _, m := range registry {
		all[m.Name] = description{Peers: m.Peers, Lacks: m.Lacks, Options: m.Options, Returns: m.Returns, Converges: m.Logic.Converges}
	}
	return json.NewEncoder(out).Encode(all)
}
