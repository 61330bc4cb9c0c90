package quadlet

import (
	"errors"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
)

func convergeService(*module.Call, *podman.Client, *wantedFile) (converge.Outcome, error) {
	return converge.Outcome{}, errors.New("quadlet_state has not moved to the runner yet")
}
