package systemd

import "testing"

func TestMessagesAbout(t *testing.T) {
	const (
		loading  = "quadlet-generator[7]: Loading source unit file /etc/containers/systemd/web.container\n"
		ours     = `converting "web.container": unsupported key 'Imag' in group 'Container' in /etc/containers/systemd/web.container`
		theirs   = `converting "my-web.container": no Image or Rootfs key specified`
		unparsed = `error loading "/etc/containers/systemd/a.container", file contains line 1: "[x]: y" which is not a key-value pair`
		prefix   = "quadlet-generator[7]: "
	)
	for log, want := range map[string][]string{
		prefix + theirs + "\n" + ours:          {ours},
		prefix + ours + "\n" + theirs:          {ours},
		prefix + theirs + "\n" + prefix + ours: {ours},
		prefix + unparsed + "\n" + ours:        {ours},
		prefix + theirs + "\n" + unparsed:      {unparsed},
		prefix + theirs:                        nil,
	} {
		same(t, want, messagesAbout("web.container", loading+log+"\n"))
	}
}
