package entry

import (
	"context"
	"errors"
	"fmt"
	"os"

	"gopack/internal/host"
	"gopack/internal/module"
)

// Native answers Ansible's binary-module protocol: the one argument is a file of JSON arguments.
func Native(registry module.Registry, path string) module.Result {
	request, err := readRequestFile(path)
	if err != nil {
		return module.Failure(fmt.Errorf("cannot read the arguments in %s: %w", path, err))
	}
	return answer(registry, request)
}

func readRequestFile(path string) (module.Request, error) {
	file, err := os.Open(path)
	if err != nil {
		return module.Request{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxArguments {
		return module.Request{}, errOversized
	}
	return readRequest(file)
}

func answer(registry module.Registry, request module.Request) module.Result {
	if request.Name == "" {
		return module.Failure(errors.New("the arguments name no module: set _ansible_module_name"))
	}
	result, _ := registry.Run(host.Local(context.Background()), request)
	return result
}
