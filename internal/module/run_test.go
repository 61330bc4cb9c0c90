package module

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"gopack/internal/host/hosttest"
	"gopack/internal/option"
	"gopack/internal/value"
)

func runWith(t *testing.T, request Request, plan func(*Call) (*Plan, error)) (string, *NotServedError) {
	request.Name = "gopack.core.m"
	logic := Plans(func(call *Call, _ *struct{}) (*Plan, error) { return plan(call) })
	registry := Registry{{Name: "m", Options: option.Table{{Name: "password", Secret: true}}, Lacks: []string{"rare"}, Logic: logic}}
	result, declined := registry.Run(hosttest.New(t).Host, request)
	encoded, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded), declined
}

func TestCheckModeIsThePlanWithoutTheApply(t *testing.T) {
	for _, check := range []bool{false, true} {
		applied := false
		got, _ := runWith(t, Request{Check: check, Diff: true}, func(*Call) (*Plan, error) {
			return &Plan{Changed: true, Diffs: []Diff{{Before: "a", After: "b"}}, Apply: func() error { applied = true; return nil }}, nil
		})
		if applied == check || got != `{"changed":true,"diff":{"before":"a","after":"b"}}` {
			t.Errorf("check %v: applied %v, result %s", check, applied, got)
		}
	}
}

func TestAPanicIsOneResultWithoutSecrets(t *testing.T) {
	request := Request{Arguments: value.NewDict().Set("password", "hunter2")}
	got, _ := runWith(t, request, func(*Call) (*Plan, error) { panic("lost hunter2") })
	if !strings.Contains(got, `"failed":true`) || !strings.Contains(got, "lost "+Masked) || strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	const secret = "hunter\"2\n"
	got, _ := runWith(t, Request{Arguments: value.NewDict().Set("password", secret)}, func(call *Call) (*Plan, error) {
		call.Result["deep"] = map[string][]string{"list": {"x" + secret}}
		call.Warn("%s", strings.TrimSpace(secret))
		return nil, fmt.Errorf("refused %q", secret)
	})
	if strings.Contains(got, "hunter") || strings.Count(got, Masked) != 3 {
		t.Error(got)
	}
}

func TestAWholeFloatStaysAFloatThroughMasking(t *testing.T) {
	got, _ := runWith(t, Request{Arguments: value.NewDict().Set("password", "hunter2")}, func(call *Call) (*Plan, error) {
		call.Result["numbers"] = []any{value.Float(2), 2, 2.5}
		return nil, nil
	})
	if got != `{"changed":false,"numbers":[2.0,2,2.5]}` {
		t.Error(got)
	}
}

func TestOptionsBeyondUsAreDeclinedBeforeThePlan(t *testing.T) {
	for name, want := range map[string]string{"rare": "does not support the option rare", "pasword": "did you mean password?"} {
		got, declined := runWith(t, Request{Arguments: value.NewDict().Set(name, "x")}, nil)
		if declined == nil || !strings.Contains(got, want) {
			t.Errorf("%s: %s", name, got)
		}
	}
}
