package docker

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gopack/internal/moduletest"
)

const (
	shop      = "{name: shop, debug: true, ipam_config: [{subnet: 10.0.0.0/24}], "
	onTheShop = `{"Aliases":["db"],"IPAMConfig":{"IPv4Address":"10.0.0.7"}}`
)

// newShop returns a daemon that has the network shop, with the container web on it.
func newShop(t *testing.T) *fakeDaemon {
	d := newFakeDaemon(t)
	expectStrings(t, d.network.Changes(shop+"labels: {v: old}}").Strings("actions"), "create the network shop")
	d.container.Changes(web("networks: [{name: shop, ipv4_address: 10.0.0.7, aliases: [db]}]"))
	return d
}

func TestAChangedNetworkKeepsItsMembers(t *testing.T) {
	d := newShop(t)
	d.network.Unchanged("{name: shop, internal: false}")
	result := d.network.Changes(shop + "internal: true}")
	if got := result.Get("[actions,diff.after,network.Internal]").Raw; got != `[["replace the network shop"],{"internal":true},true]` {
		t.Errorf("got %s", got)
	}
	d.expect("containers", "web", "NetworkSettings.Networks.shop", onTheShop)
	d.network.Changes("{name: shop, state: absent}")
	d.expect("containers", "web", "NetworkSettings.Networks", "{}")
	d.network.Fails("{name: bridge, state: absent}", "one of Docker's own networks")
	d.network.Fails("{name: shop, ipam_config: [{subnet: 10.0.0.0}]}", "not a valid CIDR")
}

func TestARefusedNetworkBringsTheOldOneBack(t *testing.T) {
	d := newShop(t)
	d.refuse = func(_ string, body gjson.Result) string { return body.Get("Labels.refuse").Str }
	if d.network.Fails(shop+"labels: {refuse: no way}}", "cannot replace the network shop: no way", "The old network is back").Changed() {
		t.Error("a change that was undone is reported")
	}
	d.network.Unchanged(shop + "labels: {v: old}}")
	d.expect("containers", "web", "NetworkSettings.Networks.shop", onTheShop)
}

func TestTheNextRunRecoversANetwork(t *testing.T) {
	for _, request := range []string{"DELETE /networks/shop", "POST /networks/create", "POST /networks/shop/connect"} {
		d := newShop(t)
		d.failFrom(request)
		d.network.Fails(shop+"labels: {v: new}}", "the next run will try again")
		d.refuse = nil
		expectStrings(t, d.network.Changes(shop+"labels: {v: old}}").Strings("actions"), "recovered shop")
		d.expect("containers", "web", "NetworkSettings.Networks.shop", onTheShop)
	}
}

func TestANetworkReplacementOfRelease01IsUndone(t *testing.T) {
	d := newShop(t)
	d.network.Changes("{name: shop, state: absent}")
	d.leaveFromRelease01("network", "shop", `{"Members": {"web": `+onTheShop+`}, "Request": {"CheckDuplicate": true, "Name": "shop",
		"Driver": "bridge", "EnableIPv4": null, "ConfigFrom": {"Network": ""}, "Labels": {"v": "old"},
		"IPAM": {"Driver": "default", "Options": null, "Config": [{"Subnet": "10.0.0.0/24"}]}}}`)
	expectStrings(t, d.network.Changes(shop+"labels: {v: old}}").Strings("actions"), "recovered shop")
	d.expect("containers", "web", "NetworkSettings.Networks.shop", onTheShop)
}

func TestConnected(t *testing.T) {
	d := newShop(t)
	d.container.Changes("{name: job, image: app}")
	result := d.network.Unchanged(shop + "connected: [lost], appends: true}")
	expectStrings(t, result.Strings("warnings"), "There is no container lost to connect to shop.")
	result = d.network.Changes(shop + "labels: {v: new}, connected: [job, job]}")
	expectStrings(t, result.Strings("actions"), "replace the network shop", "connect job to shop", "disconnect web from shop")
	d.expect("containers", "web", "NetworkSettings.Networks", "{}")
}

func TestAVolumeIsMadeAgainOnlyWhenAsked(t *testing.T) {
	d := newFakeDaemon(t)
	d.volume.Changes("{name: data, driver_options: {size: 1}}")
	if kept := d.volume.Unchanged("{name: data, labels: {a: b}}"); !strings.Contains(kept.Get("warnings").Raw, "though labels changed") {
		t.Errorf("got %s", kept.Raw)
	}
	const relabel = "{name: data, labels: {a: b}, recreate: options-changed}"
	d.container.Changes(web(`volumes: ["data:/d"]`))
	d.volume.Fails(relabel, "in use by web")
	d.container.Changes(web("state: absent"))

	d.changes()
	d.refuse = func(request string, _ gjson.Result) string {
		return map[string]string{"POST /volumes/create": "no way"}[request]
	}
	d.volume.Fails(relabel, "no way", "The volume is as it was")
	expectStrings(t, d.changes(), "POST /volumes/create")

	d.refuse = nil
	if got := d.volume.Changes(relabel).Get("volume.Labels.a").Str; got != "b" {
		t.Errorf("got the label %q", got)
	}
	expectStrings(t, d.changes(), "POST /volumes/create", "DELETE /volumes/data.gopack-new", "DELETE /volumes/data", "POST /volumes/create")
	d.volume.Changes("{name: data, state: absent}")
}

func TestANameThatCannotBeInspected(t *testing.T) {
	d := newFakeDaemon(t)
	for kind, task := range map[string]*moduletest.Task{"containers": d.container, "networks": d.network, "volumes": d.volume} {
		task.Fails(`{name: "a\nb"}`, "cannot name")
		task.Unchanged(`{name: "a\nb", state: absent}`)
		d.add(kind, object{"Name": map[string]string{"containers": "/"}[kind] + "a\nb"})
		task.Fails(`{name: "a\nb", state: absent}`, "cannot name")
	}
}
