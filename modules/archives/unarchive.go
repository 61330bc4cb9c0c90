package archives

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/host/fileattr"
	"gopack/internal/host/httpclient"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
)

// Unarchive stands in for ansible.builtin.unarchive.
var Unarchive = &module.Module{
	Name: "unarchive", Peers: []string{"ansible.builtin.unarchive"}, InterpreterOnly: true,
	Summary: "Unpack a zip or tar file into a folder",
	Description: []string{
		"Reads zip, and tar that is plain or packed with gzip, bzip2, xz or zstd. The host needs no program for any of them.",
		"The whole archive is checked first. Then the entries that differ are written, and nothing is written outside `dest`.",
	},
	Options: fileoption.WithOptions(option.Table{
		{Name: "src", Type: option.Path, Required: true, Doc: "The archive. With `remote_src` it is on the host, or is a URL."},
		{Name: "dest", Type: option.Path, Required: true, Doc: "An existing folder."},
		{Name: "remote_src", Type: option.Bool, Default: false, Doc: "Do not upload `src` from the controller."},
		{Name: "creates", Type: option.Path, Doc: "Skip the task if this path exists."},
		{Name: "include", Type: option.List, Elements: option.Str, Default: []string{}, Doc: "The only entries to unpack. Each must be in the archive."},
		{Name: "exclude", Type: option.List, Elements: option.Str, Default: []string{}, Doc: "Shell patterns for entries to leave out."},
		{Name: "keep_newer", Type: option.Bool, Default: false, Doc: "Keep a file that is newer than its entry."},
		{Name: "extra_opts", Type: option.List, Elements: option.Str, Default: []string{}, Doc: "Options of GNU tar or of unzip, such as `--strip-components=1`. The manual lists those that are served."},
		{Name: "list_files", Type: option.Bool, Default: false, Doc: "Return the names of the entries."},
		{Name: "validate_certs", Type: option.Bool, Default: true, Doc: "Check the certificate of the server of `src`."},
		{Name: "io_buffer_size", Type: option.Int, Default: 64 << 10, Doc: "How many bytes are copied at a time."},
	}),
	Rules: []option.Rule{option.Exclusive("include", "exclude")},
	Examples: `
- name: Unpack the site
  ansible.builtin.unarchive:
    src: site-1.4.tar.gz
    dest: /srv/www
    owner: www-data
    extra_opts: [--strip-components=1]
`,
	Returns: fileoption.WithReturns([]module.Return{
		{Name: "src", Type: option.Str, Doc: "The archive's path on the host, or its URL."},
		{Name: "dest", Type: option.Str, Doc: "The folder. The keys from `uid` on describe it."},
		{Name: "handler", Type: option.Str, Doc: "`ZipArchive`, `TgzArchive` for gzip, or else `TarArchive`."},
		{Name: "files", Type: option.List, When: "`list_files` is set", Doc: "The names of the entries that the task covers."},
	}),
	Logic: module.Converges(unarchive),
}

type unarchiveTask struct {
	fileoption.Options
	Src, Dest, Creates                             string
	Include, Exclude, ExtraOpts                    []string
	RemoteSrc, KeepNewer, ListFiles, ValidateCerts bool
	IOBufferSize                                   int

	settings
	call    *module.Call
	archive *archive
	wanted  fileattr.Wanted
	// root is dest with its links resolved.
	root    string
	entries []*entry
	seed    maphash.Seed
	buffer  []byte
	// topIsStripped reports that dest takes the place of the archive's top folder, and so gets the task's attributes.
	topIsStripped bool
}

// entry is one entry that the task covers. Its Name and Linkname are those on disk.
type entry struct {
	*tar.Header
	// number counts all entries of the archive. sum is the hash of the content.
	number int
	sum    uint64
}

//nolint:staticcheck // Plays match the builtin's wording.
func unarchive(call *module.Call, t *unarchiveTask) (err error) {
	if t.Creates != "" && fileattr.Exists(t.Creates) {
		call.Result["skipped"], call.Result["msg"] = true, "skipped, since "+t.Creates+" exists"
		return nil
	}
	t.call, t.root = call, fileattr.RealPath(call.Host.Abs(t.Dest))
	t.seed, t.buffer = maphash.MakeSeed(), make([]byte, min(max(t.IOBufferSize, 4<<10), 16<<20))
	if !strings.HasPrefix(t.Dest, "/") {
		call.Warn("Relative destination path '%s' was resolved to absolute path '%s'.", t.Dest, call.Host.Abs(t.Dest))
	}
	if !fileattr.IsDir(t.root) {
		return fmt.Errorf("Destination '%s' is not a directory", t.Dest)
	}
	if t.wanted, err = t.Wanted(call); err != nil {
		return err
	}
	source, size, err := t.openSource()
	if err != nil {
		return err
	}
	defer source.Close()
	if err = t.list(io.NewSectionReader(source, 0, size)); errors.Is(err, errNoArchive) {
		return fmt.Errorf("Failed to find handler for %q: %w", t.Src, err)
	} else if err == nil {
		call.Result["src"], call.Result["dest"] = t.Src, t.Dest
		_, err = call.Converge(converge.Resource{Kind: "folder", Name: t.root, Scope: "unarchive", Plan: t.plan})
		fileoption.Describe(call.Host, call.Result, t.Dest)
	}
	if err != nil {
		return fmt.Errorf("failed to unpack %s to %s: %w", t.Src, t.Dest, err)
	}
	return nil
}

