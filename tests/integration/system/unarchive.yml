---
module: ansible.builtin.unarchive
once: |
  mkdir -p /var/tmp/sy-archives/app/{bin,doc/empty} && cd /var/tmp/sy-archives
  echo run >app/bin/run; echo read >'app/doc/read me'; echo old >app/doc/old.bak; echo secret >app/secret
  chmod 4755 app/bin/run; chmod 600 app/secret; chmod 775 app/doc; chown core: app/secret; chown 4321:4321 app/doc/old.bak
  ln -s bin/run app/start; ln -s /etc/hostname app/name
  find app -exec touch -hd '2020-02-03 04:05:06' {} +
  zip -qry a.zip app; zip -qrD flat.zip app/doc; ln app/bin/run app/bin/twin; mkfifo app/pipe; touch -d 2020-02-03 app app/bin app/pipe
  tar --sort=name -cf a.tar app; gzip -k a.tar; bzip2 -k a.tar; xz -k a.tar; zstd -q a.tar; tar --sort=name -C app -czf dot.tgz .
  tar -cf bare.tar app/doc/old.bak; tar -Pcf up.tar ../sy-archives/app/secret; tar -Pcf abs.tar $PWD/app/secret
  xz --x86 --lzma2 <a.tar >code.txz; head -c -20 a.tar.xz >cut.txz
  head -c -20 a.tar.gz >cut.tgz; head -c -20 a.zip >cut.zip; gzip <app/secret >text.gz; rm -r app; chmod 644 *
finally: rm -r /var/tmp/sy-archives
setup: mkdir out; ln -s /var/tmp/sy-archives/* .
observe: |
  find out -type d -printf '%p %m %U %G\n' -o -type l -printf '%p %U %l\n' -o -printf '%p %y %m %U %G %n %s %TY-%Tj-%TH:%TM\n' | sort
  find out -type f -print0 | sort -z | xargs -r0 cat
ignore: [extract_results, diff]
cases:
  # Python skips a tar file in check mode.
  - &tar {args: &args {src: $W/a.tar.gz, dest: $W/out, remote_src: true, list_files: true}, does: changed, excused: [check.*]}
  - {<<: *tar, args: {<<: *args, src: $W/a.tar.xz, owner: core, group: users, mode: "u=rwX,go="}}
  - {<<: *tar, args: {<<: *args, src: $W/a.tar.zst, extra_opts: [--strip-components=1]}, excused: [check.*, "*.files"]}
  - {<<: *tar, args: {<<: *args, src: $W/a.tar.bz2, exclude: ["*.bak", app/bin/]}}
  - {<<: *tar, args: {<<: *args, src: $W/a.tar, include: [app/doc, app/secret]}}
  - {<<: *tar, setup: tar -C out -xf a.tar, does: ok}
  - {<<: *tar, setup: tar -C out -xf a.tar; echo nur >out/app/bin/run; touch -r out/app/secret out/app/bin/run}
  - {<<: *tar, setup: chown core out, user: core, excused: [check.*, again.changed]}
  - {<<: *tar, args: {<<: *args, src: $W/cut.tgz}, does: failed}
  - {<<: *tar, args: {<<: *args, src: $W/up.tar}, does: failed}
  - {<<: *tar, args: {<<: *args, src: $W/code.txz}, setup: &xz mkdir bin; ln -s /opt/peer/usr/bin/xz bin}
  - &zip {args: &zipped {<<: *args, src: $W/a.zip}, does: changed, excused: [check.files, again.changed]}
  - {args: {<<: *zipped, exclude: [app/bin/*]}, does: changed}
  - {args: {<<: *zipped, src: $W/cut.zip}, does: failed}
  - {args: {<<: *args, src: $W/none}, does: failed, says: does not exist}

  - &more {<<: *tar, long: true, args: {<<: *args, src: $W/dot.tgz}}
  - {<<: *more, args: {<<: *args, src: $W/dot.tgz, owner: core}, excused: [check.*, again.changed]}
  - {<<: *more, args: {<<: *args, src: $W/bare.tar, owner: core}}
  - {<<: *more, args: {<<: *args, src: $W/abs.tar}}
  - {<<: *more, args: {<<: *args, src: $W/cut.txz}, does: failed}
  - {<<: *more, args: {<<: *args, src: $W/cut.txz}, setup: *xz, does: failed}
  - {<<: *more, args: {<<: *args, owner: core, extra_opts: [--strip, "1"]}, excused: [check.*, again.changed, "*.files"]}
  - {<<: *more, args: {<<: *args, extra_opts: [--transform, 's/^app\(.*\)/web\1/']}}
  - {<<: *more, args: {<<: *args, extra_opts: [--wildcards, "*/secret", --no-same-owner]}, excused: [check.*, again.changed]}
  - {<<: *more, args: {<<: *args, extra_opts: [--no-anchored, secret]}}
  - {<<: *more, args: {<<: *args, keep_newer: true, include: [app/secret, app/start]}, setup: mkdir out/app; echo mine >out/app/secret,
     excused: [check.*, again.changed]}
  - {<<: *more, args: *args, setup: tar -C out -xf a.tar; chmod 644 out/app/secret; chown core out/app/doc/old.bak}
  - {<<: *more, args: *args, setup: mkdir -p out/app/secret; touch out/app/doc; ln -s /nowhere out/app/start}
  - {<<: *more, args: {<<: *args, include: [app/none]}, does: failed}
  - {<<: *more, args: {<<: *args, src: $W/text.gz}, does: failed, says: Failed to find handler}
  - {<<: *more, args: *args, setup: mkdir -p out/app/bin/run/full, does: failed, excused: [state]}
  - {<<: *zip, long: true, args: {<<: *zipped, owner: core, mode: "0750"}}
  - {<<: *zip, long: true, args: {<<: *zipped, src: $W/flat.zip, group: users, include: ["*.bak"]}}
  - {<<: *zip, long: true, setup: chown core out, user: core}
