"""Units in the lab that clean up after themselves."""

import uuid

FOLDER = "/etc/systemd/system"
# With Type=exec a start ends when the program runs, so its process can be looked at at once.
SLEEPS = "[Service]\nType=exec\nExecStart=/bin/sleep 1d\n"
INSTALL = "[Install]\nWantedBy=multi-user.target\n"


class Units:
    """Every unit whose name begins with `name`, which is new for each test."""

    def __init__(self, lab):
        self.lab = lab
        self.name = f"sd-{uuid.uuid4().hex[:8]}"
        self.path = f"{FOLDER}/{self.name}.service"

    def write(self, text, suffix=".service"):
        self.lab.put(f"{FOLDER}/{self.name}{suffix}", text)

    def show(self, key, suffix="", user="root"):
        scope = "--system" if user == "root" else "--user"
        return self.lab.sh(f"systemctl {scope} show -P {key} {self.name}{suffix}", user)

    def files(self):
        """Every file, folder, link and note of these units."""
        places = "/etc/systemd /etc/containers /run/systemd/system /usr/local/lib /var/lib/gopack /home/core/.config"
        return self.lab.sh(f"find {places} /home/core/.local/state -name '*{self.name}*'", check=False).split()

    def task(self, module, suffix="", check=False, user="root", env=None, under="", **args):
        args = {"name": self.name + suffix, **args}
        return self.lab.module(module, args, check=check, diff=True, user=user, env=env, under=under)

    def remove(self):
        clear = "systemctl {0} stop '{1}*'; systemctl {0} reset-failed '{1}*'"
        files = self.files()
        if any(path.startswith("/home/") for path in files):
            self.lab.run(clear.format("--user", self.name), "core")
        self.lab.sh(f"{clear.format('', self.name)}; rm -rf {' '.join(files)}")
