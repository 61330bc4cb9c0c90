package entry

import (
	"fmt"
	"io"

	"gopack/internal/module"
)

// Shim answers the collection's action plugin, which sends the arguments on standard input.
func Shim(registry module.Registry, stdin io.Reader) module.Result {
	request, err := readShimRequest(stdin)
	if err != nil {
		return module.Failure(err)
	}
	return answer(registry, request)
}

func readShimRequest(stdin io.Reader) (module.Request, error) {
	request, err := readRequest(stdin)
	if err != nil {
		// The rest is read too, because the sender would treat a closed pipe as a lost connection.
		_, _ = io.Copy(io.Discard, stdin)
		return request, fmt.Errorf("cannot read the task's arguments: %w", err)
	}
	return request, nil
}
