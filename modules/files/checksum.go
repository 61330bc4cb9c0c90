package files

import (
	"encoding/hex"
	"hash"
	"io"
	"os"

	"gopack/internal/option"
	"gopack/internal/python/hashes"
)

var algorithmOption = option.Option{
	Name: "checksum_algorithm", Aliases: []string{"checksum", "checksum_algo"}, Default: "sha1",
	Choices: []string{"md5", "sha1", "sha224", "sha256", "sha384", "sha512"}, Doc: "The hash that `checksum` is made with.",
}

// checksums reads the file once, in pieces, and returns a checksum for each algorithm and the number of bytes read.
func checksums(path string, algorithms ...string) (sums []string, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	writers := make([]io.Writer, len(algorithms))
	for i, algorithm := range algorithms {
		writers[i] = hashes.Named(algorithm)()
	}
	if size, err = io.Copy(io.MultiWriter(writers...), file); err != nil {
		return nil, 0, err
	}
	for _, writer := range writers {
		sums = append(sums, hex.EncodeToString(writer.(hash.Hash).Sum(nil)))
	}
	return sums, size, nil
}

func checksum(path, algorithm string) (string, error) {
	sums, _, err := checksums(path, algorithm)
	if err != nil {
		return "", err
	}
	return sums[0], nil
}
