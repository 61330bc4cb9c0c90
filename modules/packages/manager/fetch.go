package manager

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"gopack/internal/host"
	"gopack/internal/host/httpclient"
	"gopack/internal/module"
)

// MaxSmallFile is the size of the largest key file or repository file.
const MaxSmallFile = 16 << 20

// IsURL tells a URL from a path or a name.
func IsURL(text string) bool { return strings.Contains(text, "://") }

// Read returns the content of a small file, given by its path or its URL.
func Read(h *host.Host, source string, verify bool) ([]byte, error) {
	var content bytes.Buffer
	err := copyFrom(h, source, verify, func(body io.Reader) error {
		size, err := content.ReadFrom(io.LimitReader(body, MaxSmallFile+1))
		if size > MaxSmallFile {
			return fmt.Errorf("it is larger than the limit of %d MiB", MaxSmallFile>>20)
		}
		return err
	})
	return content.Bytes(), err
}

// Downloads is a task's temporary files.
type Downloads struct{ paths []string }

// Get copies a file or a URL to a temporary file with this suffix. Package managers know a file by its suffix.
func (d *Downloads) Get(h *host.Host, source, suffix string, verify bool) (path string, err error) {
	err = copyFrom(h, source, verify, func(body io.Reader) error {
		path, err = d.Save(h, body, suffix)
		return err
	})
	return path, err
}

// Save writes a temporary file with this suffix.
func (d *Downloads) Save(h *host.Host, content io.Reader, suffix string) (string, error) {
	file, err := os.CreateTemp(h.TempDir(), "gopack-*"+suffix)
	if err != nil {
		return "", err
	}
	defer file.Close()
	d.paths = append(d.paths, file.Name())
	if _, err := io.Copy(file, content); err != nil {
		return "", err
	}
	return file.Name(), file.Close()
}

// Remove removes the files.
func (d *Downloads) Remove() {
	for _, path := range d.paths {
		_ = os.Remove(path)
	}
}

func copyFrom(h *host.Host, source string, verify bool, take func(io.Reader) error) error {
	if !IsURL(source) {
		file, err := os.Open(h.Abs(source))
		if err == nil {
			defer file.Close()
			err = take(file)
		}
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", source, err)
		}
		return nil
	}
	request, err := httpclient.NewRequest(http.MethodGet, source)
	if err != nil {
		return module.NotServed("%v", err)
	}
	if err := get(h, request, verify, take); err != nil {
		return fmt.Errorf("cannot download %s: %w", request.URL.Redacted(), err)
	}
	return nil
}

func get(h *host.Host, request httpclient.Request, verify bool, take func(io.Reader) error) error {
	client, err := httpclient.New(h, httpclient.Config{Timeout: 30 * time.Second, Redirects: "urllib2", SkipVerify: !verify})
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "ansible-httpget")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP Error %s", response.Status)
	}
	return take(response.Body)
}
