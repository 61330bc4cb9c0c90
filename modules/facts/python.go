package facts

import (
	"encoding/json"
	"fmt"

	"gopack/internal/python/hostpython"
)

// pythonProbe imports little, so that it costs little more than Python's start, and nothing from the working directory.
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

func pythonFacts(h *host) facts {
	if python, known := h.pythonFacts()["python"]; known {
		return facts{"python": python}
	}
	return nil
}

// pythonFacts describes the Python that runs what we do not serve. Roles use it to pick packages for that Python.
func (h *host) pythonFacts() facts {
	h.pythonOnce.Do(func() {
		if !h.call.HasFallback {
			return
		}
		python, err := hostpython.Find(h.call.Core())
		if err != nil {
			return
		}
		output, _ := h.run(append(python, "-c", pythonProbe)...)
		lines := splitLines(output)
		var v []any
		if len(lines) < 4 || json.Unmarshal([]byte(lines[0]), &v) != nil || len(v) != 5 {
			h.warn("The Python facts are missing: %v did not report its version.", python)
			return
		}
		h.python = facts{
			"python_version": fmt.Sprintf("%v.%v.%v", v[0], v[1], v[2]),
			"python": facts{
				"version":      facts{"major": v[0], "minor": v[1], "micro": v[2], "releaselevel": v[3], "serial": v[4]},
				"version_info": v, "has_sslcontext": lines[1] == "true", "type": lines[2], "executable": lines[3],
			},
		}
	})
	return h.python
}
