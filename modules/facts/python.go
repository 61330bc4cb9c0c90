package facts

import (
	"encoding/json"
	"fmt"
	"slices"
)

// pythonProbe imports few modules, to be fast. It imports nothing from the working directory.
const pythonProbe = `import sys
sys.path[:] = [folder for folder in sys.path if folder]
try:
    import _ssl
    tls = "true"
except ImportError:
    tls = "false"
print('[%d, %d, %d, "%s", %d]' % tuple(sys.version_info))
print(tls)
print(sys.implementation.name if hasattr(sys, "implementation") else sys.subversion[0])
print(sys.executable)`

func pythonFacts(g *gatherer) facts {
	if python, known := g.pythonFacts()["python"]; known {
		return facts{"python": python}
	}
	return nil
}

// pythonFacts describes the Python that runs what we do not serve. Roles use it to pick packages for that Python.
func (g *gatherer) pythonFacts() facts {
	g.pythonOnce.Do(func() {
		if !g.call.HasFallback {
			return
		}
		output, _ := g.run(slices.Concat(g.call.Python, []string{"-c", pythonProbe})...)
		lines := splitLines(output)
		var v []any
		if len(lines) < 4 || json.Unmarshal([]byte(lines[0]), &v) != nil || len(v) != 5 {
			g.warn("The Python facts are missing: %v did not report its version.", g.call.Python)
			return
		}
		g.python = facts{
			"python_version": fmt.Sprintf("%v.%v.%v", v[0], v[1], v[2]),
			"python": facts{
				"version":      facts{"major": v[0], "minor": v[1], "micro": v[2], "releaselevel": v[3], "serial": v[4]},
				"version_info": v, "has_sslcontext": lines[1] == "true", "type": lines[2], "executable": lines[3],
			},
		}
	})
	return g.python
}
