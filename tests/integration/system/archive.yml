---
module: community.general.archive
setup: |
  mkdir -p app/{sub,empty} out; echo a >app/a.txt; echo b >app/sub/b.log; echo c >c.txt; echo d >d.txt
  ln -s a.txt app/link; chmod 600 app/a.txt; chown core app/sub/b.log; find . -exec touch -hd 2020-02-03 {} +
observe: |
  find . -mindepth 1 -printf '%p %y %m\n' | sort
  for file in out/* c.txt.*; do
    case $file in
      *.zip) zipinfo -T $file | awk '/unx/ {print $1, $4, $7, $8}' | sort; unzip -p $file | sort ;;
      *.tar*) tar -tvf $file | tr -s ' ' | sort; tar -xOf $file | sort ;;
      *.gz) zcat $file ;; *.xz) xzcat $file ;; *.bz2) bzcat $file ;;
    esac
  done
ignore: [size]
# In check mode, Python does not look at what it would pack.
excused: [check.archived, check.dest_state]
cases:
  - {args: {path: $W/app, dest: $W/out/a.tar.gz, mode: "0600"}, does: changed}
  - {args: {path: [$W/app/, $W/none], dest: $W/out/a.tar.xz, format: xz, exclusion_patterns: ["*.log"]}, does: changed}
  - {args: {path: [$W/app, $W/*.txt], exclude_path: $W/d.txt, dest: $W/out/a.zip, format: zip}, does: changed}
  - {args: {path: $W/c.txt, format: bz2}, does: changed}
  - {args: {path: [$W/app, $W/c.txt], dest: $W/out/a.tar, format: tar, remove: true}, does: changed}
  - {args: {path: $W/app}, does: failed, says: must specify "dest"}
  - &long {args: {path: $W/c.txt, remove: true}, does: changed, long: true}
  - {<<: *long, args: {path: $W/c.txt, format: zip}}
  - {<<: *long, args: {path: $W/c.txt, format: xz}, setup: echo old >c.txt.xz, excused: [check.changed]}
  - {<<: *long, args: {path: $W/c.txt, dest: $W/out/c.tar.bz2, format: bz2, force_archive: true}}
  - {<<: *long, args: {path: $W/app/, dest: $W/out/a.tar.gz}}
  - {<<: *long, args: {path: $W/none, dest: $W/out/none.gz}, does: ok}
  - {<<: *long, args: {path: $W/*.none, dest: $W/out/a.zip}, does: failed, says: no source paths were found}
  - {<<: *long, args: {path: $W/app, dest: $W/app/a.tgz, remove: true}, does: failed, says: can not be contained}
