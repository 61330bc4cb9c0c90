package openpgp

import (
	"encoding/binary"
	"fmt"
	"time"
)

// nextPacket cuts off the first packet. See section 4.2 of RFC 9580.
func nextPacket(data []byte) (kind byte, body, rest []byte, ok bool) {
	switch first := data[0]; {
	case first&0x80 == 0:
		return 0, nil, nil, false
	case first&0x40 != 0:
		body, rest, ok = cutVariable(data[1:])
		return first & 0x3f, body, rest, ok
	default:
		body, rest, ok = cutFixed(data[1:], 1<<(first&3))
		return first >> 2 & 0x0f, body, rest, ok
	}
}

// cutFixed cuts off a field that begins with its length, in width bytes.
func cutFixed(data []byte, width int) (field, rest []byte, ok bool) {
	if len(data) < width {
		return nil, nil, false
	}
	var length uint64
	for _, digit := range data[:width] {
		length = length<<8 | uint64(digit)
	}
	return cut(data[width:], length)
}

// cutVariable cuts off a field whose length takes one, two or five bytes.
func cutVariable(data []byte) (field, rest []byte, ok bool) {
	switch {
	case len(data) < 2:
		return nil, nil, false
	case data[0] < 192:
		return cutFixed(data, 1)
	case data[0] < 255:
		return cut(data[2:], uint64(data[0]-192)<<8+uint64(data[1])+192)
	default:
		return cutFixed(data[1:], 4)
	}
}

func cut(data []byte, length uint64) (field, rest []byte, ok bool) {
	if length > uint64(len(data)) {
		return nil, nil, false
	}
	return data[:length], data[length:], true
}

// readExpiry takes the expiry from a signature, if that is the newest that the key has made on itself.
func (p *Part) readExpiry(signature []byte, primaryID string) {
	const (
		firstCertification, subkeyBinding, directKey = 0x10, 0x18, 0x1f
		created, keyLifetime, issuer, issuerPrint    = 2, 9, 16, 33
	)
	if len(signature) < 4 || (signature[0] != 4 && signature[0] != 6) {
		return
	}
	if kind := signature[1]; kind&^3 != firstCertification && kind != subkeyBinding && kind != directKey {
		return
	}
	width := int(signature[0]) - 2
	hashed, rest, _ := cutFixed(signature[4:], width)
	unhashed, _, _ := cutFixed(rest, width)
	fields := map[byte][]byte{}
	for _, area := range [][]byte{unhashed, hashed} {
		for field, rest, ok := cutVariable(area); ok && len(field) > 0; field, rest, ok = cutVariable(rest) {
			fields[field[0]&0x7f] = field[1:]
		}
	}
	signer := fields[issuer]
	if fingerprint := fields[issuerPrint]; len(fingerprint) == 21 {
		signer = fingerprint[13:]
	} else if len(fingerprint) == 33 {
		signer = fingerprint[1:9]
	}
	if signed := number(fields[created]); fmt.Sprintf("%X", signer) == primaryID && signed >= p.signed {
		p.signed, p.Expires = signed, time.Time{}
		if lifetime := number(fields[keyLifetime]); lifetime != 0 {
			p.Expires = time.Unix(int64(p.created)+int64(lifetime), 0)
		}
	}
}

func number(field []byte) uint32 {
	if len(field) != 4 {
		return 0
	}
	return binary.BigEndian.Uint32(field)
}
