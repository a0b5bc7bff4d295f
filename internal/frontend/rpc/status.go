package rpc

import (
	"context"
	"time"

	lathev1 "lathe/proto/lathe/v1"
)

// askTimeout is how long a command waits for the port's holder to prove itself.
const askTimeout = 3 * time.Second

// Ask returns the daemon's status and a client to close. The error may be ErrNoDaemon.
func Ask(ctx context.Context, home string, port uint16) (*lathev1.StatusResponse, *Client, error) {
	client, err := Dial(ctx, home, port, askTimeout)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, AnswerTimeout)
	defer cancel()
	status, err := client.Status(ctx, &lathev1.StatusRequest{})
	if err != nil {
		client.Close()
		return nil, nil, Unanswered(port)
	}
	return status, client, nil
}
