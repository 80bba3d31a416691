package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"
)

const (
	// A body of up to fewValues, as every order is, costs little to decode as it is.
	// The others are sifted first, siftRoom bytes of them at a time.
	fewValues = 1000
	siftRoom  = 8 * maxBody
)

var errNoRoomToSift = errors.New("too many large bodies are being checked")

// admitBody returns middleware that receives and sifts a body before its request takes
// anything that others wait for. It also receives one that the route has no use for,
// or net/http would wait for that in the middle of the answer.
func (d *document) admitBody() gin.HandlerFunc {
	arriving, sifting := new(uploads), semaphore.NewWeighted(siftRoom)
	admit := func(c *gin.Context, schema *huma.Schema) ([]byte, error) {
		body, err := arriving.receive(c.Writer, c.Request)
		if err != nil || schema == nil || mostValues(body) <= fewValues {
			return body, err
		}
		if !sifting.TryAcquire(int64(len(body))) {
			return nil, errNoRoomToSift
		}
		defer sifting.Release(int64(len(body)))
		return sift(body, d.schemas, schema)
	}
	return func(c *gin.Context) {
		op := d.operationOf(c)
		if c.Request.ContentLength == 0 || op == nil || hasOwnLimit(op) {
			return
		}
		schema := bodySchema(op)
		body, err := admit(c, schema)
		if err != nil {
			refuseBody(c, err)
			return
		}
		if schema != nil {
			body = unpadded(body)
		}
		c.Request.Body, c.Request.ContentLength = received{bytes.NewBuffer(body)}, int64(len(body))
	}
}

// A received body has arrived whole. A handler can look at its Bytes, and leave it to be read.
type received struct{ *bytes.Buffer }

func (received) Close() error { return nil }

// unpadded returns a large body without its white space, which would count against the room
// that large bodies share for as long as the request waits. A malformed one is left for the
// decoder to explain.
func unpadded(body []byte) []byte {
	var compact bytes.Buffer
	if len(body) <= smallBody || json.Compact(&compact, bytes.TrimPrefix(body, []byte(byteOrderMark))) != nil {
		return body
	}
	return bytes.Clone(compact.Bytes())
}

func hasOwnLimit(op *huma.Operation) bool { return op.MaxBodyBytes < 0 || op.MaxBodyBytes > maxBody }

// bodySchema returns nil for an operation that takes no JSON.
func bodySchema(op *huma.Operation) *huma.Schema {
	if op.RequestBody == nil || op.RequestBody.Content[jsonType] == nil {
		return nil
	}
	return op.RequestBody.Content[jsonType].Schema
}

func refuseBody(c *gin.Context, err error) {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	_, invalid := errors.AsType[*huma.ErrorDetail](err)
	switch {
	case tooLarge:
		abort(c, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body has more than %d bytes", maxBody))
	case invalid:
		abort(c, http.StatusUnprocessableEntity, "", err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		abort(c, http.StatusRequestTimeout, fmt.Sprintf("the body did not arrive within %v", uploadTime))
	case errors.Is(err, errCrowdedOut):
		c.Header("Connection", "close") // its deadline has passed
		shed(c, err.Error())
	case errors.Is(err, errNoRoomToSift):
		shed(c, err.Error())
	default:
		abort(c, http.StatusBadRequest, "", &huma.ErrorDetail{Location: "body", Message: err.Error()})
	}
}
