package resident

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"
)

// A frame is a header and a payload. The header holds the frame's kind in one byte, and three numbers of four bytes,
// high byte first: the payload's length, the payload's CRC-32, and the CRC-32 of the header so far.
// plugins/plugin_utils/resident/channel.py is the other end.
const (
	headerSize = 13
	maxPayload = 1 << 20
)

// The kinds of frame. The controller sends the first two.
const (
	requestFrame  = 'Q'
	dataFrame     = 'D'
	greetingFrame = 'G'
	stdoutFrame   = 'O'
	stderrFrame   = 'E'
	resultFrame   = 'R'
)

type frame struct {
	kind    byte
	payload []byte
}

var (
	errDamaged = errors.New("a frame is damaged")
	errCut     = errors.New("a frame is cut short")
)

// readFrame returns io.EOF only if the stream ends between two frames.
func readFrame(in io.Reader) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(in, header[:]); errors.Is(err, io.ErrUnexpectedEOF) {
		return frame{}, errCut
	} else if err != nil {
		return frame{}, err
	}
	// The length is believed only after this check. A wrong one would make us wait for bytes that never come.
	if crc32.ChecksumIEEE(header[:9]) != binary.BigEndian.Uint32(header[9:]) {
		return frame{}, errDamaged
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > maxPayload {
		return frame{}, fmt.Errorf("a frame of %d bytes is over the limit of %d", size, maxPayload)
	}
	payload := make([]byte, size)
	if _, err := io.ReadFull(in, payload); err != nil {
		return frame{}, errCut
	}
	if crc32.ChecksumIEEE(payload) != binary.BigEndian.Uint32(header[5:]) {
		return frame{}, errDamaged
	}
	return frame{header[0], payload}, nil
}

// frameWriter may be used by several goroutines.
type frameWriter struct {
	mutex sync.Mutex
	out   io.Writer
}

func (w *frameWriter) write(kind byte, payload []byte) error {
	encoded := append(make([]byte, 0, headerSize+len(payload)), kind)
	encoded = binary.BigEndian.AppendUint32(encoded, uint32(len(payload)))
	encoded = binary.BigEndian.AppendUint32(encoded, crc32.ChecksumIEEE(payload))
	encoded = binary.BigEndian.AppendUint32(encoded, crc32.ChecksumIEEE(encoded))
	w.mutex.Lock()
	defer w.mutex.Unlock()
	_, err := w.out.Write(append(encoded, payload...))
	return err
}

// stream writes frames of one kind.
type stream struct {
	frames *frameWriter
	kind   byte
}

func (s stream) Write(data []byte) (written int, err error) {
	for payload := range slices.Chunk(data, maxPayload) {
		if err := s.frames.write(s.kind, payload); err != nil {
			return written, err
		}
		written += len(payload)
	}
	return written, nil
}
