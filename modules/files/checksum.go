package files

import (
	"encoding/hex"
	"io"
	"os"

	"gopack/internal/option"
	"gopack/internal/python/hashes"
)

var algorithmOption = option.Option{
	Name: "checksum_algorithm", Aliases: []string{"checksum", "checksum_algo"}, Default: "sha1",
	Choices: []string{"md5", "sha1", "sha224", "sha256", "sha384", "sha512"}, Doc: "The hash that `checksum` is made with.",
}

// checksumAndSize reads the file in pieces, and returns its checksum and the number of bytes read.
func checksumAndSize(path, algorithm string) (sum string, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	hash := hashes.Named(algorithm)()
	if size, err = io.Copy(hash, file); err != nil {
		return "", 0, err
	}
	return hex.EncodeToString(hash.Sum(nil)), size, nil
}

func checksum(path, algorithm string) (string, error) {
	sum, _, err := checksumAndSize(path, algorithm)
	return sum, err
}
