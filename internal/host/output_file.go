package host

import (
	"io"
	"math"
	"time"
)

// throughFile puts a nameless file in the place of a program's output, and copies what arrives there to the former writer.
// finish copies the rest. Where no such file can be made, the program keeps its pipe.
func throughFile(output *io.Writer) (finish func()) {
	file, err := namelessFile()
	if err != nil {
		return func() {}
	}
	writer, reader := *output, io.NewSectionReader(file, 0, math.MaxInt64)
	*output = file
	ended, copied := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(copied)
		for last := false; !last; {
			select {
			case <-ended:
				last = true
			case <-time.After(100 * time.Millisecond):
			}
			if _, err := io.Copy(writer, reader); err != nil {
				return
			}
		}
	}()
	return func() {
		close(ended)
		<-copied
		_ = file.Close()
	}
}
