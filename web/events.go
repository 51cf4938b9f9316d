package web

import (
	"context"
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"heddle/internal/store"
)

const (
	// sendTimeout is how long a subscriber may leave its events unread before it is dropped.
	sendTimeout = 10 * time.Second
	// pingInterval keeps proxies from closing the socket of a run that waits in the queue.
	pingInterval = 30 * time.Second
	// maxClientMessage is small, since a subscriber has nothing to say.
	maxClientMessage = 512
)

// streamEvents sends a run's events after ?after=N. A normal closure means that there are no more;
// after any other, the client may connect again.
func (s *server) streamEvents(w http.ResponseWriter, r *http.Request, run store.Run) error {
	after, err := numberParameter(r, "after", 0, 0, math.MaxInt)
	if err != nil {
		return err
	}
	// An Upgrader refuses other origins unless told otherwise.
	upgrader := websocket.Upgrader{Error: func(w http.ResponseWriter, r *http.Request, status int, reason error) {
		s.fail(w, r, refuse(status, "This address takes a websocket from this site (%v).", reason))
	}}
	defer s.watchers.Add(-1)
	if s.watchers.Add(1) > maxWatchers {
		return refuse(http.StatusServiceUnavailable, "The server is at its limit of %d open websockets. Try again in a moment.", maxWatchers)
	}
	s.requests.Add(1)
	defer s.requests.Done()
	socket, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return nil //nolint:nilerr // the upgrader has answered
	}
	defer socket.Close()

	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	go keepAlive(ctx, socket)
	go func() {
		defer hangUp()
		discardMessages(socket)
	}()
	err = s.store.Follow(ctx, run.ID, after, func(event store.Event) error {
		return errors.Join(socket.SetWriteDeadline(time.Now().Add(s.sendTimeout)), socket.WriteJSON(event))
	})
	code := websocket.CloseGoingAway
	if err == nil || errors.Is(err, store.ErrNotFound) {
		code = websocket.CloseNormalClosure
	}
	if socket.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""), time.Now().Add(time.Second)) == nil {
		select { // closing before the client replies could discard what it has not read
		case <-ctx.Done():
		case <-time.After(sendTimeout):
		}
	}
	return nil
}

func keepAlive(ctx context.Context, socket *websocket.Conn) {
	for {
		select {
		case <-ctx.Done():
			_ = socket.NetConn().SetWriteDeadline(time.Now().Add(time.Second)) // frees a blocked write
			return
		case <-time.After(pingInterval):
			_ = socket.WriteControl(websocket.PingMessage, nil, time.Now().Add(sendTimeout)) // the reader meets any failure
		}
	}
}

// discardMessages reads until the client leaves, which is how a socket learns that it has.
func discardMessages(socket *websocket.Conn) {
	socket.SetReadLimit(maxClientMessage)
	for {
		if _, _, err := socket.ReadMessage(); err != nil {
			return
		}
	}
}
