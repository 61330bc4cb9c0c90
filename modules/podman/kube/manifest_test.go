package kube

import (
	"strings"
	"testing"

	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

const shop = `kind: Secret
metadata: {name: key}
data: {password: aHVudGVyMg==}
---
kind: Service
spec: {ports: 80}
---
kind: List
items:
- {kind: ConfigMap, metadata: {name: used}, data: {A: "1"}}
- {kind: ConfigMap, metadata: {name: web}, data: {A: "2"}}
---
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
      - {name: c, image: web, imagePullPolicy: Always, envFrom: [{configMapRef: {name: used}}]}
      volumes: [{name: v, secret: {secretName: key}}]
`

func parse(t *testing.T, text string) Manifest {
	manifest, err := Parse("shop.yml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return manifest
}

func TestAWorkloadDependsOnWhatItNames(t *testing.T) {
	manifest := parse(t, shop)
	web := manifest.find("Deployment", "web")
	if used := append(manifest.usedBy(web, "ConfigMap"), manifest.usedBy(web, "Secret")...); len(used) != 2 || used[0].name() != "used" || used[1].name() != "key" {
		t.Errorf("it uses:\n%s", used.text())
	}
	for pod, want := range map[string]bool{"web-pod": true, "web-pod-0": true, "web": false, "web-pod-": false, "web-pod-old": false} {
		if web.makes(pod) != want {
			t.Errorf("makes(%s) is not %t", pod, want)
		}
	}
	if text := web.neverPulling(func(string) bool { return true }); strings.Contains(text, "Always") || !strings.Contains(text, "imagePullPolicy: Never") {
		t.Error(text)
	}
}

func TestSpellingDoesNotCount(t *testing.T) {
	saved := "\ufeff# The shop.\r\n---\r\n" + strings.ReplaceAll(strings.Replace(shop, "name: c, image: web", "image: 'web', name: c", 1), "\n", "\r\n") + "---"
	if got, want := parse(t, saved).text(), parse(t, shop).text(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	plain := parse(t, "{kind: Secret, metadata: {name: key}, stringData: {password: hunter2}}")
	if plain[0].digest() != parse(t, shop)[0].digest() {
		t.Error("data and stringData differ")
	}
}

func TestBadYAMLIsRefusedWithItsFileAndWithoutItsSecrets(t *testing.T) {
	h := hosttest.New(t)
	for text, cause := range map[string]string{
		"kind: Pod\n\tmetadata: x": "line 2",
		"just text":                "has no kind",
		"kind: Pod":                "no metadata.name",
		"":                         "has no Pod",
		shop + "---\n" + shop:      "twice",
		"{kind: Secret, metadata: {name: a}, data: hunter2}":         "cannot unmarshal",
		"{kind: Secret, metadata: {name: a}, data: !!int 'hunter2'}": "cannot decode",
	} {
		h.Write("/srv/shop.yml", text)
		if result := moduletest.New(h, Play).Fails("{state: started, kube_file: $ROOT/srv/shop.yml}", "shop.yml", cause); strings.Contains(result.Raw, "hunter2") {
			t.Error(result.Raw)
		}
	}
}
