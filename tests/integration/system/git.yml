---
# The repository has main with three commits, the tag v1 on the first, and the branches dev and sub. sub has a submodule.
module: ansible.builtin.git
once: |
  export GIT_AUTHOR_DATE='2020-01-01 00:00 +0000' GIT_COMMITTER_DATE='2020-01-01 00:00 +0000'
  printf '[user]\nname=t\nemail=t@t\n[protocol "file"]\nallow=always\n[advice]\ndetachedHead=false\n' >~/.gitconfig
  commit() { echo $1 >$2; git add -A; git commit -qm $1; }
  git init -qb main /var/tmp/sy-git/lib; cd /var/tmp/sy-git/lib; commit one lib
  git init -qb main ../app; cd ../app; commit one a; git tag -am one v1; commit two a; commit three b
  git switch -qc sub; git submodule -q add /var/tmp/sy-git/lib; git commit -qm sub; git switch -qc dev main; commit dev a; git switch -q main
  git update-ref refs/pull/1/head $(git commit-tree -m pull -p main 'dev^{tree}')
  cd ../lib; commit two lib; cd ..; git clone -q --mirror app copy
  git clone -q file://$PWD/app behind; git -C behind reset -q --hard HEAD~; git -C behind update-ref refs/remotes/origin/main HEAD
finally: rm -r /var/tmp/sy-git ~/.gitconfig
observe: |
  find . -name .git -prune -o -path ./c/objects -prune -o -path ./data -prune -o -type f -printf '%p %m\n' | grep -v FETCH_HEAD | sort
  [ ! -e c.tar ] || tar -tf c.tar
  cd c && git log --format='%h %s' && git symbolic-ref -q HEAD; git remote -v; git rev-parse --git-dir; cat a lib/lib
ignore: [diff]
cases:
  - {args: &app {repo: /var/tmp/sy-git/app, dest: $W/c}, does: changed}
  - {args: *app, setup: &behind cp -a /var/tmp/sy-git/behind c, does: changed}
  - {args: {<<: *app, version: v1, depth: 1, umask: "077"}, does: changed}
  - {args: {<<: *app, version: dev}, setup: *behind, does: changed}
  - {args: *app, setup: &edited cp -a /var/tmp/sy-git/behind c; echo mine >c/a, does: failed, says: Local modifications exist}
  - {args: {<<: *app, force: true}, setup: *edited, does: changed, long: true, excused: [check.msg]}
  - &more {args: {<<: *app, version: dev, single_branch: true, remote: up}, does: changed, long: true}
  - {<<: *more, args: {<<: *app, version: sub}, excused: [check.submodules_changed]}
  - {<<: *more, args: {<<: *app, version: sub, recursive: false}}
  - {<<: *more, args: {<<: *app, version: sub, track_submodules: true}, excused: [again.*]}
  - {<<: *more, args: {<<: *app, bare: true}}
  - {<<: *more, args: {<<: *app, depth: 1}}
  - {<<: *more, args: {<<: *app, version: pull/1, refspec: "+refs/pull/1/head:refs/tags/pull/1"}, excused: [check.*]}
  - {<<: *more, args: {<<: *app, archive: $W/c.tar, archive_prefix: p/}}
  - {<<: *more, args: {<<: *app, separate_git_dir: $W/data}}
  - {<<: *more, args: {<<: *app, separate_git_dir: $W/data, update: false}, setup: *behind}
  - {<<: *more, args: {<<: *app, version: v1}, setup: *behind}
  - {<<: *more, args: {<<: *app, repo: /var/tmp/sy-git/copy}, setup: *behind, excused: [run.remote_url_changed]}
  - {<<: *more, args: {<<: *app, update: false}, setup: *behind, does: ok}
  - {<<: *more, args: {repo: /var/tmp/sy-git/app, clone: false, update: false, version: v1}, does: ok, excused: ["*.changed"]}
  - {<<: *more, args: {<<: *app, version: main}, does: failed, says: local commits will be lost,
     setup: cp -a /var/tmp/sy-git/behind c; GIT_COMMITTER_DATE=2021-01-01T00:00 git -C c commit -q --amend -m mine}
  - {<<: *more, args: {<<: *app, version: none}, does: failed, says: Failed to checkout none, excused: [state]}
  - {<<: *more, args: {<<: *app, verify_commit: true}, does: failed, says: Failed to verify GPG signature, excused: [state, again.*]}
  - {<<: *more, args: {<<: *app, repo: /var/tmp/sy-git/none}, does: failed}
