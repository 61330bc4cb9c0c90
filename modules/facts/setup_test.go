package facts

import (
	"runtime"
	"testing"

	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

func TestSetupReadsTheTasksHost(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("facts are gathered only on Linux")
	}
	h := hosttest.New(t)
	h.Env = append(h.Env, "LOGNAME=root", "WORD=old", "WORD=new")
	h.Write("/etc/os-release", "ID=debian\n")
	h.Write("/run/systemd/system/x", "")
	h.Write("/facts/app.fact", "[main]\nport=80\n")
	h.Answer("systemctl --version", "systemd 257 (257.1)\n+PAM\n")
	h.Answer("lsb_release -a", "Distributor ID:\tDebian\nRelease:\t13.1\n")
	result := moduletest.New(h, Setup).Unchanged(`{gather_subset: [min, systemd], fact_path: $ROOT/facts}`)
	for path, want := range map[string]string{
		"ansible_env.WORD": "new", "ansible_date_time.date": "2030-01-01", "ansible_user_dir": h.Path("/root"), "ansible_pkg_mgr": "apt",
		"ansible_service_mgr": "systemd", "ansible_systemd.version": "257", "ansible_lsb.major_release": "13", "ansible_local.app.main.port": "80",
	} {
		if got := result.Get("ansible_facts." + path).String(); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