//nolint:staticcheck // Plays match the builtin's wording.
func (t *unarchiveTask) openSource() (source *os.File, size int64, err error) {
	switch exists := fileattr.Exists(t.Src); {
	case !exists && !t.RemoteSrc:
		return nil, 0, fmt.Errorf("Source '%s' failed to transfer", t.Src)
	case !exists && !strings.Contains(t.Src, "://"):
		return nil, 0, fmt.Errorf("Source '%s' does not exist", t.Src)
	case !exists:
		if source, err = t.download(); err != nil {
			return nil, 0, err
		}
	case fileattr.CheckReplaceable(fileattr.Follow(t.Src)) != nil:
		return nil, 0, fmt.Errorf("Source '%s' is not a regular file", t.Src)
	default:
		t.Src = t.call.Host.Abs(t.Src)
		if source, err = os.Open(t.Src); err != nil {
			return nil, 0, fmt.Errorf("Source '%s' not readable: %w", t.Src, err)
		}
	}
	if size, err = source.Seek(0, io.SeekEnd); size == 0 {
		_ = source.Close()
		return nil, 0, cmp.Or(err, fmt.Errorf("Invalid archive '%s', the file is 0 bytes", t.Src))
	}
	return source, size, nil
}

// download saves the archive in a file that has no name, so a kill leaves nothing.
func (t *unarchiveTask) download() (saved *os.File, err error) {
	h := t.call.Host
	body, err := httpclient.Fetch(h, t.Src, t.ValidateCerts)
	if errors.Is(err, httpclient.ErrFTP) {
		return nil, module.NotServed("%v", err)
	}
	if address, err := url.Parse(t.Src); err == nil {
		t.Src = address.Redacted()
	}
	if err == nil {
		defer body.Close()
		// /tmp is often kept in memory, so Ansible's own folder comes first.
		for _, dir := range []string{t.call.Setting("tmpdir"), h.ExpandPath(t.call.Setting("remote_tmp")), h.TempDir()} {
			if dir != "" && saved == nil {
				saved, err = os.CreateTemp(dir, "gopack-download")
			}
		}
	}
	if err == nil {
		_ = os.Remove(saved.Name())
		_, err = io.Copy(saved, body)
	}
	if err != nil {
		_ = saved.Close()
		return nil, fmt.Errorf("Failure downloading %s, and nothing was changed: %w", t.Src, err) //nolint:staticcheck // The builtin's wording.
	}
	return saved, nil
}

// list reads the whole archive once, and keeps what is needed to compare it with the disk.
func (t *unarchiveTask) list(content *io.SectionReader) (err error) {
	h := t.call.Host
	if t.archive, err = openArchive(h, content); err != nil {
		return err
	}
	isZip := t.archive.zip != nil
	t.settings = settings{
		isZip: isZip, include: t.Include, exclude: t.Exclude, keepNewer: t.KeepNewer,
		sameOwner: h.UID == 0 && !isZip, samePermissions: h.UID == 0 || isZip,
	}
	if err := t.readExtraOpts(t.ExtraOpts); err != nil {
		return err
	}
	count, used, names := 0, map[string]bool{}, []string{}
	err = t.archive.each(func(header *tar.Header, content io.Reader) (err error) {
		if count++; !t.selects(header.Name, used) {
			return nil
		}
		e := &entry{Header: header, number: count}
		if e.Name = t.nameOnDisk(e.Name); e.Name == "" {
			t.topIsStripped = !t.isZip
			return nil
		}
		switch e.Typeflag {
		case tar.TypeLink:
			e.Linkname = t.nameOnDisk(e.Linkname)
		case tar.TypeSymlink:
			e.Linkname = t.renamed(e.Linkname)
		case 'D':
			e.Typeflag = tar.TypeDir
		case tar.TypeDir, tar.TypeChar, tar.TypeBlock, tar.TypeFifo:
		default:
			e.Typeflag = tar.TypeReg
			e.sum, err = t.hash(content)
		}
		if slices.Contains(strings.Split(e.Name, "/"), "..") {
			return fmt.Errorf("the name of the entry %q has `..` in it, so it could lead out of dest", e.Name)
		}
		t.entries, names = append(t.entries, e), append(names, e.Name)
		return err
	})
	if err != nil {
		return err
	} else if count == 0 {
		return errors.New("the archive is empty")
	}
	if missing := slices.DeleteFunc(slices.Clone(t.include), func(name string) bool { return used[name] }); len(missing) > 0 {
		return fmt.Errorf("%s: Not found in archive", strings.Join(missing, ", "))
	}
	if t.call.Result["handler"] = t.handler(); t.ListFiles {
		t.call.Result["files"] = names
	}
	return nil
}

func (t *unarchiveTask) handler() string {
	switch {
	case t.isZip:
		return "ZipArchive"
	case t.archive.compression == "gzip":
		return "TgzArchive"
	}
	return "TarArchive"
}

func (t *unarchiveTask) hash(content io.Reader) (uint64, error) {
	var sum maphash.Hash
	sum.SetSeed(t.seed)
	// The wrapper hides a file's own WriteTo, which would use a buffer of its own.
	_, err := io.CopyBuffer(&sum, struct{ io.Reader }{content}, t.buffer)
	return sum.Sum64(), err
}
